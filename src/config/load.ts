import { decode } from '../files/decode.js';
import { parseLeniently } from '../files/lenient.js';
import { displayName, readText } from '../files/text.js';
import { errorAt, field, textOf, type Tree } from '../files/tree.js';
import { registerActions } from '../policy/steps/registry.js';
import { UserError } from '../support/errors.js';
import { type Config, configSchema } from './schema.js';

const SET_URL =
  "set alertmanager.url to Alertmanager's address, or to '' to run without seeing silences";

/** Without a path, every setting has its default. */
export function loadConfig(path: string | undefined): Config {
  if (path === undefined) return configSchema.parse({});
  return parseConfig(readText(path), displayName(path));
}

/** A receiver that cannot ask Alertmanager is blind to silences, which must be someone's choice. */
export function loadReceiverConfig(path: string | undefined): Config {
  if (path === undefined) throw new UserError(`give --config a file, and in it ${SET_URL}`);
  const document = onlyDocument(readText(path), displayName(path));
  const config = toConfig(document);
  if (textOf(field(field(document, 'alertmanager'), 'url')) !== undefined) return config;
  throw new UserError(`${displayName(path)}: ${SET_URL}`);
}

export function parseConfig(text: string, fileName: string): Config {
  return toConfig(onlyDocument(text, fileName));
}

function onlyDocument(text: string, fileName: string): Tree | undefined {
  const [document, second] = parseLeniently(text, fileName);
  if (second) throw errorAt(second, 'a second YAML document starts here; the configuration is one');
  return document;
}

/** From here on the process knows its actions as steps, so that no command can forget them. */
function toConfig(document: Tree | undefined): Config {
  const config = document ? decode(document, configSchema) : configSchema.parse({});
  registerActions(config.actions);
  return config;
}
