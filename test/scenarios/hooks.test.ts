import { describe, expect, it } from 'vitest';
import { askForRepair } from '../sim/world/requests.js';
import { actionStory, deny, KINDS, MISHAPS, results, untilStarted } from './action-story.js';
import {
  atEachWrite,
  ending,
  expectNoMarks,
  expectRepaired,
  oom,
  oops,
  slowDrain,
  steps,
  story,
  told,
} from './story.js';

const CANARY = { hooks: { beforeUncordon: ['canary'] } };
const before = (hook: string, ...names: string[]) => ({ hooks: { [`before${hook}`]: names } });
const checks = ({ story }) => story.filter((word) => word === 'canary').length;

describe('a check before the uncordon', () => {
  it('needs nothing but its name', async () => {
    const { world, node, invariants } = await story({ config: CANARY });

    oom(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Repaired', reason: 'Rebooted' });
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'canary', 'uncordon']);
    await invariants.checkNothingLeft();
  });

  it('keeps the cordon on until a step has mended the pod network', async () => {
    const { world, node } = await actionStory(CANARY);
    node.breakNetwork(['restart-cni']);

    node.fault('Flaky', 'reboot,restart-cni,replace');

    await expectRepaired(world, node);
    expect(node.story).toEqual([
      'cordon',
      'evict',
      'reboot',
      'canary',
      'restart-cni',
      'canary',
      'uncordon',
    ]);
    expect(node.status.history[0].steps[0]).toMatchObject({ reason: 'CheckFailed' });
  });

  it.each(['fails', 'hangs'] as const)('climbs to a replacement if it %s', async (conduct) => {
    const { world, node } = await actionStory(CANARY, { canary: { conduct } });

    node.fault('Flaky', 'reboot,replace');

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Failed', 'replace Succeeded']);
    expect(node.story).not.toContain('uncordon');
  });

  it('runs each in order, and none after one that fails', async () => {
    const config = before('Uncordon', 'script', 'mend', 'canary');
    const { world, node } = await actionStory(config, { mend: { conduct: 'fails' } });

    oom(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'CheckFailed' });
    expect(results(node)).toEqual(['script Succeeded', 'mend Failed']);
  });

  it.each(['cordon', 'drain', 'cordon,notify'])(
    'follows %s, once the problem clears',
    async (ladder) => {
      const { world, node } = await actionStory(CANARY);
      world.clock.after('15m', node.fault('Worn', ladder).clear);

      await expectRepaired(world, node);
      expect(node.story.slice(-2)).toEqual(['canary', 'uncordon']);
    },
  );

  it('is not passed by a last step that only notifies', async () => {
    const { world, node } = await actionStory(CANARY);
    node.breakNetwork();

    node.fault('Flaky', 'reboot,notify');

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'CheckFailed' });
    expect(node.cordoned).toBe(true);
  });

  it('does not call a node Repaired whose problem has come back meanwhile', async () => {
    const { world, node } = await actionStory(CANARY, { canary: { takes: '2m' } });
    oom(node);
    await untilStarted(world);

    oom(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'NotCured' });
    expect(node.cordoned).toBe(true);
  });

  it.each([
    ['a step that made no cordon', CANARY, (node) => node.fault('Flaky', 'mend')],
    ["a person's cordon", CANARY, (node) => [node.cordon(), oom(node)]],
    ['forbid', { ...CANARY, forbid: { pools: { web: ['canary'] } } }, oom],
    ["the pool's own list", { ...CANARY, pools: { web: before('Uncordon') } }, oom],
  ])('is not run with %s', async (_, config, strike) => {
    const { world, node } = await actionStory(config);

    strike(node);

    await expectRepaired(world, node);
    expect(checks(node)).toBe(0);
  });

  it.each([
    ['reboot', 'reset Succeeded'],
    ['cordon', 'reset Skipped'],
  ])('asks for a drained node if it is defined so: after %s, %s', async (ladder, result) => {
    const { world, node } = await actionStory({ pools: { web: before('Uncordon', 'reset') } });
    world.clock.after('2m', node.fault('Flaky', ladder).clear);

    await expectRepaired(world, node);
    expect(results(node)).toEqual([result]);
  });

  it('is named by a dry run', async () => {
    const { world, node } = await actionStory({ ...CANARY, dryRun: true });

    oom(node);

    expect((await ending(world, node)).message).toMatch(/Before the uncordon it would run canary/);
    expect(world.touched).toEqual([]);
  });
});

