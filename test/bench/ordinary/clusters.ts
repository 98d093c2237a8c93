import { oopsThrice } from '../../e2e/support.js';
import type { Lab } from '../../lab/index.js';
import type { PoolOptions } from '../../lab/machines/fleet.js';
import { KERNEL } from '../../lab/machines/kernel-lines.js';
import type { Machine } from '../../lab/machines/machine.js';
import type { Cleanup } from '../../lab/process.js';
import { startStorageOperator } from '../../lab/storage-operator.js';
import { awaitNode, type Workload } from '../../lab/workloads.js';

/** Every duration is divided by this, the machines' and the pods' too. */
export const SPEED = 10;
export const MACHINE_TIMES = { bootTime: 80_000 / SPEED, joinTime: 120_000 / SPEED };
export const POD_START_SECONDS = 30 / SPEED;

export interface Fault {
  cause(machine: Machine): Promise<unknown>;
  /** What its rule asks for first. */
  step: 'reboot' | 'replace';
}

const DEAD_DISK: Fault = {
  cause: (machine) => machine.writeKernelLine(KERNEL.xfsShutdown),
  step: 'reboot',
};
const BAD_KERNEL: Fault = { cause: oopsThrice, step: 'replace' };
const DEATH: Fault = { cause: (machine) => machine.die({ impaired: true }), step: 'replace' };

export interface Cluster {
  /** Its pools are named after it. */
  name: string;
  title: string;
  /** Absent: a NodePool of Karpenter's. */
  group?: PoolOptions;
  /** Each has one replica, and a node has 4 CPUs. The first one's node gets the fault. */
  workloads: (Pick<Workload, 'kind' | 'minAvailable' | 'labels'> & { cpu: string })[];
  fault: Fault;
  prepare?(lab: Lab, pool: string, cleanup: Cleanup): Promise<unknown>;
  /** Its pods can go nowhere until the node or its successor is there. */
  lacksRoom?: true;
  /** What the defaults need a person for. */
  needs?: 'approval' | 'failure';
}

/** Cluster Autoscaler cannot grow it. */
const fixed = (size: number) => ({ size, maxSize: size });

export const WITH_MONITORING: Cluster[] = [
  {
    name: 'packed',
    title: 'A packed Karpenter node',
    workloads: [{ cpu: '3' }],
    fault: DEAD_DISK,
  },
  {
    name: 'scaled',
    title: 'The same under Cluster Autoscaler',
    group: { size: 1 },
    workloads: [{ cpu: '3' }],
    fault: DEAD_DISK,
  },
  {
    name: 'fixed',
    title: 'Three fixed nodes at 62%',
    group: fixed(3),
    workloads: Array(3).fill({ cpu: '2480m' }),
    fault: DEAD_DISK,
    lacksRoom: true,
  },
  {
    name: 'taken',
    title: 'A pending pod takes the room',
    workloads: [{ cpu: '3' }],
    fault: BAD_KERNEL,
    prepare: ({ kube }, pool) => awaitNode(kube, `${pool}-2`, '3'),
  },
  {
    name: 'storage',
    title: 'A storage operator',
    group: fixed(2),
    workloads: [{ cpu: '1', kind: 'StatefulSet' }],
    fault: DEAD_DISK,
    prepare: async (lab, pool, cleanup) =>
      cleanup.add(await startStorageOperator(lab, [`${pool}-1`, `${pool}-2`])),
  },
  {
    name: 'budget',
    title: 'One replica under `minAvailable: 1`',
    group: fixed(3),
    workloads: [{ cpu: '1', minAvailable: 1 }],
    fault: DEAD_DISK,
    needs: 'failure',
  },
  {
    name: 'reserved',
    title: 'A full capacity reservation',
    group: { ...fixed(2), reserved: 2 },
    workloads: Array(2).fill({ cpu: '3' }),
    fault: BAD_KERNEL,
    lacksRoom: true,
    needs: 'approval',
  },
  {
    name: 'hook',
    title: 'A termination hook',
    group: { ...fixed(2), hook: { name: 'flush-logs', takes: 60_000 / SPEED } },
    workloads: [{ cpu: '1' }],
    fault: BAD_KERNEL,
  },
];

export const WITHOUT_MONITORING: Cluster = {
  name: 'blind',
  title: "Prometheus's node dies",
  // The arms share a lab, and their three dead nodes must not make up a whole zone.
  group: { ...fixed(2), zones: ['cn-north-1a'] },
  workloads: [
    { cpu: '1', kind: 'StatefulSet', labels: { 'app.kubernetes.io/name': 'prometheus' } },
  ],
  fault: DEATH,
};
