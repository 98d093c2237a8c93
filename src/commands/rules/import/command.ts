import { displayName, readText } from '../../../files/text.js';
import { UserError } from '../../../support/errors.js';
import { type Labels, parseSelector } from '../../../support/selector.js';
import { warn } from '../../../terminal/text.js';
import { importPolicy } from './import.js';

export interface ImportOptions {
  name: string;
  namespace: string;
  labels?: string;
  detectorJob?: string;
  stateMetricsJob?: string;
}

export function runImport(file: string, options: ImportOptions): void {
  const { name, namespace, labels = '' } = options;
  for (const [flag, value] of Object.entries({ name, namespace })) {
    if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(value)) continue;
    throw new UserError(`--${flag}: expected lower-case letters, digits and "-", found "${value}"`);
  }
  const target = { ...options, labels: readLabels(labels) };
  const { yaml, warnings } = importPolicy(readText(file), displayName(file), target);
  process.stdout.write(yaml);
  for (const warning of warnings) warn(warning);
}

function readLabels(text: string): Labels {
  const pairs = parseSelector(text);
  if (!pairs?.every(({ operator, values }) => operator === 'In' && values.length === 1)) {
    throw new UserError(`--labels: expected key=value,key=value, found "${text}"`);
  }
  return Object.fromEntries(pairs.map(({ key, values }) => [key, values.join()]));
}