describe('a check that says nothing against the machine', () => {
  const script = (conduct) => (world) => (world.actions.scripts.mend = { conduct });

  it.each([
    ['no template', 'mend', script('noTemplate')],
    ['no pod', 'mend', script('unadmitted')],
    ['no image', 'mend', script('unpullable')],
    ['no permission', 'mend', (world) => deny(world, 'checkJob')],
    ['no SSM', 'script', (world) => world.on('sendCommand', 'busy', Infinity)],
    [
      'no DNS anywhere',
      'canary',
      (world) =>
        world.workloads.add({
          name: 'coredns',
          namespace: 'kube-system',
          on: ['web-2'],
          crashes: true,
          pod: { labels: { 'k8s-app': 'kube-dns' } },
        }),
    ],
  ])('with %s fails the repair, and replaces nothing', async (_, name, spoil) => {
    const { world, node } = await actionStory(before('Uncordon', name));
    spoil(world);

    node.fault('Flaky', 'reboot,replace');

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'CheckFailed' });
    expect(steps(node)).toEqual(['reboot Failed']);
    expect(node.cordoned).toBe(true);
    expect(told(world, new RegExp(`${name} could not be run`))).toHaveLength(1);
  });

  it('replaces nothing if its Job got no pod while no leader ran', async () => {
    const { world, node } = await actionStory(CANARY, { canary: { conduct: 'unadmitted' } });
    node.fault('Flaky', 'reboot,replace');
    await untilStarted(world);

    world.clock.after('1h', world.fleet.scaleToZero());

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    expect(node.state).toBe('running');
  });

  it('outlasts the denials of an API server that is starting', async () => {
    const { world, node } = await actionStory(CANARY);
    world.on('jobState', 'denied', 3);

    oom(node);

    await expectRepaired(world, node);
  });

  it('outlasts a short loss of the node', async () => {
    const { world, node } = await actionStory(before('Uncordon', 'script', 'canary'), {
      script: { takes: '1m' },
    });
    node.fault('Flaky', 'reboot,replace');
    await untilStarted(world);

    world.clock.after('90s', node.fault('Slow', 'record', { symptom: 'hung' }).clear);

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Succeeded']);
  });
});

describe('after a failed check', () => {
  async function failed(ladder = 'reboot', labels = {}) {
    const told = await actionStory(CANARY);
    const { world, node } = told;
    const loss = node.breakNetwork();
    node.fault('Flaky', ladder, { labels });
    await world.until(() => node.status?.disproof);
    return { ...told, loss };
  }

  it('it is made again every 15 minutes, and the cordon goes when it passes', async () => {
    const { world, node, loss, invariants } = await failed();
    await world.run('5h');
    expect(node.cordoned).toBe(true);
    expect(checks(node)).toBe(20);
    expect(results(node)).toEqual(['canary Failed', 'canary Failed']);
    expect(told(world, /Repair failed/)).toHaveLength(1);

    loss.clear();
    await world.run('17m');

    expectNoMarks(node);
    await invariants.checkNothingLeft();
  });

  it("the cordon goes once a person's own repair has mended the node", async () => {
    const { world, node } = await failed();
    await world.until(() => results(node).join() === 'canary Failed,canary Failed');

    for (const fault of node.faults) fault.curedBy = ['mend'];
    askForRepair(world, node, ['mend']);

    await world.until(() => !node.cordoned, '10m');
  });

  it('the cordon outlasts a repair that takes over, and whose steps cannot run', async () => {
    const { world, node } = await actionStory(CANARY);
    node.breakNetwork();
    node.ssmAgent = 'down';
    world.workloads.add({
      name: 'db',
      kind: 'StatefulSet',
      volumeDetachesIn: '5s',
      local: true,
      on: [node.name],
    });
    node.fault('Flaky', 'reboot,replace');
    await world.until(() => node.reason === 'LocalVolumeAtRisk');

    node.fault('NTPProblem', 'restart-ntp');

    await world.until(() => node.status.history?.at(-1).cause.problem === 'NTPProblem');
    expect(node.cordoned).toBe(true);
  });

  it('a pause holds the next one back', async () => {
    const { world, node, loss } = await failed();
    const resume = world.pause('upgrade');
    loss.clear();
    await world.run('1h');
    expect([checks(node), node.cordoned]).toEqual([1, true]);

    resume();

    await world.until(() => !node.cordoned, '2m');
  });

  it.each([
    ['a retry', (node) => node.request('retry')],
    ['an opt-out', (node) => node.optOut()],
  ])('%s lifts the cordon', async (_, say) => {
    const { world, node } = await failed();
    await world.run('1m');

    say(node);

    await world.until(() => !node.cordoned, '20m');
  });

  it('a pause that stops the next step lifts no cordon', async () => {
    const { world, node } = await failed('reboot,replace');

    world.pause('upgrade');

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'CheckFailed' });
    expect(node.cordoned).toBe(true);
  });
});

