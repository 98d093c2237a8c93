import { storedReport } from '../../../src/reports/schema.js';
import { watchInvariants } from '../../sim/invariants/index.js';
import { World } from '../../sim/world.js';
import { millis } from '../../sim/world/clock.js';
import { markOf, NODE, type Write } from './recording.js';
import type { Story } from './story.js';

/** A delivery this close to the old version's end may not have been answered, so it comes again. */
const UNANSWERED = millis('1s');

/**
 * Plays the story with no receiver running, and does what the old version did, each at its time.
 * So machines, pods, AWS and the invariants all have the past that the reports speak of.
 */
export async function replay(story: Story, writes: Write[]) {
  const world = new World(story.world);
  const invariants = watchInvariants(world);
  // They remember what the old version did, and judge only today's.
  invariants.witness.heeds = () => false;
  const calls = countCalls(world);
  const end = writes.at(-1).at;
  const { deliveries } = world.alertmanager;
  world.alertmanager.deliveries = (alerts) => {
    const answered = world.now < end - UNANSWERED;
    for (const listener of world.onWebhook) listener(alerts, answered);
    return answered ? [] : [0];
  };

  await world.run('1m');
  const node = world.machine(NODE);
  story.begin(world, node);
  for (const write of writes) {
    if (write.at > world.now) await world.run(write.at - world.now);
    redo(world, write);
  }
  world.alertmanager.deliveries = deliveries;
  invariants.witness.heeds = () => true;
  return { world, node, invariants, calls };
}

/** Counts what reaches AWS, not what takes effect: it ignores a second termination, for one. */
function countCalls({ aws, timeline }: World) {
  const calls: string[] = [];
  timeline.onAction.push(({ kind }) => kind === 'deleteClaim' && calls.push(kind));
  for (const name of ['sendCommand', 'reboot', 'detach', 'terminate']) {
    const call = aws[name].bind(aws);
    aws[name] = (target, ...more) => {
      calls.push(target.action ?? name);
      return call(target, ...more);
    };
  }
  return calls;
}

function redo(world: World, write: Write) {
  const { aws, karpenter, nodes, reports, timeline, workloads } = world;
  const { kind, detail, value, immediately } = write;
  if (kind === 'notice') return aws.publish({ id: value, subject: value, body: value });

  const machine = world.machine(write.node);
  const { name, instanceId, pool, report } = machine;
  const changeNode = (change) => {
    timeline.act(kind, machine, detail, { value });
    nodes.patch(name, change);
  };
  switch (kind) {
    case 'spec':
      for (const alert of value.alerts) world.instanceRule.recall(alert);
      if (report) return reports.replaceSpec({ ...report, spec: value });
      return reports.create({ metadata: { name: write.report }, spec: value });
    case 'status':
      return reports.replaceStatus(storedReport.parse({ ...report, status: value }));
    case 'command':
      return aws.sendCommand({ instanceId, action: detail, ...value });
    case 'reboot':
      return aws.reboot(instanceId);
    case 'terminate':
      // Under 0.1.0 even a hung machine went off promptly, and what follows counts on that.
      return aws.terminate(instanceId, value ?? true);
    case 'deleteClaim':
      timeline.act(kind, machine);
      return karpenter.deleteClaim(machine.claim, 'receiver');
    case 'reserve': {
      // Karpenter answered the recorded one, which today's stand-in does only if no Node owns it.
      const { name, uid } = report.metadata;
      const owner = { apiVersion: 'node-remediator.dev/v1alpha1', kind: 'NodeIssueReport' };
      return karpenter.placeholders.create({
        ...value,
        name: `placeholder-${name}`,
        owner: { ...owner, name, uid },
      });
    }
    case 'unreserve':
      return karpenter.placeholders
        .of(report.metadata.name)
        .forEach((pod) => karpenter.placeholders.delete(pod));
    case 'finalizers': {
      const theirs = machine.node.finalizers.filter((each) => !each.startsWith('node-remediator.'));
      return nodes.patch(name, { finalizers: [...theirs, ...value] });
    }
    case 'untag':
      return aws.tag(instanceId, undefined);
    case 'tag':
    case 'detach':
      return aws[kind](instanceId, pool);
    case 'evict': {
      const pod = machine.pods.find((each) => each.name === detail);
      return workloads.evict(pod, immediately);
    }
    case 'taint': {
      const taint = { key: detail, value: value ?? 'nodeshutdown', effect: 'NoExecute' };
      return changeNode({ taints: [...machine.node.taints, taint] });
    }
    case 'untaint':
      return changeNode({ taints: machine.node.taints.filter(({ key }) => key !== detail) });
    case 'deleteNode':
      timeline.act(kind, machine);
      return nodes.delete(name);
    default:
      if (!markOf(write)) throw new Error(`cannot replay ${kind}`);
      return changeNode(markOf(write));
  }
}
