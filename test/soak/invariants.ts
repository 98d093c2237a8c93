import { stateOf } from '../../src/policy/state.js';
import type { Step } from '../../src/policy/steps/registry.js';
import { DO_NOT_DISRUPT } from '../karpenter/port.js';
import type { Call } from '../lab/cloud/wire.js';
import { REPORTS } from '../lab/control-plane.js';
import type { Lab } from '../lab/index.js';
import { NODE_CLAIMS } from '../lab/karpenter/objects.js';
import type { KubeObject } from '../lab/kube.js';
import type { Machine } from '../lab/machines/machine.js';
import { waitFor } from '../lab/wait.js';
import { MOVES } from '../sim/invariants/moves.js';
import { hasTrueCondition, LOAD_BALANCER_LABEL } from './faults.js';
import type { SoakRecord } from './record.js';
import { watchRoom } from './room.js';
import { isBystander, LIMITS, NODE_POOL, POOLS } from './setup.js';
import { marksOn, stepOf } from './traces.js';

// These judge what the API server and AWS saw against the faults that the soak caused.

const read = (lab: Lab, path: string) => waitFor(path, () => lab.kube.list(path));

/** The hook holds AWS's answer back, so the receiver has not moved on when the cluster is read. */
async function checkCall(lab: Lab, record: SoakRecord, call: Call, machine: Machine, step: Step) {
  const what = `${machine.name}: ${call.operation} for ${step}`;
  const episode = record.episodes.findLast(
    (each) => each.machine === machine && each.at <= call.at,
  );
  record.require(
    !isBystander(machine.instance.group),
    'scope',
    `${what}, on a node that is not opted in`,
  );
  record.require(episode?.steps.includes(step), 'scope', `${what}, which no fault asks for`);
  if (call.status !== 200 || !episode) return;

  const alike = lab.cloud
    .callsTo(call.operation, machine.instance.id)
    .filter((each) => each.status === 200 && each.at >= episode.at && stepOf(each) === step);
  // A machine can be terminated only once, however often that is asked.
  record.require(
    alike.length === 1 || call.operation === 'TerminateInstances',
    'once',
    `${what}, again`,
  );

  const [pods, reports] = await Promise.all([
    read(lab, `/api/v1/pods?fieldSelector=spec.nodeName=${machine.name}`),
    read(lab, REPORTS),
  ]);
  const { status } = reports.find(({ spec }) => spec.nodeName === machine.name) ?? {};
  record.require(status?.repair?.slot, 'limits', `${what}, without a slot`);
  if (step === 'reboot' && machine.instance.group === NODE_POOL) {
    const [node] = await read(lab, `/api/v1/nodes?fieldSelector=metadata.name=${machine.name}`);
    record.require(
      !node || marksOn(node).includes(DO_NOT_DISRUPT),
      'ownership',
      `${what}, without a shield`,
    );
  }
  if (!episode.unreachable && /^(Reboot|Terminate)/.test(call.operation))
    requireDrained(record, pods, what);
}

function requireDrained(record: SoakRecord, pods: KubeObject[], what: string) {
  const left = pods.filter(({ metadata }) => metadata.ownerReferences[0].kind !== 'DaemonSet');
  record.require(left.length === 0, 'budgets', `${what}, with ${left.map(describePod)} on it`);
}

function describePod({ metadata, status }: KubeObject) {
  const state = metadata.deletionTimestamp ? 'Terminating' : status.phase;
  return `${metadata.name} (${state}, created ${metadata.creationTimestamp})`;
}

/** For a claim that Karpenter did not delete by itself. */
async function checkDeletedClaim(lab: Lab, record: SoakRecord, { status }: KubeObject) {
  const machine = [...lab.fleet.machines.values()].find(
    ({ providerId }) => providerId === status?.providerID,
  );
  if (!machine || lab.karpenter!.removals.has(machine.instance.id)) return;
  const what = `${machine.name}: its NodeClaim is deleted`;
  const episode = record.episodes.findLast((each) => each.machine === machine);
  record.did('NodeClaim deleted by the receiver', machine.name);
  record.require(episode?.steps.includes('replace'), 'scope', `${what}, which no fault asks for`);
  const pods = await read(lab, `/api/v1/pods?fieldSelector=spec.nodeName=${machine.name}`);
  if (!episode?.unreachable) requireDrained(record, pods, what);
}

