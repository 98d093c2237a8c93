import { describe, expect, it } from 'vitest';
import type { Workload } from '../sim/world/workloads.js';
import { breakCard, cardOf } from '../sim/world/gpus.js';
import { actionStory, deny, MISHAPS, untilStarted } from './action-story.js';
import { atEachWrite, ending, expectRefusal, expectRepaired, steps, told } from './story.js';

const LADDER = 'isolate-gpu,reset,reboot,replace';

/** web-1 has four cards, with `train-0` to `train-2` on the first three. web-2 has four free ones. */
async function gpuStory({ config = {}, workload = {} as Partial<Workload>, partitions = 1 } = {}) {
  const told = await actionStory(config);
  const { world, node, second } = told;
  for (const machine of [node, second]) world.gpus.install(machine, 4, partitions);
  const pod = { deviceClaims: 1, ...workload.pod };
  world.workloads.add({
    name: 'train',
    kind: 'StatefulSet',
    on: Array(3).fill(node.name),
    ...workload,
    pod,
  });
  const evicted = () =>
    node.actions.filter(({ kind }) => kind === 'evict').map(({ detail }) => detail);
  const untilIsolated = () => world.until(() => node.reason === 'Isolated', '5m');
  return { ...told, evicted, untilIsolated };
}

describe('isolate-gpu', () => {
  it('withdraws one card, evicts its pod alone, and gives it back when the problem clears', async () => {
    const { world, node, evicted, untilIsolated, invariants } = await gpuStory();
    const fault = breakCard(node, 1, 'isolate-gpu');

    await untilIsolated();
    await world.run('3h');

    expect([...world.gpus.rules.keys()]).toEqual(['gpu.nvidia.com/web-1/gpu-2']);
    expect(evicted()).toEqual(['train-1']);
    expect(node.status.repair.slot).toBeUndefined();
    expect(told(world, /Isolated a GPU of web-1/)).toHaveLength(1);
    fault.clear();
    await expectRepaired(world, node);
    expect(node.story).toEqual(['withdraw', 'evict', 'unwithdraw']);
    await invariants.checkNothingLeft();
  });

  it("withdraws each of a card's MIG devices", async () => {
    const { world, node, evicted, untilIsolated } = await gpuStory({ partitions: 2 });

    breakCard(node, 0, 'isolate-gpu');
    await untilIsolated();

    expect([world.gpus.rules.size, world.gpus.withdrawn]).toEqual([2, [cardOf(node, 0)]]);
    expect(evicted()).toEqual(['train-0', 'train-1']);
  });

  it('keeps the card out through the steps that follow, and tells the reset which it is', async () => {
    const { world, node } = await gpuStory();
    breakCard(node, 1, LADDER, { curedBy: ['reset'] });

    await untilStarted(world);

    const [job] = world.actions.jobs.values();
    expect([job.environment.GPU_UUID]).toEqual(world.gpus.withdrawn);
    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['isolate-gpu Failed', 'reset Succeeded']);
    expect(node.story.slice(-3)).toEqual(['reset', 'unwithdraw', 'uncordon']);
  });

  it('keeps the card out after a failure, until the problem clears', async () => {
    const { world, node } = await gpuStory();
    const fault = breakCard(node, 1, 'isolate-gpu,mend');
    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    await world.run('5h');
    expect(world.gpus.rules.size).toBe(1);

    fault.clear();

    await world.until(() => world.gpus.rules.size === 0, '5m');
  });

  it.each([
    ['a replacement', () => {}],
    ['a cancel', (node) => node.request('cancel')],
    ['an opt-out', (node) => node.optOut()],
    ['the loss of the Node', (node) => node.deleteNode()],
  ])('leaves no rule after %s', async (_, happen) => {
    const { world, node, untilIsolated } = await gpuStory();
    breakCard(node, 1, 'isolate-gpu,replace');
    await untilIsolated();

    happen(node);
    await ending(world, node);

    expect(world.gpus.rules.size).toBe(0);
  });

  it.each([false, true])(
    'does not forget a rule that it may not delete, its Node gone: %s',
    async (goes) => {
      const { world, node, untilIsolated } = await gpuStory();
      const fault = breakCard(node, 1, 'isolate-gpu');
      await untilIsolated();
      const allow = deny(world, 'deleteRule');
      fault.clear();
      await expectRepaired(world, node);
      if (goes) node.terminate();
      await world.run('1h');
      expect(told(world, /A GPU of web-1 cannot be given back/)).toHaveLength(1);

      allow();

      await world.until(() => world.gpus.rules.size === 0, '2m');
    },
  );

  it('fails without the permission to make one, and claims no card', async () => {
    const { world, node } = await gpuStory();
    deny(world, 'createRule', 'deleteRule');

    breakCard(node, 1, LADDER);

    expect(await ending(world, node)).toMatchObject({ reason: 'AccessDenied' });
    expect([world.touched, node.status.isolation]).toEqual([[], undefined]);
  });

  it.each([
    [/names no card/, (_, node) => node.fault('GPUNeedsReset', LADDER, { curedBy: ['reset'] })],
    [
      /No ResourceSlice of the node offers/,
      (_, node) => breakCard(node, 9, LADDER, { curedBy: ['reset'] }),
    ],
    [
      /EKS does from 1.37/,
      (world, node) => {
        world.gpus.servesRules = false;
        breakCard(node, 1, LADDER, { curedBy: ['reset'] });
      },
    ],
  ])('is skipped where it cannot work: %s', async (words, strike) => {
    const { world, node } = await gpuStory();

    strike(world, node);

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['isolate-gpu Skipped', 'reset Succeeded']);
    expect(node.status.history[0].steps[0].message).toMatch(words);
    expect(node.story).not.toContain('withdraw');
  });

  it("takes no card of another node on this one's alert", async () => {
    const { world, node, second } = await gpuStory();

    breakCard(node, 1, 'isolate-gpu', { labels: { gpu_uuid: cardOf(second, 1) } });

    expect(await ending(world, node)).toMatchObject({ reason: 'StepUnavailable' });
    expect(world.touched).toEqual([]);
  });
});

