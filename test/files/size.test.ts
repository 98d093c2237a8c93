import { spawnSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { afterAll, expect, it } from 'vitest';
import { connect } from '../../src/cluster/api/index.js';
import { runImport } from '../../src/commands/rules/import/command.js';
import { readAccessFlags } from '../../src/config/access-flags.js';
import { loadConfig } from '../../src/config/load.js';
import { readText } from '../../src/files/text.js';
import { followTokenFile } from '../../src/support/token-file.js';
import { checkPaths } from '../commands/rules/support.js';
import { createFolder } from '../lab/process.js';

const LIMIT = 10_000_000;
const folder = createFolder('sizes');
afterAll(() => folder.remove());

function fileOf(bytes) {
  const path = folder.write(`${bytes}.yaml`, '');
  truncateSync(path, bytes);
  return path;
}

it('reads a file of 10 MB whole', () => {
  expect(readText(fileOf(LIMIT))).toHaveLength(LIMIT);
});

it.each([
  ['a rule file', (path) => checkPaths([path])],
  ['a policy to import', (path) => runImport(path, { name: 'a', namespace: 'b' })],
  ['a configuration', loadConfig],
  ['a token for a command', (tokenFile) => readAccessFlags({ tokenFile })],
  ["the receiver's token", (path) => followTokenFile('WEBHOOK_TOKEN_FILE', path)],
  ['a kubeconfig', (kubeconfig) => connect({ kubeconfig })],
])('refuses %s of one byte more', (_, read) => {
  expect(() => read(fileOf(LIMIT + 1))).toThrow('larger than the limit of 10 MB');
});

function readPiped(producer) {
  const script = "console.log((await import('./src/files/text.ts')).readText('-').length)";
  const reader = [process.execPath, '--import=tsx', '--input-type=module', '--eval', script];
  return spawnSync('sh', ['-c', `${producer} | "$@"`, 'sh', ...reader], { encoding: 'utf8' });
}

it('reads all that comes through a pipe', () => {
  expect(readPiped(`yes | head -c ${LIMIT}`).stdout).toBe(`${LIMIT}\n`);
});

it('refuses standard input at the limit, without reading to its end', () => {
  const { stderr } = readPiped(`{ yes | head -c ${2 * LIMIT} || echo cut off >&2; }`);
  expect(stderr).toContain('<stdin>: larger than the limit of 10 MB');
  expect(stderr).toMatch(/^cut off$/m);
});