function checkMove(record: SoakRecord, { spec, status }: KubeObject, before?: KubeObject) {
  // A watch that was cut has missed the writes in between.
  if (!before || status?.revision !== before.revision + 1) return;
  const [from, to] = [stateOf(before as never), stateOf(status)];
  record.require(
    from === to || MOVES[from].includes(to),
    'moves',
    `${spec.nodeName} goes from ${from} to ${to}`,
  );
}

/** A machine gets its next fault only after its repair has left `status.repair`. */
function checkVerdict({ fleet }: Lab, record: SoakRecord, { spec, status }: KubeObject) {
  if (status?.repair?.ending?.outcome !== 'Repaired') return;
  const machine = fleet.machine(spec.nodeName);
  const { step, calls } = status.repair.steps.at(-1);
  const isCured =
    step === 'replace'
      ? machine.instance.state === 'terminated'
      : !hasTrueCondition(machine) &&
        (step !== 'reboot' || machine.bootId !== calls.RebootInstances.subject);
  record.require(isCured, 'truth', `${machine.name} is called Repaired by ${step}, and is not`);
}

function checkSlots(record: SoakRecord, reports: KubeObject[]) {
  const holders = (slot: string) =>
    reports.filter(({ status }) => status?.repair?.slot === slot).map(({ spec }) => spec);
  const within = (specs: KubeObject[], limit: number) =>
    record.require(
      specs.length <= limit,
      'limits',
      `${specs.map(({ nodeName }) => nodeName)} hold slots at once`,
    );
  within(holders('Unreachable'), LIMITS.maxConcurrentUnreachable);
  within(holders('Ordinary'), LIMITS.maxConcurrent);
  for (const pool of [...Object.keys(POOLS), NODE_POOL]) {
    within(
      holders('Ordinary').filter((spec) => spec.pool === pool),
      LIMITS.maxConcurrentPerPool,
    );
  }
}

function checkNode(lab: Lab, record: SoakRecord, node: KubeObject, deleted: boolean) {
  const { name, resourceVersion, labels } = node.metadata;
  const machine = lab.fleet.machine(name);
  const marks = marksOn(node);
  record.require(
    !isBystander(machine.instance.group) || marks.length === 0,
    'scope',
    `${name} bears ${marks}`,
  );
  const wasSick = record.episodes.some((each) => each.machine === machine);
  const isClaimed = labels[LOAD_BALANCER_LABEL] === 'by-hand';
  record.require(
    wasSick || isClaimed || !node.spec.unschedulable,
    'scope',
    `${name} is cordoned, and was never sick`,
  );

  const isFenced = node.spec.taints?.some(({ key }) => key === 'node.kubernetes.io/out-of-service');
  const { offAt, state } = machine.instance;
  record.require(
    offAt || !(isFenced || deleted),
    'release',
    `${name} is fenced or deleted while it is ${state}`,
  );

  if (Number(resourceVersion) < (record.claims.get(name) ?? Infinity)) return;
  record.require(
    node.spec.unschedulable && isClaimed,
    'ownership',
    `${name} has lost a person's cordon or label`,
  );
}

/** Checks from now on what must always hold. What must hold in the end is in leftovers.ts. */
export async function watchInvariants(lab: Lab, record: SoakRecord) {
  lab.cloud.afterCall(async (call) => {
    const step = stepOf(call);
    const machine = [...lab.fleet.machines.values()].find(({ instance }) =>
      call.instanceIds.includes(instance.id),
    );
    if (step && machine) await checkCall(lab, record, call, machine, step);
  });
  await lab.kube.watch('/api/v1/nodes', (node, deleted) => checkNode(lab, record, node, deleted));
  const deleted = new Set<string>();
  await lab.kube.watch(NODE_CLAIMS, (claim) => {
    if (!claim.metadata.deletionTimestamp || deleted.has(claim.metadata.uid)) return;
    deleted.add(claim.metadata.uid);
    void checkDeletedClaim(lab, record, claim);
  });
  watchRoom(lab, record);
  const statuses = new Map<string, KubeObject>();
  const reports = await lab.kube.watch(REPORTS, (report) => {
    checkMove(record, report, statuses.get(report.metadata.uid));
    statuses.set(report.metadata.uid, report.status);
    checkVerdict(lab, record, report);
    // Deferred, because a list after a restart arrives in no order, and is consistent only as a whole.
    queueMicrotask(() => checkSlots(record, [...reports.objects.values()]));
  });
}
