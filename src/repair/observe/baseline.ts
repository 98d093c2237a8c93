import type { Node, Pod } from '../../cluster/model.js';
import { label, workloadOf } from '../../cluster/workload.js';
import { groupBy } from '../../support/collections.js';
import { SECOND } from '../../support/duration.js';
import { listSome } from '../../support/text.js';
import { Pass } from '../runtime/pass.js';

// A step has worked only if the node is as whole as it was before.

const POLL = 10 * SECOND;

export async function noteBaseline(pass: Pass, node: Node): Promise<void> {
  if (pass.status.baseline) return;
  const pods = await pass.services.cluster.listPods(node.name);
  const wasReady = (pod: Pod): boolean =>
    pod.ready || (node.ready !== 'True' && pod.containersReady === true);
  const daemons = pods.filter(isCriticalDaemon).filter(wasReady).map(nameOf);
  // Every ResourceSlice has to be read, so that is done only where a pod uses one.
  const hasDrivers = pods.some((pod) => pod.deviceClaims) || undefined;
  pass.status.baseline = { daemons, devices: await devicesOf(pass, node, hasDrivers), hasDrivers };
}

/** What the node lacks of that, in words. A DaemonSet that has been deleted is not missed. */
export async function findLack(pass: Pass, node: Node): Promise<string | undefined> {
  const { daemons = [], devices = {}, hasDrivers } = pass.status.baseline ?? {};
  // No older than the Node, or it could show them as they were before the step.
  const version = pass.liveNode?.resourceVersion;
  const pods = daemons.length > 0 ? await pass.services.cluster.listPods(node.name, version) : [];
  const byDaemon = groupBy(pods.filter(isCriticalDaemon), nameOf);
  const offered = await devicesOf(pass, node, hasDrivers);
  const lacks = [
    ...daemons
      .filter((name) => byDaemon.get(name)?.every((pod) => !pod.ready))
      .map((name) => `the pod of ${name} is not Ready`),
    ...Object.entries(devices)
      .filter(([name, count]) => (offered[name] ?? 0) < count)
      .map(([name, count]) => `the node offers ${offered[name] ?? 0} of its ${count} ${name}`),
  ];
  if (lacks.length > 0) pass.wakeBy(pass.now + POLL);
  return listSome(lacks) || undefined;
}

function isCriticalDaemon({ controller, critical }: Pod): boolean {
  return controller?.kind === 'DaemonSet' && critical === true;
}

function nameOf(pod: Pod): string {
  return label(workloadOf(pod));
}

async function devicesOf(
  { services }: Pass,
  node: Node,
  hasDrivers?: boolean,
): Promise<Record<string, number>> {
  const extended = Object.entries(node.allocatable).filter(
    ([name, count]) => name.includes('/') && count > 0,
  );
  const { devices = [] } = hasDrivers ? await services.cluster.readDevices() : {};
  const byDriver = groupBy(
    devices.filter(({ nodeName }) => nodeName === node.name),
    ({ driver }) => driver,
  );
  return Object.fromEntries([
    ...extended,
    ...[...byDriver].map(([driver, own]) => [driver, own.length] as const),
  ]);
}
