import { describe, expect, it } from 'vitest';
import { runClusterAutoscaler } from '../sim/world/cluster-autoscaler.js';
import { expectNothingOfOurs, karpenterStory, pendingPods } from './karpenter-story.js';
import {
  ending,
  expectRefusal,
  expectRepaired,
  millis,
  oom,
  steps,
  story,
  subjects,
  told,
} from './story.js';

const deadlock = (node) => node.fault('KernelDeadlock', 'reboot,replace');
const onlyIn = (zone) => [
  [{ key: 'topology.kubernetes.io/zone', operator: 'In' as const, values: [zone] }],
];
const BIG = { requests: { cpu: 2400 } };
const DNS = {
  name: 'coredns',
  namespace: 'kube-system',
  pod: { labels: { 'k8s-app': 'kube-dns' } },
};

/** Three nodes at 62% of their CPU, so that no pod of `worker` fits beside another. */
async function fullGroup(options = {}, worker = {}) {
  const scene = await story(options);
  const on = ['web-1', 'web-2', 'web-3'];
  scene.world.workloads.add({ name: 'worker', on, pod: BIG, ...worker });
  return scene;
}

async function underAutoscaler() {
  const scene = await fullGroup();
  runClusterAutoscaler(scene.world, 'web', 'web-3', '30s');
  return scene;
}

describe.each([
  ['Karpenter', 'flex-4', () => karpenterStory({ full: true })],
  ['Cluster Autoscaler', 'web-4', underAutoscaler],
])('a packed node under %s', (_, launched, start) => {
  it('is rebooted once a new node has room for its pods', async () => {
    const { world, node } = await start();

    deadlock(node);

    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'reserve', 'evict', 'reboot', 'uncordon']);
    expect(node.timeOf('evict')).toBeGreaterThan(world.machine(launched).readyAt);
    expect([pendingPods(world), told(world, /Approval|Overdue/)]).toEqual([[], []]);
    expectNothingOfOurs(world);
  });

  it('asks again when another pod takes the room, and evicts nothing before', async () => {
    const { world, node } = await start();
    let thief;
    world.timeline.onAction.push(({ kind }) => {
      if (kind === 'unreserve') thief ??= world.workloads.submit({ name: 'batch', pod: BIG });
    });

    deadlock(node);

    await expectRepaired(world, node);
    expect(thief.nodeName).toBe(launched);
    expect(node.story).toEqual(['cordon', 'reserve', 'reserve', 'evict', 'reboot', 'uncordon']);
    expect(pendingPods(world)).toEqual([]);
  });

  it('lets the scheduler place a pod that was pending first, before it counts on the room', async () => {
    const { world, node } = await start();
    let thief;
    world.timeline.onAction.push(({ kind }) => {
      if (kind === 'unreserve')
        thief ??= world.workloads.submit({ name: 'batch', pod: BIG, bindsIn: '8s' });
    });

    deadlock(node);

    await expectRepaired(world, node);
    expect(thief.nodeName).toBe(launched);
    expect(node.story).toEqual(['cordon', 'reserve', 'reserve', 'evict', 'reboot', 'uncordon']);
  });

  it('sees a pending pod that is placed while the room is being shielded', async () => {
    const { world, node } = await start();
    let thief;
    world.timeline.onAction.push(({ kind }) => {
      if (kind !== 'unreserve' || thief) return;
      thief = world.workloads.submit({ name: 'batch', pod: BIG, bindsIn: '4s' });
      world.on('describeInstance', { slow: '5s' });
    });

    deadlock(node);

    await expectRepaired(world, node);
    expect(thief.nodeName).toBe(launched);
  });

  it('asks again when a pod pushes the placeholder out, and has yet to be bound', async () => {
    const { world, node } = await start();
    let thief;
    world.karpenter.placeholders.preemptNext(
      () => (thief = world.workloads.submit({ name: 'batch', pod: BIG, bindsIn: '8s' })),
    );

    deadlock(node);

    await expectRepaired(world, node);
    expect(thief.nodeName).toBe(launched);
    expect(node.story).toEqual(['cordon', 'reserve', 'reserve', 'evict', 'reboot', 'uncordon']);
  });

  it('stops asking after four nodes have been taken', async () => {
    const { world, node } = await start();
    world.timeline.onAction.push(({ kind }) => {
      if (kind === 'unreserve') world.workloads.submit({ name: 'batch', pod: BIG });
    });

    deadlock(node);

    await expectRepaired(world, node);
    expect(node.story.filter((word) => word === 'reserve')).toHaveLength(4);
  });

  it('keeps no other node shielded while a drain holds', async () => {
    const { world, node } = await start();

    node.fault('SlowDisk', 'drain');
    await world.until(() => node.reason === 'Cordoned');

    expect(world.machine(launched).node.annotations).toEqual({});
  });

  it('goes on without room if its placeholders are refused', async () => {
    const { world, node } = await start();
    world.on('createPlaceholder', 'denied', Infinity);

    deadlock(node);

    await world.until(() => /a placeholder is refused/.test(node.status?.message));
    await expectRepaired(world, node);
  });

  it('gets a placeholder for each pod that fits nowhere', async () => {
    const { world, node, second, third } = await start();
    const pod = { requests: { cpu: 700 } };
    world.workloads.add({
      name: 'api',
      on: [node, node, second, second, third].map(({ name }) => name),
      pod,
    });
    world.workloads.add({ name: 'filler', on: [third.name], pod: { requests: { cpu: 400 } } });

    deadlock(node);
    await world.until(() => node.reason === 'AwaitingRoom');

    const asked = world.karpenter.placeholders.pods.map(({ requests }) => requests.cpu);
    expect(
      asked
        .filter((cpu) => cpu > 100)
        .map((cpu) => Math.min(cpu, 2400))
        .sort(),
    ).toEqual([2400, 700, 700]);
    await expectRepaired(world, node);
  });
});