describe("the bad card's pod", () => {
  it('waits for its budget without the slot, and goes when that opens', async () => {
    const { world, node, evicted, untilIsolated } = await gpuStory({
      workload: { minAvailable: 3 },
    });
    breakCard(node, 1, LADDER);
    await world.run('5m');
    expect([node.reason, node.status.repair.slot, evicted()]).toEqual([
      'EvictionBlocked',
      undefined,
      [],
    ]);
    expect(told(world, /The card is withdrawn, and other repairs go on/)).toHaveLength(1);

    world.workloads.budgets[0].minAvailable = 2;

    await untilIsolated();
    expect(evicted()).toEqual(['train-1']);
  });

  it.each([
    ['EvictionBlocked', { minAvailable: 3 }],
    ['DrainTimeout', { pod: { doNotDisrupt: 'true' } }],
  ])(
    'fails the repair if it may never go, and the card stays out: %s',
    async (reason, workload) => {
      const { world, node } = await gpuStory({ workload });

      breakCard(node, 1, LADDER);

      expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason });
      expect(node.story).toEqual(['withdraw']);
    },
  );

  it('is not given up for the hours in which no leader ran', async () => {
    const { world, node } = await gpuStory({ workload: { minAvailable: 3 } });
    breakCard(node, 1, 'isolate-gpu');
    await world.until(() => node.reason === 'EvictionBlocked');

    world.clock.after('3h', world.fleet.scaleToZero());
    world.workloads.budgets[0].minAvailable = 2;

    await world.until(() => node.reason === 'Isolated', '4h');
    expect(steps(node)).toEqual(['isolate-gpu undefined']);
  });
});

