import { describe, expect, it } from 'vitest';
import { ending, EXCLUDED, expectRepaired, millis, oom, oops, story } from './story.js';

const labelChanges = (node) => node.actions.filter(({ detail }) => detail === EXCLUDED);
const isExcluded = (node) => EXCLUDED in node.node.labels;
const secondsExcluded = (node, call) => (node.timeOf(call) - labelChanges(node).at(-2).at) / 1000;

/** The only ingress pod runs on the first node, behind a Service with a Local traffic policy. */
async function withIngress(budget = {}, options = {}) {
  const scene = await story(options);
  scene.world.workloads.add({ name: 'ingress', on: [scene.node.name], ...budget });
  scene.world.targetGroups.all.push({ name: 'ingress', local: 'ingress' });
  return scene;
}

describe('the load balancer label', () => {
  it('leaves the only ingress pod its traffic until it is evicted', async () => {
    const { world, node } = await withIngress();

    oops(node);

    await expectRepaired(world, node);
    expect(node.timeOf('evict') - labelChanges(node)[0].at).toBeLessThan(millis('1s'));
  });

  it('never goes on when no successor comes', async () => {
    const { world, node } = await withIngress();
    world.aws.group('web').successorsJoin = false;

    oops(node);

    expect(await ending(world, node)).toMatchObject({ reason: 'NoSuccessor' });
    expect(labelChanges(node)).toEqual([]);
  });

  it('stays off while a budget blocks the drain, and goes on when it opens', async () => {
    const { world, node } = await withIngress({ minAvailable: 1, unready: 1 });
    oom(node);
    await world.run('20m');
    expect([node.reason, labelChanges(node)]).toEqual(['EvictionBlocked', []]);

    world.workloads.budgets.length = 0;

    await expectRepaired(world, node);
    expect(labelChanges(node).map(({ kind }) => kind)).toEqual(['label', 'unlabel']);
  });

  it.each([
    [
      'a webhook refuses',
      (world) =>
        (world.workloads.admit = () => ({ result: 'refused', by: 'webhook', message: 'no' })),
    ],
    ['RBAC denies', (world) => world.on('evict', 'denied', Infinity)],
  ])('comes off, and stays off, when %s the eviction', async (_, refuse) => {
    const { world, node } = await withIngress();
    refuse(world);

    oom(node);
    await world.run('10m');

    const [on, off, ...more] = labelChanges(node);
    expect([off.kind, more]).toEqual(['unlabel', []]);
    expect(off.at - on.at).toBeLessThan(millis('1s'));
  });

  it('comes off while a replacement is suspended', async () => {
    const { world, node } = await withIngress();
    oops(node);
    await world.until(() => isExcluded(node));

    const resume = world.pause('upgrade');
    await world.run('1m');

    expect([node.phase, isExcluded(node)]).toEqual(['Waiting', false]);
    resume();
    await expectRepaired(world, node);
  });
});

describe('the wait for load balancers', () => {
  /** From the label to the reboot, in seconds. */
  async function waitWith(groups, prepare = () => {}, drain = {}) {
    const { world, node } = await story({ config: { drain } });
    world.targetGroups.all.push(...groups);
    prepare(world);
    oom(node);
    await expectRepaired(world, node);
    const { exclusion } = node.status.history[0].steps[0].progress;
    return { world, node, seconds: secondsExcluded(node, 'reboot'), result: exclusion?.result };
  }
  const between = (least, most) => expect.toSatisfy((value) => value >= least && value <= most);

  it('lasts until the slowest target group has let the instance go', async () => {
    const groups = [{ name: 'a', drainsIn: '1m' }, { name: 'b' }, { name: 'c', drainsIn: '2m' }];

    const outcome = await waitWith(groups);

    expect(outcome).toMatchObject({ seconds: between(305, 321), result: 'LetGo' });
    expect(outcome.world.calls.holds).toBeLessThanOrEqual(25);
  });

  it('is drain.loadBalancerWait at least', async () => {
    expect(await waitWith([{ name: 'a', drainsIn: 0 }])).toMatchObject({
      seconds: between(30, 31),
    });
  });

  it('ends at drain.loadBalancerTimeout, and says who still held the instance', async () => {
    const outcome = await waitWith([{ name: 'slow', drainsIn: '1h' }]);

    expect(outcome).toMatchObject({ seconds: between(360, 361), result: 'TimedOut' });
    expect(outcome.node.events.map(({ message }) => message).join()).toMatch(/slow.*6m/);
  });

  it("asks about each of an account's other groups once", async () => {
    const others = Array.from({ length: 60 }, (_, at) => ({ name: `g${at}`, foreign: true }));

    const outcome = await waitWith([...others, { name: 'ours', drainsIn: '1m' }]);

    expect(outcome).toMatchObject({ seconds: between(65, 81), result: 'LetGo' });
    // Two of the calls try the permission before the cordon.
    expect(outcome.world.calls.holds).toBeLessThanOrEqual(66 + 2);
  });

  it('falls back to the timer when the API cannot be reached', async () => {
    const cutOff = (world) => world.on('listLoadBalancers', 'busy', 99);

    expect(await waitWith([{ name: 'a' }], cutOff)).toMatchObject({
      seconds: between(60, 85),
      result: 'Unknown',
    });
  });

  it('outlasts throttling and a restart', async () => {
    const trouble = (world) =>
      world.clock.after('2m', () => {
        world.on('holds', 'busy', 8);
        world.leader.kill();
      });

    expect(await waitWith([{ name: 'a' }], trouble)).toMatchObject({ seconds: between(305, 321) });
  });

  it('asks nothing with a timeout of 0s', async () => {
    const { world } = await waitWith([{ name: 'a' }], undefined, { loadBalancerTimeout: '0s' });

    expect(world.calls.listLoadBalancers).toBeUndefined();
  });

  it("does not hold a reboot for the Auto Scaling group's own targets, which no label moves", async () => {
    expect(await waitWith([{ name: 'a', attachedTo: 'web' }])).toMatchObject({
      seconds: between(30, 31),
    });
  });

  it("holds a termination for the detach's own draining, also without the permission", async () => {
    const { world, node } = await story();
    world.targetGroups.denied = true;
    world.aws.detachesIn = '5m';

    oops(node);

    await expectRepaired(world, node);
    expect((node.timeOf('terminate') - node.timeOf('detach')) / 1000).toEqual(between(300, 316));
  });

  it('is skipped for a dead node', async () => {
    const { world, node } = await withIngress();

    node.cutOff();

    await expectRepaired(world, node);
    expect(world.calls.listLoadBalancers).toBeUndefined();
  });
});
