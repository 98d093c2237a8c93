import { label, workloadOf } from '../../cluster/workload.js';
import { mustLeave, podName } from '../../policy/preview/pods.js';
import { fits, occupy } from '../../policy/preview/scheduling.js';
import { groupBy } from '../../support/collections.js';
import { UserError } from '../../support/errors.js';
import { listSome, plural } from '../../support/text.js';
import { namedNodes } from '../audit/check.js';
import { isOwnLinuxHost, isWindows, poolNameOf } from '../audit/machines.js';
import type { AuditNode, AuditPod } from '../audit/model.js';
import { hugePagesOn, less, machineOf, reportsCapacity, withheldBy } from './allocatable.js';
import type { Settings } from './formulas.js';
import { describeMachine, type Plan } from './plan.js';
import { GIB, type Amounts } from './quantities.js';
import { settingsFor, type Wishes } from './settings.js';

export interface LiveCluster {
  nodes: AuditNode[];
  /** Absent if they could not be listed. */
  pods: AuditPod[] | undefined;
  poolLabels: string[];
}

export interface PoolPlans {
  plans: Plan[];
  /** The nodes that were left out, and why. */
  notes: string[];
  /** The pools for which no settings could be made. */
  errors: string[];
}

type PodsByNode = Map<string, AuditPod[]>;

/** One plan for each pool, or for each size of machine in a pool that mixes them. */
export function planPools({ nodes, pods, poolLabels }: LiveCluster, wishes: Wishes): PoolPlans {
  const result: PoolPlans = { plans: [], notes: leftOut(nodes), errors: [] };
  const podsByNode = pods && groupBy(pods, (pod) => pod.nodeName);
  const usable = nodes.filter((node) => !whyLeftOut(node));
  for (const [pool, members] of groupBy(usable, (node) => poolNameOf(node, poolLabels))) {
    const sizes = groupBy(members, sizeOf);
    if (sizes.size > 1) {
      result.notes.push(
        `Pool ${pool} mixes ${sizes.size} sizes of machine. A launch template holds one configuration: split the pool, or use the largest size's.`,
      );
    }
    for (const [size, alike] of sizes) {
      const name = sizes.size > 1 ? `${pool}-${size}` : pool;
      try {
        result.plans.push(planPool(name, alike, podsByNode, wishes));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        result.errors.push(`pool ${name}: ${error.message}`);
      }
    }
  }
  return result;
}

function whyLeftOut(node: AuditNode): string | undefined {
  if (isWindows(node)) return 'these values are for Linux, not Windows';
  if (!isOwnLinuxHost(node)) return 'AWS configures the kubelet on Fargate and in Auto Mode';
  return reportsCapacity(node) ? undefined : 'no capacity is reported yet';
}

function leftOut(nodes: AuditNode[]): string[] {
  return [...groupBy(nodes, whyLeftOut)].flatMap(([why, members]) =>
    why ? `Left out, since ${why} (${namedNodes(members.map(({ name }) => name))}).` : [],
  );
}

/** Machines of one type report slightly different memory. */
function sizeOf(node: AuditNode): string {
  const { cpu, memory, maxPods } = machineOf(node);
  return `${Math.round(cpu / 1000)}cpu-${Math.round(memory / GIB)}gi-${maxPods}pods`;
}

function planPool(
  name: string,
  nodes: [AuditNode, ...AuditNode[]],
  podsByNode: PodsByNode | undefined,
  wishes: Wishes,
): Plan {
  const largest = nodes.reduce((a, b) => (machineOf(b).memory > machineOf(a).memory ? b : a));
  const machine = machineOf(largest);
  const settings = settingsFor(machine, wishes);
  const { cpu = 0, memory = 0 } = largest.allocatable;
  const notes = podsByNode
    ? describeMisfits(nodes.flatMap((node) => misfits(node, podsByNode, settings)))
    : ['Not checked whether the pods would still fit: they could not be listed.'];
  if (largest.osImage.includes('Bottlerocket')) {
    notes.push('Bottlerocket reads none of these formats: put the values in settings.kubernetes.');
  }
  return {
    name,
    managed: 'eks.amazonaws.com/nodegroup' in largest.labels,
    heading: `Pool ${name}: ${plural(nodes.length, 'node')} with ${describeMachine(machine, wishes)}`,
    settings,
    before: { cpu, memory },
    after: allocatableAfter(largest, settings),
    notes,
  };
}

function allocatableAfter(node: AuditNode, settings: Settings): Amounts {
  const machine = machineOf(node);
  const { cpu, memory } = less(machine, withheldBy(settings, machine));
  return { cpu, memory: memory - hugePagesOn(node) };
}

/** Refills the node: first the pods that belong to it, then by priority, then by age. */
function misfits(node: AuditNode, podsByNode: PodsByNode, settings: Settings): AuditPod[] {
  const pods = settings.maxPods ?? machineOf(node).maxPods;
  const room = { ...allocatableAfter(node, settings), pods };
  const queue = (podsByNode.get(node.name) ?? [])
    .filter((pod) => !pod.finished && pod.deleteBy === undefined)
    .sort(
      (a, b) =>
        Number(mustLeave(a)) - Number(mustLeave(b)) ||
        b.traits.priority - a.traits.priority ||
        a.createdAt - b.createdAt,
    );
  const displaced: AuditPod[] = [];
  for (const pod of queue) {
    const { cpu = 0, memory = 0 } = pod.requests;
    const needs = { requests: { cpu, memory } };
    if (fits(needs, room)) occupy(room, needs);
    else displaced.push(pod);
  }
  return displaced;
}

function describeMisfits(pods: AuditPod[]): string[] {
  if (pods.length === 0) return ['Every pod would still fit on its node.'];
  return [
    `${plural(pods.length, 'pod')} would no longer fit:`,
    ...[...groupBy(pods, (pod) => label(workloadOf(pod)))].map(
      ([owner, members]) => `- ${owner}: ${listSome(members.map(podName).sort())}`,
    ),
  ];
}
