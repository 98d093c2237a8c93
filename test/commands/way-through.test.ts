import { expect, test } from 'vitest';
import { timelineOf } from '../../src/commands/explain/timeline.js';
import { runRequest } from '../../src/commands/requests/command.js';
import { runRepair } from '../../src/commands/requests/repair.js';
import { captureConsole, cluster, REPORTS, wireNode } from './support.js';

const NODE = { '/api/v1/nodes/web-1': wireNode('web-1', 'live') };

async function waitingFor(reason, more = {}, keeps = true) {
  const since = '2026-01-01T00:00:00.000Z';
  const report = {
    metadata: { name: 'web-1-a', resourceVersion: '1' },
    spec: { nodeName: 'web-1', nodeUID: 'live', alerts: [] },
    status: {
      phase: 'Waiting',
      reason,
      message: '',
      since,
      format: 2,
      revision: 1,
      waiting: { for: 'Guards', since, repair: '1-a' },
      ...more,
    },
  };
  const patched = ({ body }) => ({ ...report, spec: { ...report.spec, ...(keeps && body.spec) } });
  captureConsole();
  return cluster({ ...NODE, [REPORTS]: [report], [`${REPORTS}/web-1-a`]: patched });
}

test.each([
  ['BreakerOpen', {}, undefined],
  ['AwaitingApproval', { awaitingApproval: '1-a' }, '1-a'],
])('an override of %s approves only what was asked', async (reason, more, approve) => {
  const { kubeconfig, writes } = await waitingFor(reason, more);
  await runRequest('approve', ['web-1'], { kubeconfig, override: true, reason: 'Shop\ndown' });
  expect(writes().map(({ body }) => body.spec.requests)).toEqual([
    { approve, override: { repair: '1-a', at: expect.any(String), reason: 'Shop down' } },
  ]);
});

test('an override says when it would not help, or was not stored', async () => {
  const override = ({ kubeconfig }) =>
    runRequest('approve', ['web-1'], { kubeconfig, override: true });
  await expect(override(await waitingFor('Paused'))).rejects.toThrow(/does not pass.*Paused/);
  await expect(override(await waitingFor('PoolHalted', {}, false))).rejects.toThrow(/CRD is older/);
});

test('a repair of a node with no report creates one', async () => {
  captureConsole();
  const reports = ({ method, body }) => (method === 'GET' ? [] : body);
  const { kubeconfig, writes } = await cluster({ ...NODE, [REPORTS]: reports });
  await runRepair('web-1', { kubeconfig, steps: 'reboot, replace', reason: 'Slow disk' });
  const repair = { steps: ['reboot', 'replace'], reason: 'Slow disk' };
  expect(writes()).toMatchObject([
    { method: 'POST', body: { spec: { nodeUID: 'live', alerts: [], requests: { repair } } } },
  ]);
});

test.each([
  ['rebot', 'Why', /--steps has "rebot", which only the receiver/],
  ['notify', 'Why', /--steps has "notify"/],
  ['reboot', ' ', /--reason is empty/],
])('a repair with the steps %j and the reason %j is refused', async (steps, reason, words) => {
  const { kubeconfig, writes } = await cluster(NODE);
  await expect(runRepair('web-1', { kubeconfig, steps, reason })).rejects.toThrow(words);
  expect(writes()).toEqual([]);
});

test('an override of a silenced alert does not deny that its repair waits', async () => {
  const { kubeconfig } = await waitingFor('Silenced', { heldBack: undefined });
  await expect(runRequest('approve', ['web-1'], { kubeconfig, override: true })).rejects.toThrow(
    'an override does not pass what holds it: it is Waiting (Silenced)',
  );
});

const failure = {
  at: '2026-01-01T00:00:00Z',
  problem: 'P',
  step: 'reboot',
  reason: '',
  message: '',
};

test.each([
  ['approve', { awaitingApproval: '1-a' }, 'Approved repair 1-a'],
  ['retry', { failure }, 'Asked for a retry'],
  ['cancel', {}, 'Asked to cancel'],
] as const)('%s puts its --reason on the timeline', async (name, more, words) => {
  const { kubeconfig, writes } = await waitingFor('Paused', more);
  await runRequest(name, ['web-1'], { kubeconfig, reason: 'Seen\nby Ops' });
  const spec = { alerts: [], ...writes()[0].body.spec };
  const texts = () => timelineOf({ metadata: { name: '' }, spec }).map(({ text }) => text);
  expect(texts()).toEqual([`${words}: Seen by Ops`]);

  spec.requests[name] = '2026-02-02T00:00:00Z';
  expect(texts().join()).not.toContain('Seen by Ops');
});
