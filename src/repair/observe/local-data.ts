import type { Node, Pod } from '../../cluster/model.js';
import { ANY_VERSION } from '../../cluster/port.js';
import { isOnlyOn, pinnedPaths } from '../../policy/local-data.js';
import { namesNode } from '../../policy/preview/scheduling.js';
import type { LocalData } from '../../reports/local-data.js';
import { distinct } from '../../support/collections.js';
import type { Pass } from '../runtime/pass.js';
import { NO_NODE } from '../steps/replace/stranded.js';

const MAX_REMEMBERED = 20;

/** What these pods keep on the node, if they run there. */
export async function dataOf({ services }: Pass, node: Node, pods: Pod[]): Promise<LocalData> {
  const { cluster } = services;
  const keepers = pods.filter((pod) => pod.claims.length > 0 || pod.hostPaths?.length);
  const nodes = keepers.length > 0 ? [...cluster.nodes()] : [];
  const used = await Promise.all(
    keepers.flatMap((pod) => pod.claims.map((claim) => cluster.readVolume(pod.namespace, claim))),
  );
  return {
    volumes: used.flatMap((volume) =>
      volume && (volume.onMachine === true || isOnlyOn(volume, node, nodes)) ? volume.name : [],
    ),
    paths: keepers.flatMap((pod) => pinnedPaths(pod, node, nodes)),
  };
}

/** Called before pods leave: their data stays, and nothing else would show it. True if there is any. */
export async function noteLocalData(pass: Pass, node: Node, pods: Pod[]): Promise<boolean> {
  const { status } = pass;
  const { volumes, paths } = await dataOf(pass, node, pods);
  if (volumes.length + paths.length === 0) return false;
  const join = (seen: string[], known: string[] = []): string[] =>
    distinct([...seen.sort(), ...known])
      .slice(0, MAX_REMEMBERED)
      .sort();
  status.localData = {
    volumes: join(volumes, status.localData?.volumes),
    paths: join(paths, status.localData?.paths),
  };
  return true;
}

/** All that is known to be on the machine, also from pods that have left or wait to come back. */
export async function findLocalData(pass: Pass, node: Node): Promise<LocalData> {
  const { cluster } = pass.services;
  const [claimed, bound, pending] = await Promise.all([
    cluster.listClaimedVolumes(),
    cluster.listPods(node.name),
    cluster.listPods(NO_NODE, ANY_VERSION),
  ]);
  const waiting = pending.filter((pod) => namesNode(pod.nodeTerms, node));
  await noteLocalData(pass, node, [...bound, ...waiting]);
  const { volumes = [], paths = [] } = pass.status.localData ?? {};
  const nodes = [...cluster.nodes()];
  const local = claimed.filter(
    (each) => volumes.includes(each.name) || isOnlyOn(each, node, nodes),
  );
  return { volumes: local.map(({ name }) => name).sort(), paths };
}
