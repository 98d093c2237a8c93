import { expect, test } from 'vitest';
import { runExplain } from '../../src/commands/explain/command.js';
import { runRepair } from '../../src/commands/requests/repair.js';
import { runStatus } from '../../src/commands/status/command.js';
import { captureConsole, cluster, REPORTS, wireNode } from './support.js';

const CONFIG = '/api/v1/namespaces/node-remediator/configmaps/node-remediator';
const AUTO_MODE = { labels: { 'eks.amazonaws.com/compute-type': 'auto' } };
const PROTECTED = { annotations: { 'karpenter.sh/do-not-repair': 'true' } };

async function clusterWith({ labels = {}, annotations = {}, enabled = true, reports = [] }) {
  const node = wireNode('general-1', 'live', {
    'npd-node-replace-enabled': 'true',
    'karpenter.sh/nodepool': 'general',
    ...labels,
  });
  const mock = await cluster({
    '/api/v1/nodes/general-1': { ...node, metadata: { ...node.metadata, annotations } },
    [CONFIG]: { data: { 'config.yaml': `karpenter: { enabled: ${enabled} }` } },
    [REPORTS]: ({ method, body }) => (method === 'GET' ? reports : body),
  });
  return { ...mock, ...captureConsole() };
}

test('status and explain name the owner, also once the Node is gone', async () => {
  const since = '2026-01-01T00:00:00.000Z';
  const report = {
    metadata: { name: 'system-2-a', resourceVersion: '1' },
    spec: { nodeName: 'system-2', nodeUID: 'gone', pool: 'system', alerts: [] },
    status: {
      ...{ phase: 'Waiting', reason: 'AwaitingPods', message: '', since, format: 2, revision: 1 },
      waiting: { for: 'Outcome', since },
      owner: 'AutoMode',
      nodePool: 'system',
      room: { since, hosts: ['system-3'] },
    },
  };
  const { kubeconfig, stdout } = await clusterWith({ reports: [report] });
  await runStatus({ kubeconfig });
  await runExplain('system-2', { kubeconfig });
  expect(stdout()).toMatch(/system-2 +system \(Auto Mode\) +Waiting/);
  expect(stdout()).toMatch(/Owner: +Auto Mode, NodePool system\n/);
  expect(stdout()).toMatch(/Note: +Shielded from the autoscaler, as room for its pods: system-3/);
});

test.each([
  [{}, /Pool: +general\nOwner: +Karpenter, NodePool general\n.*It is in scope/],
  [{ enabled: false }, /would not be repaired.*karpenter.enabled is off/],
  [PROTECTED, /would not be repaired.*do-not-repair.*annotate node general-1/s],
])('explain judges a node with %j and no report', async (change, words) => {
  const { kubeconfig, stdout } = await clusterWith(change);
  await runExplain('general-1', { kubeconfig });
  expect(stdout()).toMatch(words);
});

test.each([
  ['reboot', { enabled: false }, /karpenter.enabled is off/],
  ['restart-kubelet,reboot', AUTO_MODE, /Auto Mode node cannot get a restart-kubelet/],
])('repair refuses %s with %j', async (steps, change, words) => {
  const { kubeconfig, writes } = await clusterWith(change);
  await expect(runRepair('general-1', { kubeconfig, steps, reason: 'Slow' })).rejects.toThrow(
    words,
  );
  expect(writes()).toEqual([]);
});

test.each([
  [{}, /^$/],
  [AUTO_MODE, /will be skipped.*cannot get a reboot/],
  [PROTECTED, /will wait.*do-not-repair/],
])('repair takes reboot,replace with %j, and says what to expect', async (change, words) => {
  const { kubeconfig, writes, stderr } = await clusterWith(change);
  await runRepair('general-1', { kubeconfig, steps: 'reboot,replace', reason: 'Slow' });
  expect(writes()).toMatchObject([{ body: { spec: { pool: 'general' } } }]);
  expect(stderr()).toMatch(words);
});