describe('a full group that nothing adds nodes to', () => {
  it('has its node rebooted at once if the budgets can spare the pods', async () => {
    const { world, node } = await fullGroup({}, { minAvailable: 2 });
    const start = world.now;

    deadlock(node);

    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
    expect(node.timeOf('evict') - start).toBeLessThan(millis('5s'));
    expect(pendingPods(world)).toEqual([]);
    expect(world.notices.map(({ attributes }) => attributes.needsAttention)).toEqual(['false']);
  });

  /** Its budget spares one pod, and the node has two. */
  async function withTightBudget(options = {}) {
    const scene = await story(options);
    const on = ['web-1', 'web-1', 'web-2', 'web-2', 'web-3', 'web-3'];
    scene.world.workloads.add({
      name: 'worker',
      on,
      pod: { requests: { cpu: 1500 } },
      minAvailable: 5,
    });
    return scene;
  }

  it('has it replaced if they cannot, and evicts nothing for the reboot', async () => {
    const { world, node } = await withTightBudget();

    deadlock(node);

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Skipped', 'replace Succeeded']);
    expect(node.story).toEqual(['cordon', 'detach', 'evict', 'terminate', 'deleteNode']);
  });

  it.each([
    ['the ladder has no replacement', oom, {}],
    ['a replacement is forbidden', deadlock, { forbid: { cluster: ['replace'] } }],
  ])('asks a person before the cordon if %s', async (_, fault, config) => {
    const { world, node } = await withTightBudget({ config });

    fault(node);

    await expectRefusal(world, node, 'NoRoom', /shop\/worker.*node-remediator approve web-1/);
    await world.run('1h');
    expect([world.touched, told(world, /Approval needed/).length]).toEqual([[], 1]);
    node.request('approve');
    // The budget still holds: the second pod cannot go while the first has nowhere to run.
    expect(await ending(world, node)).toMatchObject({
      outcome: 'Failed',
      reason: 'EvictionBlocked',
    });
    expect(node.boots).toBe(1);
  });

  it('waits a little for a budget that is closed only for now, and then reboots', async () => {
    const { world, node } = await fullGroup({}, { minAvailable: 2 });
    const other = world.workloads.of('worker')[1];
    other.ready = false;

    deadlock(node);
    await world.run('3m');
    other.ready = true;

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Succeeded']);
  });

  it('gives that budget its time also after a long wait for a node that never came', async () => {
    const { world, node } = await fullGroup({}, { minAvailable: 2 });
    world.workloads.add({ name: 'cluster-autoscaler', namespace: 'kube-system', on: ['web-3'] });
    const other = world.workloads.of('worker')[1];
    other.ready = false;

    deadlock(node);
    await world.run(world.config.replace.timeout + millis('3m'));
    other.ready = true;

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Succeeded']);
  });

  it('evicts nothing for a successor that an older pending pod is about to fill', async () => {
    const { world, node } = await fullGroup();
    const older = world.workloads.submit({ name: 'batch', pod: BIG, bindsIn: '8s' });

    node.fault('KernelOops', 'replace');

    await world.until(() => node.reason === 'NoRoom');
    expect([older.nodeName, node.story]).toEqual(['web-4', ['cordon', 'detach']]);
  });

  it('detaches nothing for a budget that can never open', async () => {
    const { world, node } = await fullGroup();
    world.workloads.add({ name: 'db', on: [node.name], minAvailable: 1 });

    deadlock(node);

    await expectRefusal(world, node, 'NoRoom', /A budget would also block the drain/);
    expect(world.touched).toEqual([]);
  });

  it('does not reboot without room if nothing would be left to verify it', async () => {
    const { world, node } = await story();
    world.workloads.add({
      name: 'prometheus',
      kind: 'StatefulSet',
      volumeDetachesIn: '5s',
      on: [node.name],
    });

    deadlock(node);

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Skipped', 'replace Succeeded']);
  });

  it('takes an approval to reboot without room for none to destroy a local volume', async () => {
    const { world, node } = await karpenterStory({ full: true, pool: { kind: 'static' } });
    const on = [node.name];
    world.workloads.add({
      name: 'prometheus',
      on,
      pod: { requests: { cpu: 1200 }, nodeTerms: onlyIn(node.zone) },
    });
    world.workloads.add({
      name: 'db',
      kind: 'StatefulSet',
      volumeDetachesIn: '5s',
      local: true,
      on,
    });
    node.fault('KernelDeadlock', 'reboot,replace', { curedBy: [] });
    await world.until(() => node.reason === 'NoRoom');

    node.request('approve');
    await world.run('1h');

    expect([node.boots, node.state, node.claim.deletedAt]).toEqual([2, 'running', undefined]);
    expect(node.phase).toBe('Waiting');
  });

  it('replaces a node that has both CoreDNS pods, one pod at a time', async () => {
    const { world, node } = await story();
    world.workloads.add({ ...DNS, on: [node.name, node.name] });
    let fewest = 2;
    world.workloads.onChange.push(() => {
      const serving = world.workloads
        .of('coredns')
        .filter(({ ready, deleteBy }) => ready && !deleteBy);
      fewest = Math.min(fewest, serving.length);
    });

    node.fault('KernelOops', 'replace');

    await expectRepaired(world, node);
    expect(fewest).toBe(1);
  });

  it('does not reboot without room if CoreDNS would keep no pod', async () => {
    const { world, node } = await fullGroup();
    const pod = { ...DNS.pod, requests: { cpu: 700 } };
    world.workloads.add({ ...DNS, pod, on: [node.name, node.name] });
    world.workloads.add({
      name: 'filler',
      on: ['web-2', 'web-3'],
      pod: { requests: { cpu: 1000 } },
    });

    deadlock(node);

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Skipped', 'replace Succeeded']);
  });
});

