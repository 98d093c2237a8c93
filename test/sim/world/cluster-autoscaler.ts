import { matches } from '../../../src/support/selector.js';
import type { World } from '../world.js';
import { millis } from './clock.js';
import { POOL, type Machine } from './machine.js';
import { ZONE, type StoredPod } from './workloads.js';

const SCALE_DOWN_DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';

/** Grows one group for pods that fit nowhere, and shrinks it by nodes that stay empty. */
export function runClusterAutoscaler(world: World, pool: string, on: string, unneededFor = '10m') {
  const { aws, clock, timeline, workloads } = world;
  const emptySince = new Map<Machine, number>();
  workloads.add({ name: 'cluster-autoscaler', namespace: 'kube-system', on: [on] });

  const zoneOf = ({ nodeTerms, claims: [claim] }: StoredPod) =>
    workloads.volumes.get(claim) ?? nodeTerms?.flat().find(({ key }) => key === ZONE)?.values[0];

  /** Whether a new node of the group would do. */
  function suits(pod: StoredPod) {
    const [{ nodeTerms, claims }, zone] = [pod, zoneOf(pod)];
    const terms = nodeTerms?.map((term) => term.filter(({ key }) => key !== ZONE));
    return (
      !workloads.hostOf(claims[0]) &&
      (!zone || zone === (aws.group(pool).successorZone ?? zone)) &&
      (terms?.some((term) => matches(term, { [POOL]: pool })) ?? true)
    );
  }

  function scaleUp() {
    const members = aws.members(pool);
    const size = members.find(({ node }) => node)?.node.allocatable.cpu;
    const demand = workloads.on('').filter((pod) => pod.requests.cpu <= size && suits(pod));
    // It counts on the nodes that are on their way, for a quarter of an hour.
    const coming = members.filter(
      ({ readyAt, launchedAt, node }) =>
        !readyAt && node?.ready !== 'True' && launchedAt > world.now - millis('15m'),
    );
    const lacks =
      demand.reduce((sum, { requests }) => sum + requests.cpu, 0) > coming.length * size;
    if (!lacks || members.length >= aws.group(pool).maxSize) return;
    timeline.note('autoscaler', `grows ${pool} for ${demand.map(({ name }) => name)}`);
    aws.launch(pool, zoneOf(demand[0]));
  }

  function scaleDown(machine: Machine) {
    const isEmpty = machine.pods.every(({ workload }) => workload.kind === 'DaemonSet');
    const isKept = machine.node?.annotations[SCALE_DOWN_DISABLED] === 'true';
    if (!isEmpty || isKept || machine.node?.ready !== 'True')
      return void emptySince.delete(machine);
    if (!emptySince.has(machine)) emptySince.set(machine, world.now);
    if (world.now < emptySince.get(machine) + millis(unneededFor)) return;
    timeline.note('autoscaler', `removes ${machine.name}`);
    machine.taint('ToBeDeletedByClusterAutoscaler');
    machine.group = undefined;
    machine.terminate();
  }

  function scan() {
    if (workloads.of('cluster-autoscaler').some(({ ready }) => ready)) {
      scaleUp();
      aws.members(pool).forEach(scaleDown);
    }
    clock.after('10s', scan);
  }
  scan();
}
