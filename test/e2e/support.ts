import { expect } from 'vitest';
import { ACTION_LABEL } from '../../src/cluster/workload.js';
import type { Lab } from '../lab/index.js';
import type { KubeObject } from '../lab/kube.js';
import { KERNEL } from '../lab/machines/kernel-lines.js';
import type { Machine } from '../lab/machines/machine.js';
import { fetchJson } from '../lab/network.js';
import { NAMESPACE } from '../lab/receivers.js';
import { stepsOf } from '../lab/reports.js';
import { waitFor } from '../lab/wait.js';

/** Lets the stories of one lab run side by side. Each has a pool of its own. */
export const SIDE_BY_SIDE = {
  maxConcurrent: 30,
  maxConcurrentUnreachable: 30,
  maxPerDay: '100%',
  maxUnhealthy: '100%',
  minInterval: '0s',
};

export async function runOutOfMemory(machine: Machine) {
  await Promise.all([4211, 4388].map((pid) => machine.runOutOfMemory('node', pid)));
}

/** A counter's first sample hides what came before it, so a new machine's fault must wait. */
export function waitUntilScraped({ prometheus }: Lab, { name }: Machine) {
  const isScraped = async () => (await prometheus.query(`problem_counter{node="${name}"}`)).length;
  return waitFor(`${name} to be scraped`, isScraped, { interval: 250 });
}

/** Resolves once Prometheus has counted the boot, as it does while a real machine still boots. */
export async function panic({ prometheus }: Lab, machine: Machine) {
  const count = async () => {
    const [sample] = await prometheus.query(
      `node_remediator:unplanned_boots{node="${machine.name}"}`,
    );
    return Number(sample?.value[1] ?? 0);
  };
  const before = await count();
  await machine.panic();
  await waitFor(`the boot of ${machine.name} to be counted`, async () => (await count()) > before);
}

/** On a kernel that survives them. */
export async function oopsThrice(machine: Machine) {
  for (let count = 0; count < 3; count++) await machine.writeKernelLine(KERNEL.oops);
}

/** Sends Alertmanager one episode's alert, as a Prometheus replica does. */
export function episode(lab: Lab, node: string, problem: string, remediation: string, more = {}) {
  const labels = {
    alertname: `Node${problem}`,
    namespace: NAMESPACE,
    node,
    problem,
    remediation,
    ...more,
  };
  const alert = { labels, annotations: { settle: '15s' }, startsAt: new Date() };
  const send = (lasts: number) =>
    fetchJson(`${lab.alertmanager.url}/api/v2/alerts`, [
      { ...alert, endsAt: new Date(Date.now() + lasts) },
    ]);
  return { labels, fire: () => send(3_600_000), resolve: () => send(0) };
}

const CHANGES =
  /^(RebootInstances|DetachInstances|TerminateInstance(s|InAutoScalingGroup)|SendCommand)$/;

/** What AWS was asked to do to the machine, in order. A command appears as its action or document. */
export function actionsOn({ cloud }: Lab, { instance }: Machine): string[] {
  return cloud.calls
    .filter((call) => CHANGES.test(call.operation) && !call.dryRun)
    .filter(({ instanceIds }) => instanceIds.includes(instance.id))
    .map(
      ({ operation, params }) => params.Parameters?.action?.[0] ?? params.DocumentName ?? operation,
    );
}

export function stepsOn(lab: Lab, { name }: Machine) {
  return stepsOf(lab.report(name)).map(({ step, outcome }) => `${step} ${outcome}`);
}

/** A digest's line about the machine counts as a notice with that subject. */
export function noticesOn({ cloud }: Lab, { instance, name }: Machine) {
  return cloud.notices.flatMap((notice) => {
    if (!/Digest of/.test(notice.subject))
      return notice.message.includes(instance.id) ? notice : [];
    const lines = notice.message.split('\n').filter((line) => line.split(/[ :]/).includes(name));
    return lines.map((subject) => ({ ...notice, subject }));
  });
}

export async function waitForNotice(lab: Lab, machine: Machine, text: RegExp) {
  const find = () => noticesOn(lab, machine).find(({ subject }) => text.test(subject));
  const explain = () => noticesOn(lab, machine).map(({ subject }) => subject);
  return (await waitFor(`a notice on ${machine.name} like ${text}`, find, { explain }))!;
}

export function waitForChange({ journal, report }: Lab, { name }: Machine, change: string) {
  const explain = () => report(name)?.status?.message;
  return waitFor(`${name}: ${change}`, () => journal.of(name, change)[0]!, { explain });
}

/** The Node and its pods, read while AWS holds back its first answer to that call. */
export function sceneAt({ cloud, kube }: Lab, operation: string, { name, instance }: Machine) {
  return new Promise<{ node: KubeObject; pods: KubeObject[] }>((resolve) => {
    const remove = cloud.afterCall(async (call) => {
      if (call !== cloud.callsTo(operation, instance.id)[0]) return;
      remove();
      const [node, pods] = await Promise.all([
        kube.get(`/api/v1/nodes/${name}`),
        kube.list(`/api/v1/pods?fieldSelector=spec.nodeName=${name}`),
      ]);
      resolve({ node, pods });
    });
  });
}

export async function expectNothingLeftOn({ kube }: Lab, { name, labels }: Machine) {
  const { metadata, spec } = await kube.get(`/api/v1/nodes/${name}`);
  expect(spec.unschedulable).toBeUndefined();
  expect(metadata.labels).toEqual(labels);
  expect(metadata.annotations ?? {}).toEqual({});
}

/** The running pod of an action's Job, other than an earlier one. */
export async function waitForJobPod(
  lab: Lab,
  { name }: Machine,
  action: string,
  earlier?: KubeObject,
) {
  const isIt = ({ metadata, status }: KubeObject) =>
    metadata.labels?.[ACTION_LABEL] === action &&
    metadata.uid !== earlier?.metadata.uid &&
    status.phase === 'Running';
  const find = () => lab.fleet.podsOn(name).find(isIt);
  const explain = () => lab.report(name)?.status?.message;
  return (await waitFor(`a pod of ${action} on ${name}`, find, { explain }))!;
}

export function expectNoJobLeft({ kube, fleet }: Lab, { name }: Machine) {
  return waitFor(`the Jobs on ${name} to go, with their pods`, async () => {
    const jobs = await kube.list('/apis/batch/v1/jobs');
    const pods = fleet.podsOn(name).filter(({ metadata }) => metadata.namespace === NAMESPACE);
    return pods.length === 0 && !jobs.some(({ spec }) => spec.template.spec.nodeName === name);
  });
}

export async function expectReplaced(lab: Lab, machine: Machine, poolSize: number) {
  await waitForChange(lab, machine, 'deleted');
  const { group, id, state } = machine.instance;
  const members = lab.cloud.members(group).map((member) => member.id);
  expect(state).toBe('terminated');
  expect(members).toHaveLength(poolSize);
  expect(members).not.toContain(id);
  const launched = [...lab.cloud.instances.values()].filter((each) => each.group === group);
  expect(launched).toHaveLength(poolSize + 1);
}
