import type { LiveNode, Node, Pod } from '../../cluster/model.js';
import { ANY_VERSION, NO_NODE } from '../../cluster/port.js';
import { isOnlyOn, pinnedPaths, selectsOnly } from '../../policy/local-data.js';
import { shieldOn } from '../../policy/marks.js';
import { volumesOf } from '../../policy/preview/placement.js';
import type { LocalData } from '../../reports/local-data.js';
import { toMillis } from '../../support/clock.js';
import { distinct } from '../../support/collections.js';
import { MINUTE, SECOND } from '../../support/duration.js';
import type { Pass } from '../runtime/pass.js';

const MAX_REMEMBERED = 20;

/** What these pods keep on the node, if they run there. */
export async function dataOf({ services }: Pass, node: Node, pods: Pod[]): Promise<LocalData> {
  const { cluster } = services;
  const keepers = pods.filter((pod) => pod.claims.length > 0 || pod.hostPaths?.length);
  const nodes = keepers.length > 0 ? [...cluster.nodes()] : [];
  const used = (await Promise.all(keepers.map((pod) => volumesOf(pod, cluster)))).flat();
  const local = used.filter((volume) => volume.onMachine ?? isOnlyOn(volume, node, nodes));
  const paths = keepers.flatMap((pod) => pinnedPaths(pod, node, nodes));
  return { volumes: local.map(({ name }) => name), paths };
}

/** Called before pods leave: their data stays, and nothing else would show it. */
export async function noteLocalData(pass: Pass, node: Node, pods: Pod[]): Promise<void> {
  const { status } = pass;
  const { volumes, paths } = await dataOf(pass, node, pods);
  if (volumes.length + paths.length === 0) return;
  const join = (seen: string[], known: string[] = []): string[] =>
    distinct([...seen.sort(), ...known])
      .slice(0, MAX_REMEMBERED)
      .sort();
  status.localData = {
    volumes: join(volumes, status.localData?.volumes),
    paths: join(paths, status.localData?.paths),
  };
}

/** All that is known to be on the machine, also from pods that have left or wait to come back. */
export async function findLocalData(pass: Pass, node: Node): Promise<LocalData> {
  const { cluster } = pass.services;
  const [claimed, bound, pending] = await Promise.all([
    cluster.listClaimedVolumes(),
    cluster.listPods(node.name),
    cluster.listPods(NO_NODE, ANY_VERSION),
  ]);
  const nodes = [...cluster.nodes()];
  const waiting = pending.filter((pod) => selectsOnly(pod, node, nodes));
  await noteLocalData(pass, node, [...bound, ...waiting]);
  const { volumes = [], paths = [] } = pass.status.localData ?? {};
  const local = claimed.filter(
    (each) => volumes.includes(each.name) || isOnlyOn(each, node, nodes),
  );
  return { volumes: local.map(({ name }) => name).sort(), paths };
}

const POLL = 30 * SECOND;
/** A StatefulSet may make one pod only after another has started. */
const RECREATED_WITHIN = 10 * MINUTE;

/** Karpenter deletes a node that we have emptied, data and all, unless its pods are back first. */
export async function awaitsItsPods(pass: Pass, node: LiveNode): Promise<boolean> {
  const { status, services, now } = pass;
  const { owner, localData, repair, history } = status;
  if (!owner || !localData || node.deleting || !shieldOn(node).reports.includes(pass.name))
    return false;
  const useIt = async (pods: Pod[]): Promise<boolean> => {
    const live = pods.filter((pod) => !pod.finished && pod.deleteBy === undefined);
    const { volumes, paths } = await dataOf(pass, node, live);
    return (
      volumes.some((each) => localData.volumes.includes(each)) ||
      paths.some((each) => localData.paths.includes(each))
    );
  };
  const endedAt = repair ? pass.timestamp() : history?.at(-1)?.endedAt;
  const readyAt = node.conditions.find(({ type }) => type === 'Ready')?.since ?? 0;
  const isEarly = now < Math.max(readyAt, endedAt ? toMillis(endedAt) : 0) + RECREATED_WITHIN;
  const awaits =
    (await useIt(await services.cluster.listPods(NO_NODE))) ||
    (isEarly && !(await useIt(await services.cluster.listPods(node.name))));
  if (awaits) pass.wakeBy(now + POLL);
  return awaits;
}
