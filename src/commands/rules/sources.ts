import { loadConfig, parseConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { kindOf, objectsIn } from '../../files/objects.js';
import { parseDocuments } from '../../files/parse.js';
import { displayName, readText } from '../../files/text.js';
import { field, textOf } from '../../files/tree.js';
import { NAME } from '../installation.js';
import { collecting } from './rule-file.js';

export interface Source {
  file: string;
  text: string;
}

export function readSources(files: string[]): Source[] {
  return [...new Set(files)].map((path) => ({ file: displayName(path), text: readText(path) }));
}

/** `helm template` prints the receiver's configuration beside the rules that name its actions. */
export function configFor(sources: Source[], path: string | undefined): Config {
  const [rendered] = path === undefined ? sources.flatMap(renderedConfigs) : [];
  return rendered ? parseConfig(rendered.text, rendered.file) : loadConfig(path);
}

function renderedConfigs({ file, text }: Source): Source[] {
  const found: Source[] = [];
  if (!text.includes('config.yaml')) return found;
  // The check of the rules reports a file that cannot be parsed.
  collecting([], () => {
    for (const object of objectsIn(parseDocuments(text, file))) {
      const name = textOf(field(field(object, 'metadata'), 'name'));
      const config = textOf(field(field(object, 'data'), 'config.yaml'));
      if (kindOf(object) === 'configmap' && name === NAME && config !== undefined)
        found.push({ file: `ConfigMap ${NAME} in ${file}`, text: config });
    }
  });
  return found;
}
