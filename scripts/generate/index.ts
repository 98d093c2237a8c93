import { format, getFileInfo, resolveConfig } from 'prettier';
import { generate as chartFiles } from './chart-files.js';
import { generate as crd } from './crd.js';
import { generate as dashboards } from './dashboards/index.js';
import { generate as detector } from './detector.js';
import { generate as notices } from './notices.js';
import { generate as plain } from './plain.js';
import { generate as reference } from './reference.js';
import { inRepository } from './repository.js';
import { generate as ssmDocument } from './ssm-document.js';
import { generate as valuesSchema } from './values-schema.js';

/** `plain` renders the chart, so it follows everything that writes into the chart. */
const GENERATORS = [
  crd,
  reference,
  notices,
  detector,
  ssmDocument,
  dashboards,
  chartFiles,
  valuesSchema,
  plain,
];

async function formatted(path: string, text: string): Promise<string> {
  const filepath = inRepository(path);
  const info = await getFileInfo(filepath, { ignorePath: inRepository('.prettierignore') });
  if (info.ignored || !info.inferredParser) return text;
  return format(text, { ...(await resolveConfig(filepath)), filepath });
}

/** Lazy, so that a caller who writes each file gives later generators the fresh one. */
export async function* generatedFiles(): AsyncGenerator<[path: string, text: string]> {
  for (const generate of GENERATORS) {
    for (const [path, text] of Object.entries(await generate())) {
      yield [path, await formatted(path, text)];
    }
  }
}