describe('the cordon of a failed repair', () => {
  async function notCured(takes = '10s') {
    const told = await actionStory(CANARY, { canary: { takes } });
    const fault = oom(told.node, { curedBy: [] });
    await ending(told.world, told.node);
    fault.clear();
    await untilStarted(told.world);
    return told;
  }

  it('needs a new pass each time that the problem has been back', async () => {
    const { world, node } = await notCured();
    await world.until(() => !node.cordoned, '1m');
    const again = oom(node, { curedBy: [] });
    await world.until(() => node.cordoned, '5m');

    node.breakNetwork();
    again.clear();
    await world.run('10m');

    expect([checks(node), node.cordoned]).toEqual([2, true]);
  });

  it('leaves no Job if the problem returns during the check', async () => {
    const { world, node } = await notCured('2m');

    oom(node, { curedBy: [] });
    await world.run('1m');

    expect(world.actions.jobs.size).toBe(0);
  });
});

describe('a repair that ends without a verdict', () => {
  it.each([
    [true, 'Cancelled'],
    [false, 'Repaired'],
  ])(
    'is checked if its alert resolves between two steps: passing is %s',
    async (passes, outcome) => {
      const { world, node } = await actionStory(CANARY);
      node.protected = true;
      const fault = node.fault('Flaky', 'reboot,replace', { curedBy: [] });
      await world.until(() => node.reason === 'TerminationProtected');
      if (!passes) node.breakNetwork();

      fault.clear();
      await untilStarted(world);
      node.protected = false;

      expect(await ending(world, node)).toMatchObject({ outcome });
      expect(node.story.slice(3, 5)).toEqual(['canary', passes ? 'uncordon' : 'detach']);
    },
  );

  it.each([
    [true, 'NodeRecovered'],
    [false, 'CheckFailed'],
  ])('is checked if its node is Ready again: passing is %s', async (passes, reason) => {
    const { world, node } = await actionStory(CANARY);
    world.prometheus.notReady.remediation = 'reboot';
    slowDrain(world, node);
    const fault = node.turnNotReady();
    await world.until(() => node.reason === 'Draining');
    if (!passes) node.breakNetwork();

    fault.clear();

    expect(await ending(world, node)).toMatchObject({ reason });
    expect([checks(node), node.cordoned]).toEqual([1, !passes]);
  });

  it('is not checked if a pause has stopped it before its step', async () => {
    const { world, node } = await actionStory(CANARY);
    slowDrain(world, node);
    oom(node);
    await world.until(() => node.reason === 'Draining');

    world.pause('upgrade');

    expect(await ending(world, node, '1m')).toMatchObject({ reason: 'Paused' });
    expect(node.story).toEqual(['cordon', 'evict', 'uncordon']);
  });
});

describe('people and the check', () => {
  it.each([
    ['a pause', (world) => world.pause('upgrade')],
    [
      'a dry run',
      ({ fleet, config }) => {
        fleet.reconfigure(config, { dryRun: true });
        return () => fleet.reconfigure(config, { dryRun: false });
      },
    ],
  ])('%s holds it back, without the slot, and people are told', async (_, hold) => {
    const { world, node } = await actionStory(CANARY);
    oom(node);
    await world.until(() => node.booting);

    const release = hold(world);
    await world.run('1h');

    expect([checks(node), node.cordoned, node.status.repair.slot]).toEqual([0, true, undefined]);
    expect(told(world, /web-1 stays cordoned/)).toHaveLength(1);
    release();
    expect(await ending(world, node, '2m')).toMatchObject({ outcome: 'Repaired' });
  });

  it.each([
    ['a cancel', (node) => node.request('cancel')],
    ['an uncordon', (node) => node.uncordon()],
    ['an opt-out', (node) => node.optOut()],
  ])('%s stops it', async (_, say) => {
    const { world, node, invariants } = await actionStory(CANARY, { canary: { conduct: 'hangs' } });
    oom(node);
    await untilStarted(world);

    say(node);
    await ending(world, node, '1m');

    expect([results(node), node.cordoned]).toEqual([['canary Stopped'], false]);
    await invariants.checkNothingLeft();
  });
});

describe.each(MISHAPS)('with a %s at any one write', (mishap) => {
  it.each([
    ['Uncordon', ['canary', 'script', 'restart-cni'], oom],
    ['Termination', KINDS, oops],
  ])('each hook before%s runs exactly once', (hook, names, fault) =>
    atEachWrite(mishap, async (strike) => {
      const { world, node, invariants } = await actionStory(before(hook, ...names));
      strike(world);

      fault(node);
      await world.until(() => node.phase === 'Repaired');
      await world.run('2m');

      expect(
        world.actions.runs.map(({ name }) => name),
        world.timeline.format(),
      ).toEqual(names);
      expect(results(node)).toEqual(names.map((name) => `${name} Succeeded`));
      await invariants.checkNothingLeft();
    }),
  );
});
