import { MINUTE, SECOND } from '../../../src/support/duration.js';
import { describeError } from '../../../src/support/errors.js';
import { NODE_CLAIMS } from '../../lab/karpenter/objects.js';
import { ignore } from '../../lab/kube.js';
import type { Machine } from '../../lab/machines/machine.js';
import { waitFor } from '../../lab/wait.js';
import { SPEED } from './clusters.js';
import type { Scene } from './scene.js';

/** As long as our own drain may take. */
const DRAIN_TIMEOUT = (30 * MINUTE) / SPEED;
const PATIENCE = { timeout: 5 * MINUTE, interval: 250 };

export interface Result {
  /** `failed alone`: the node's neighbour was repaired afterwards. */
  end: 'finished' | 'failed alone' | 'not finished';
  approvals: number;
  /** Milliseconds in which a workload had no Ready pod, for the one that fared worst. */
  gap: number;
  /** Milliseconds from the node's new boot to its uncordon. */
  verification: number;
}

const hasNewBoot = ({ lab, machine, bootId }: Scene) =>
  lab.fleet.nodes.get(machine.name)?.status.nodeInfo.bootID !== bootId;

/** Judged by the machines and the pods, whatever a report says. */
function isCured(scene: Scene) {
  const { lab, cluster, machine, pool, workloads } = scene;
  const { state, hook } = machine.instance;
  const node = lab.fleet.nodes.get(machine.name);
  const isBack = cluster.fault.step === 'reboot' && node && hasNewBoot(scene);
  const { size = 0 } = cluster.group ?? {};
  const ready = [...lab.fleet.machines.values()].filter(
    ({ name, instance }) => instance.group === pool && !instance.offAt && lab.fleet.isReady(name),
  );
  return (
    (state === 'terminated' || (isBack && !node.spec.unschedulable)) &&
    (!cluster.group?.hook || hook === 'done') &&
    ready.length >= size &&
    workloads.every(({ isWhole }) => isWhole())
  );
}

/** Follows the receiver's repair to its last phase, and approves whatever it asks for. */
async function followRepair({ lab }: Scene, { name }: Machine, approved: Set<unknown>) {
  async function phase() {
    const { phase, awaitingApproval } = lab.report(name)?.status ?? {};
    if (awaitingApproval && !approved.has(awaitingApproval)) {
      approved.add(awaitingApproval);
      await lab.run('approve', name);
    }
    return (phase === 'Repaired' || phase === 'Failed') && phase;
  }
  const explain = () => lab.report(name)?.status?.message;
  return waitFor(`the repair of ${name}`, phase, { ...PATIENCE, explain });
}

async function byReceiver(scene: Scene, approved: Set<unknown>): Promise<Result['end']> {
  const { lab, cluster, machine, pool } = scene;
  if ((await followRepair(scene, machine, approved)) === 'Repaired') return 'finished';
  console.error(`  ${pool}: ${lab.report(machine.name)?.status?.message}`);
  const neighbour = [...lab.fleet.machines.values()].find(
    (each) => each !== machine && each.instance.group === pool && each.state === 'up',
  );
  if (!neighbour) return 'not finished';
  await cluster.fault.cause(neighbour);
  const phase = await followRepair(scene, neighbour, approved);
  return phase === 'Repaired' ? 'failed alone' : 'not finished';
}

/** A person who starts at the moment of the fault, and loses no time. */
async function byHand(scene: Scene): Promise<Result['end']> {
  const { lab, cluster, machine } = scene;
  const { cloud, kube, controlPlane } = lab;
  const [path, { id }] = [`/api/v1/nodes/${machine.name}`, machine.instance];
  const [claim] = (await kube.get(path)).metadata.ownerReferences ?? [];
  const timeout = `--timeout=${DRAIN_TIMEOUT / SECOND}s`;
  await controlPlane.kubectl(['drain', machine.name, '--ignore-daemonsets', timeout]);
  if (cluster.fault.step === 'reboot') {
    await cloud.call('ec2', 'RebootInstances', { 'InstanceId.1': id });
    await waitFor(`${machine.name} to boot`, () => hasNewBoot(scene), { interval: 20 });
    // Karpenter may have removed the empty node.
    await kube.patch(path, { spec: { unschedulable: null } }).catch(ignore(404));
  } else if (claim) await kube.delete(`${NODE_CLAIMS}/${claim.name}`).catch(ignore(404));
  else {
    const fields = { InstanceId: id, ShouldDecrementDesiredCapacity: false };
    await cloud.call('autoscaling', 'TerminateInstanceInAutoScalingGroup', fields);
  }
  return 'finished';
}

export async function play(scene: Scene): Promise<Result> {
  const { lab, cluster, arm, pool, machine, workloads } = scene;
  const approved = new Set();
  await cluster.fault.cause(machine);
  let end: Result['end'] = 'not finished';
  try {
    const claimed = await (arm === 'kubectl' ? byHand(scene) : byReceiver(scene, approved));
    if (claimed === 'finished') await waitFor(`${pool} to be whole`, () => isCured(scene));
    end = claimed;
  } catch (error) {
    console.error(`  ${pool}: ${describeError(error).trim().split('\n').at(-1)}`);
  }
  const [boot] = lab.journal.of(machine.name, `boot ID ${machine.bootId}`);
  const uncordon = lab.journal.of(machine.name, 'schedulable').at(-1)!;
  const isRebooted = boot && machine.bootId !== scene.bootId;
  const result = {
    end,
    approvals: approved.size,
    gap: Math.max(...workloads.map(({ gap }) => gap())),
    verification: isRebooted ? Math.max(0, uncordon.at - boot.at) : 0,
  };
  console.error(`  ${pool}: ${JSON.stringify(result)}`);
  return result;
}
