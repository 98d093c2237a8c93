import { onTestFinished, vi } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { kubeconfigText, listOf, mockApi, tempFolder } from '../cluster/mock-api.js';

export const LEASES = '/apis/coordination.k8s.io/v1/leases';
export const REPORTS = '/apis/node-remediator.dev/v1alpha1/nodeissuereports';
export const leaseIn = (namespace) =>
  `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/node-remediator`;

export const lease = (renewTime = new Date(), holderIdentity = 'receiver-1') => ({
  metadata: { resourceVersion: '1' },
  spec: { holderIdentity, leaseDurationSeconds: 15, renewTime },
});

export const wireNode = (name, uid, labels = {}) => ({
  metadata: { name, uid, labels },
  spec: { providerID: 'aws:///cn-north-1a/i-0000000000000000a' },
  status: { conditions: [{ type: 'Ready', status: 'True' }] },
});

/** Answers by path: an array is a list, a number a refusal, a function decides, and the rest is 404. */
export async function cluster(paths) {
  const answers = { [LEASES]: [], [REPORTS]: [], [leaseIn('node-remediator')]: lease(), ...paths };
  const mock = await mockApi((call) => {
    const entry = answers[call.path] ?? 404;
    const answer = typeof entry === 'function' ? entry(call) : entry;
    if (call.response.headersSent) return;
    if (typeof answer === 'number') return call.refuse(answer, `refused with ${answer}`);
    call.reply(Array.isArray(answer) && call.query.limit ? listOf(1, answer) : answer);
  });
  return {
    ...mock,
    answers,
    kubeconfig: tempFolder().write('config', kubeconfigText(mock.api.server)),
    writes: () => mock.calls.filter(({ method }) => method !== 'GET'),
  };
}

export function captureConsole() {
  const capture = (method) => {
    const spy = vi.spyOn(console, method).mockImplementation(() => {});
    spy.mockClear();
    onTestFinished(() => spy.mockRestore());
    return () => spy.mock.calls.map(([text]) => text).join('\n');
  };
  return { stdout: capture('log'), stderr: capture('error') };
}

/** What the commands would read from the simulated world now. */
export const clusterStateOf = (world) => ({
  now: world.now,
  config: loadConfig(undefined),
  configKnown: true,
  leader: { state: 'leading', message: 'receiver-1' },
  pause: { paused: false, message: 'not paused' },
  reports: [...world.reports.byName.values()],
});
