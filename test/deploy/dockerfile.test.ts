import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { inRepository, readSource } from '../../scripts/generate/repository.js';
import { scratchFolder } from './support.js';

const instructions = readSource('Dockerfile')
  .split('\n')
  .filter((line) => /^[A-Z]/.test(line))
  .map((line) => line.split(' '));
const inContext = readSource('.dockerignore').match(/(?<=^!).+/gm);
const last = (name) =>
  instructions
    .findLast(([word]) => word === name)
    .slice(1)
    .join(' ');

function copy(words: string[], root: string, workdir: string) {
  const fromStage = words[0].startsWith('--from=');
  const target = join(workdir, words.at(-1));
  for (const source of words.slice(fromStage ? 1 : 0, -1)) {
    if (!fromStage) expect(inContext).toContain(source);
    const path = fromStage ? join(root, source) : inRepository(source);
    const isFolder = statSync(path).isDirectory();
    cpSync(path, isFolder ? target : join(target, basename(source)), { recursive: true });
  }
}

/** Follows the Dockerfile without a container engine. Installed packages stand in for `npm ci`. */
function buildIn(root: string) {
  let workdir = root;
  for (const [instruction, ...words] of instructions) {
    if (instruction === 'WORKDIR') mkdirSync((workdir = join(root, words[0])));
    if (instruction === 'COPY') copy(words, root, workdir);
    if (instruction !== 'RUN') continue;
    if (words[1] === 'ci') symlinkSync(inRepository('node_modules'), join(workdir, 'node_modules'));
    else execFileSync('sh', ['-c', words.join(' ')], { cwd: workdir });
  }
}

test("the stages' commands give a program that runs without node_modules", () => {
  const root = scratchFolder().path;
  buildIn(root);
  const [, program] = JSON.parse(last('ENTRYPOINT'));
  const start = (args) =>
    execFileSync(process.execPath, [join(root, program), ...args], {
      env: { AWS_EC2_METADATA_DISABLED: 'true' },
      stdio: 'pipe',
    });

  expect(`${start(['--version'])}`.trim()).toBe(JSON.parse(readSource('package.json')).version);
  // Far enough to load the receiver's code, which then misses its token.
  const config = join(root, 'config.yaml');
  writeFileSync(config, "alertmanager: { url: '' }");
  expect(() => start([...JSON.parse(last('CMD')), '--config', config])).toThrow('WEBHOOK_TOKEN');
});

test('the image runs as a numeric user, which runAsNonRoot can verify', () => {
  expect(last('USER')).toMatch(/^[1-9]\d*:/);
});

test("commands run only on the builder's own architecture, so that no emulator is needed", () => {
  let stage;
  for (const [instruction, ...words] of instructions) {
    if (instruction === 'FROM') stage = words;
    if (instruction === 'RUN') expect(stage).toContain('--platform=$BUILDPLATFORM');
  }
});