describe('a drain', () => {
  it("finishes beside a storage operator that keeps its pod's budget until the others have left", async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'instance-manager', on: [node.name], minAvailable: 1 });
    world.workloads.onChange.push(() => {
      if (!node.pods.some(({ workload }) => workload.name === 'app'))
        world.workloads.budgets.length = 0;
    });

    oom(node);

    await expectRepaired(world, node);
    expect(subjects(world)).toEqual(['Repaired by reboot: OOMKilling on web-1']);
  });

  it("that one replica's budget fails halts no neighbour", async () => {
    const { world, node, second } = await story();
    world.workloads.add({ name: 'db', on: [node.name], minAvailable: 1 });
    oom(node);
    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });

    deadlock(second);

    expect(await ending(world, second, '10m')).toMatchObject({ outcome: 'Repaired' });
    expect(node.status.message).not.toContain('halted');
  });

  it('is not charged for 40 minutes in which no leader ran', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'db', on: [node.name, node.name], minAvailable: 2 });
    oom(node);
    await world.until(() => node.reason === 'EvictionBlocked');

    world.fleet.restartsIn = '40m';
    world.leader.kill();
    await world.run('39m');
    world.workloads.budgets[0].minAvailable = 1;

    await expectRepaired(world, node);
  });

  it("takes its pool's own settings", async () => {
    const config = { pools: { web: { drain: { timeout: '5m' } } } };
    const { world, node } = await story({ config, pools: { web: 3, batch: 3 } });
    const other = world.machine('batch-1');
    for (const { name } of [node, other])
      world.workloads.add({ name, on: [name], minAvailable: 1 });

    oom(node);
    expect((await ending(world, node)).message).toContain('did not finish in 5m');
    oom(other);
    expect((await ending(world, other)).message).toContain('did not finish in 30m');
  });
});
