import { execFile } from 'node:child_process';
import { chmodSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { harden } from '../../../src/commands/harden/command.js';
import { createFolder } from '../../lab/process.js';
import { tool } from '../../lab/tools.js';

const NOBODY = { uid: 65534, gid: 65534 };
/** The kubelet looks for its container runtime only once the configuration has passed. */
const PASSED = /failed to run Kubelet: validate service connection.*absent\.sock/;

let folder;

beforeAll(() => {
  folder = createFolder('kubelet');
  chmodSync(folder.path, 0o777);
  // The cache may be in a home folder that only root can enter.
  copyFileSync(tool('kubelet'), join(folder.path, 'kubelet'));
});

afterAll(() => folder.remove());

/** Never as root, with no cluster, no port and a runtime socket that does not exist. */
function startKubelet(configuration) {
  const { path } = folder;
  const file = folder.write('config.yaml', configuration);
  chmodSync(file, 0o644);
  const flags = [
    `--config=${file}`,
    `--root-dir=${path}/root`,
    `--cert-dir=${path}/certificates`,
    `--container-runtime-endpoint=unix://${path}/absent.sock`,
    '--enable-server=false',
    '--address=127.0.0.1',
    '--healthz-port=0',
    '--read-only-port=0',
    '--authentication-token-webhook=false',
    '--authorization-mode=AlwaysAllow',
  ];
  const options = { env: {}, cwd: path, timeout: 30_000, ...(process.getuid() === 0 && NOBODY) };
  return new Promise((resolve) => {
    execFile(join(path, 'kubelet'), flags, options, (_error, _stdout, log) => resolve(log));
  });
}

async function hardened(options) {
  const machine = { cpu: '16', memory: '64Gi', maxPods: '110' };
  return (await harden({ ...machine, format: 'kubelet', ...options })).configuration;
}

test.each([
  {},
  { enforce: true },
  { cpu: '1', memory: '2Gi', enforce: true, set: ['systemReserved.pid=1000'] },
])('the kubelet accepts the output for %j', async (options) => {
  const log = await startKubelet(await hardened(options));
  expect(log).toMatch(PASSED);
  expect(log).not.toMatch(/lenient|unknown field/);
});

test.each([
  [/^kubeReservedCgroup.*$/m, '', /kubeReservedCgroup.*must be specified/],
  ['- kube-reserved', '- kubelet', /option \W+kubelet\W+ specified for enforceNodeAllocatable/],
  ['GracePeriod: 60', 'GracePeriod: 1m', /cannot unmarshal string/],
])('it refuses that output with %s spoiled', async (good, bad, complaint) => {
  const log = await startKubelet((await hardened({ enforce: true })).replace(good, bad));
  expect(log).toMatch(complaint);
  expect(log).not.toMatch(PASSED);
});

test('a misspelled field, which the kubelet only warns of, would be noticed too', async () => {
  const log = await startKubelet((await hardened()).replace('kubeReserved', 'kubeReserve'));
  expect(log).toMatch(/lenient|unknown field/);
});