describe('a second bad card', () => {
  async function withOneOut() {
    const told = await gpuStory();
    const fault = breakCard(told.node, 1, 'isolate-gpu');
    await told.untilIsolated();
    return { ...told, fault };
  }

  it('is withdrawn too', async () => {
    const { world, node, evicted } = await withOneOut();

    breakCard(node, 2, 'isolate-gpu');
    await world.run('10m');

    expect(world.gpus.withdrawn).toEqual([cardOf(node, 1), cardOf(node, 2)]);
    expect(evicted()).toEqual(['train-1', 'train-2']);
  });

  it.each([
    ['a pause', (world) => world.pause('upgrade')],
    ['a dry run', ({ fleet, config }) => fleet.reconfigure(config, { dryRun: true })],
    [
      'forbid',
      ({ fleet, config }) => fleet.reconfigure(config.forbid, { cluster: ['isolate-gpu'] }),
    ],
  ])('is left alone under %s, and the first stays out', async (_, stop) => {
    const { world, node } = await withOneOut();
    stop(world);
    await world.run('1m');

    breakCard(node, 2, 'isolate-gpu');
    await world.run('10m');

    expect(node.story).toEqual(['withdraw', 'evict']);
  });

  it('is withdrawn for a problem of its own, whose end does not bring the first back', async () => {
    const { world, node, fault, evicted } = await withOneOut();

    const labels = { gpu_uuid: cardOf(node, 2) };
    const other = node.fault('GPUBroken', 'isolate-gpu', { labels });
    await world.run('10m');

    expect(evicted()).toEqual(['train-1', 'train-2']);
    other.clear();
    await world.run('10m');
    expect(node.story).toEqual(['withdraw', 'evict', 'withdraw', 'evict']);
    fault.clear();
    await world.until(() => world.gpus.rules.size === 0, '5m');
  });

  it('that no slice has does not bring the first back', async () => {
    const { world, node } = await withOneOut();

    breakCard(node, 9, 'isolate-gpu');

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    expect(world.gpus.withdrawn).toEqual([cardOf(node, 1)]);
  });

  it('is left alone if its alert has resolved by the time that it is seen', async () => {
    const { world, node, fault, evicted } = await withOneOut();
    fault.clear();
    await world.run('40s');
    const labels = {
      problem: 'GPUNeedsReset',
      remediation: 'isolate-gpu',
      node: node.name,
      gpu_uuid: cardOf(node, 2),
    };
    const startsAt = Date.parse(node.report.spec.alerts[0].startsAt);

    await world.post([
      world.alert(labels, { startsAt }),
      world.alert(labels, { startsAt, endsAt: world.now }),
    ]);

    await expectRepaired(world, node);
    expect(evicted()).toEqual(['train-1']);
  });
});

describe('isolate-gpu under the guards', () => {
  it('is only named in a dry run', async () => {
    const { world, node } = await gpuStory({ config: { dryRun: true } });

    breakCard(node, 1, LADDER);

    expect((await ending(world, node)).message).toMatch(/^Dry run: would run isolate-gpu on web-1/);
    expect(world.touched).toEqual([]);
  });

  it('waits for the approval of its ladder', async () => {
    const { world, node, untilIsolated } = await gpuStory();
    breakCard(node, 1, LADDER, { labels: { approval: 'required' } });
    await expectRefusal(world, node, 'AwaitingApproval');
    expect(world.touched).toEqual([]);

    node.request('approve');

    await untilIsolated();
  });

  it('counts toward the daily cap', async () => {
    const { world, node, second, untilIsolated } = await gpuStory({
      config: { limits: { maxPerDay: 1 } },
    });
    breakCard(node, 1, 'isolate-gpu');
    await untilIsolated();

    breakCard(second, 1, 'isolate-gpu');

    await expectRefusal(world, second, 'DailyCapReached');
  });

  it('is not quarantined while it waits for a slot', async () => {
    const { world, node, third } = await gpuStory();
    third.fault('Flaky', 'mend');
    await untilStarted(world);

    breakCard(node, 1, LADDER, { labels: { quarantine: 'true' } });

    await expectRefusal(world, node, 'ConcurrencyLimit');
    expect(node.cordoned).toBe(false);
  });
});

it.each(MISHAPS)('with a %s at any one write, one pod leaves and no rule stays', (mishap) =>
  atEachWrite(mishap, async (strike) => {
    const { world, node, evicted, invariants } = await gpuStory();
    strike(world);

    world.clock.after('5m', breakCard(node, 1, 'isolate-gpu').clear);
    await world.until(() => node.phase === 'Repaired');
    await world.run('2m');

    expect(node.story, world.timeline.format()).toEqual(['withdraw', 'evict', 'unwithdraw']);
    expect(evicted()).toEqual(['train-1']);
    await invariants.checkNothingLeft();
  }),
);
