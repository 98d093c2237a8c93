import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { checkRules } from '../../../src/commands/rules/check/check.js';
import { readSources } from '../../../src/commands/rules/sources.js';
import { loadConfig } from '../../../src/config/load.js';
import { REPOSITORY } from '../../lab/program.js';

export const SHIPPED_FILES = ['rules', 'rules/optional'].flatMap((folder) =>
  readdirSync(join(REPOSITORY, folder))
    .filter((name) => name.endsWith('.yaml'))
    .map((name) => join(REPOSITORY, folder, name)),
);

export function fixture(name: string) {
  return readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
}

export function check(text: string, config = loadConfig(undefined)) {
  return checkRules([{ file: 'r.yaml', text }], config);
}

export function checkPaths(files: string[]) {
  return checkRules(readSources(files), loadConfig(undefined));
}

export function alert(expr: string, labels = {}, rest = {}) {
  return { alert: 'A', expr, labels: { problem: 'P', remediation: 'reboot', ...labels }, ...rest };
}

export function ruleFile(...rules: object[]) {
  return stringify({ groups: [{ name: 'g', rules }] });
}
