import { randomUUID } from 'node:crypto';
import { referenceTo } from '../../src/reports/schema.js';
import { lab } from '../e2e/shared-lab.js';
import { INITIALIZED, NODE_POOL } from '../karpenter/port.js';
import { REPORTS } from '../lab/control-plane.js';
import { NODE_CLAIMS, type NodePoolOptions } from '../lab/karpenter/objects.js';
import type { KubeObject } from '../lab/kube.js';
import { conditionOf } from '../lab/machines/kubelet.js';
import { waitFor } from '../lab/wait.js';
import { onNodePool } from '../lab/workloads.js';

export const PODS = '/api/v1/namespaces/default/pods';

/** The real controller looks every 10 s, checks again 15 s later, and does one thing at a time. */
export const PATIENCE = { timeout: 170_000, interval: 250 };

let poolCount = 0;

export async function newPool(options: NodePoolOptions = {}) {
  const name = `contract${++poolCount}`;
  await lab.karpenter!.addPool(name, { optIn: false, ...options });
  return name;
}

export const claimsOf = (pool: string) =>
  lab.kube.list(`${NODE_CLAIMS}?labelSelector=${NODE_POOL}=${pool}`);

/** A pod without a controller, of 3 CPUs unless it says otherwise. Returns its path. */
export async function submit(pool: string, { cpu = '3', metadata = {}, spec = {} } = {}) {
  const name = `${pool}-${randomUUID().slice(0, 8)}`;
  await lab.kube.create(PODS, {
    metadata: { name, ...metadata },
    spec: { ...onNodePool(pool, cpu), ...spec },
  });
  return `${PODS}/${name}`;
}

/** As the fleet's watch shows it. */
export const podAt = (path: string) => lab.fleet.pods.get(`default/${path.split('/').at(-1)}`);

export function waitUntilUnschedulable(pod: string) {
  const reason = () => conditionOf(podAt(pod), 'PodScheduled')?.reason;
  return waitFor(`${pod} to fit nowhere`, () => reason() === 'Unschedulable');
}

/** The node that takes the pod, once Karpenter has initialised it. */
export async function hostOf(pod: string) {
  const find = () => {
    const node = lab.fleet.nodes.get(podAt(pod)?.spec.nodeName);
    return node?.metadata.labels[INITIALIZED] === 'true' && node;
  };
  const node = (await waitFor(`a node for ${pod}`, find, PATIENCE)) as KubeObject;
  const { name, labels, ownerReferences } = node.metadata;
  return {
    pod,
    node,
    name: name as string,
    pool: labels[NODE_POOL] as string,
    path: `/api/v1/nodes/${name}`,
    claim: `${NODE_CLAIMS}/${ownerReferences[0].name}`,
    instance: lab.fleet.machine(name).instance,
  };
}

export type Host = Awaited<ReturnType<typeof hostOf>>;

/** A node with one pod, in a pool of its own. */
export async function newHost(options?: NodePoolOptions, pod?: Parameters<typeof submit>[1]) {
  return hostOf(await submit(await newPool(options), pod));
}

export const annotate = ({ path }: Host, annotations: object) =>
  lab.kube.patch(path, { metadata: { annotations } });

export const cordon = ({ path }: Host) => lab.kube.patch(path, { spec: { unschedulable: true } });

export const isStanding = async ({ claim }: Host) =>
  (await lab.kube.get(claim)).metadata.deletionTimestamp === undefined;

/** Its claim, its Node and its machine. */
export async function waitUntilGone({ name, claim, pool, instance }: Host) {
  const hasClaim = async () =>
    (await claimsOf(pool)).some(({ metadata }) => claim.endsWith(`/${metadata.name}`));
  const isGone = async () =>
    instance.state === 'terminated' && !lab.fleet.nodes.has(name) && !(await hasClaim());
  await waitFor(`${name} to go`, isGone, PATIENCE);
}

/** Resolves once Karpenter has consolidated a node that came and fell empty after this call. */
export async function outlastAnEmptyNode() {
  const witness = await newHost();
  await lab.kube.delete(witness.pod);
  await waitUntilGone(witness);
}

const ownedBy = (apiVersion: string, kind: string, { metadata: { name, uid } }: KubeObject) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});

/** The metadata of a pod that has such an owner, which is not its controller. */
export const OWNERS = {
  Node: async () => ownedBy('v1', 'Node', lab.fleet.nodes.get('system-1')!),
  async DaemonSet() {
    const labels = { app: 'nowhere' };
    const template = { metadata: { labels }, spec: onNodePool('nowhere', '0') };
    const daemonSet = await lab.kube.create('/apis/apps/v1/namespaces/default/daemonsets', {
      metadata: { generateName: 'nowhere-' },
      spec: { selector: { matchLabels: labels }, template },
    });
    return ownedBy('apps/v1', 'DaemonSet', daemonSet);
  },
};

/** A report that asks for nothing, as the owner of a placeholder. */
export async function newReport(name: string) {
  const report = await lab.kube.create(REPORTS, {
    apiVersion: 'node-remediator.dev/v1alpha1',
    kind: 'NodeIssueReport',
    metadata: { name },
    spec: { nodeName: name, nodeUID: name, alerts: [] },
  });
  return referenceTo(report as never);
}
