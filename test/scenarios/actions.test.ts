import { describe, expect, it } from 'vitest';
import { unwindowedPattern } from '../../src/policy/steps/registry.js';
import { askForRepair } from '../sim/world/requests.js';
import {
  actionStory,
  deny,
  KINDS,
  MISHAPS,
  redefine,
  results,
  untilStarted,
} from './action-story.js';
import {
  atEachWrite,
  blockDrain,
  ending,
  expectNoMarks,
  expectRefusal,
  expectRepaired,
  slowDrain,
  steps,
  told,
} from './story.js';

const REBOOT = ['cordon', 'evict', 'reboot', 'uncordon'];
const BY_REBOOT = { curedBy: ['reboot'] };

describe('an action as a step', () => {
  it.each(KINDS)('%s cures without a cordon', async (name) => {
    const { world, node, invariants } = await actionStory();

    node.fault('Flaky', `${name},reboot`);

    expect(await ending(world, node)).toMatchObject({
      outcome: 'Repaired',
      reason: 'ActionWorked',
    });
    expect(node.story).toEqual([name]);
    expect(results(node)).toEqual([`${name} Succeeded`]);
    await invariants.checkNothingLeft();
  });

  it('drains first if it asks to, and gives the node back', async () => {
    const { world, node } = await actionStory();

    node.fault('Flaky', 'reset');

    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reset', 'uncordon']);
    expectNoMarks(node);
  });

  it('does not start behind a budget that blocks its drain', async () => {
    const { world, node } = await actionStory();
    blockDrain(world, node);

    node.fault('Flaky', 'reset');

    expect(await ending(world, node)).toMatchObject({ reason: 'EvictionBlocked' });
    expect(world.actions.runs).toEqual([]);
  });

  it('runs when a person asks for it', async () => {
    const { world, node } = await actionStory();

    askForRepair(world, node, ['mend']);

    await expectRepaired(world, node);
    expect(node.story).toEqual(['mend']);
  });

  it('gives a Job the node and the problem, and a document only its own parameters', async () => {
    const { world, node } = await actionStory();
    const labels = { gpu_uuid: 'GPU-1; reboot', depth: '$(id)' };

    node.fault('Flaky', 'mend,script', { curedBy: ['script'], labels });
    await untilStarted(world);

    const [job] = world.actions.jobs.values();
    expect(job).toMatchObject({ nodeName: 'web-1', podTemplate: 'mend' });
    expect(job.environment).toEqual({ NODE_NAME: 'web-1', PROBLEM: 'Flaky', GPU_UUID: '' });
    await expectRepaired(world, node);
    expect(world.aws.commands.map(({ document }) => document)).toEqual([
      { name: 'my-script', parameters: { depth: ['2'] } },
    ]);
  });

  it.each(['mend', 'script'])("keeps the tail of %s's output on the report alone", async (name) => {
    const output = `${'early line\n'.repeat(500)}password=hunter2\n\u001b[31mlast words`;
    const { world, node } = await actionStory({}, { [name]: { conduct: 'fails', output } });

    node.fault('Flaky', name);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'ActionFailed' });
    const kept = node.status.actions[0].output;
    expect(kept).toMatch(/early line\npassword=\(hidden\)\n\[31mlast words$/);
    expect(kept.length).toBeLessThanOrEqual(2000);
    expect(told(world, /ActionFailed/)).toHaveLength(1);
    expect(JSON.stringify([world.notices, node.events, world.logs])).not.toMatch(/last words/);
  });

  it('is refused with the reason if nobody has defined it', async () => {
    const { world, node } = await actionStory();

    node.fault('Flaky', 'mend,mind');
    await world.run('2m');

    expect(world.touched).toEqual([]);
    expect(JSON.stringify(world.logs)).toMatch(/UnknownStep.*\\"mind\\" in NodeFlaky/);
  });
});

describe('an action that does not work', () => {
  it.each([
    ['mend', 'fails', 'mend failed: exit code 1.'],
    ['script', 'fails', 'script failed.'],
    ['mend', 'hangs', 'mend did not end within 2m: its pod is Running.'],
    ['script', 'hangs', 'script did not end within 2m.'],
  ] as const)('%s %s, is ended, and the ladder climbs', async (name, conduct, message) => {
    const { world, node, invariants } = await actionStory({}, { [name]: { conduct } });
    node.fault('Flaky', `${name},reboot`, BY_REBOOT);

    await world.until(() => node.cordoned, '3m');

    expect(node.status.repair.steps[0]).toMatchObject({ reason: 'ActionFailed', message });
    expect(node.pods.filter(({ namespace }) => namespace === 'node-remediator')).toEqual([]);
    await expectRepaired(world, node);
    expect(node.story).toEqual([name, ...REBOOT]);
    await invariants.checkNothingLeft();
  });

  it('times out if the new pod of the DaemonSet is not Ready', async () => {
    const { world, node } = await actionStory();
    world.workloads.of('aws-node')[0].workload.crashes = true;

    node.fault('Flaky', 'restart-cni');

    expect((await ending(world, node)).message).toMatch(/aws-node has no new pod that is Ready/);
    expect(node.story).toEqual(['restart-cni']);
  });

  it('is followed by no reboot if the problem has cleared meanwhile', async () => {
    const { world, node } = await actionStory({}, { mend: { conduct: 'hangs' } });
    const fault = node.fault('Flaky', 'mend,reboot');
    await untilStarted(world);

    fault.clear();

    expect(await ending(world, node)).toMatchObject({ reason: 'AlertResolved' });
    expect(node.story).toEqual(['mend']);
  });

  it('holds the next step back while its document cannot be cancelled', async () => {
    const { world, node } = await actionStory({}, { script: { conduct: 'hangs' } });
    world.on('cancelCommand', 'busy', 8);

    node.fault('Flaky', 'script,reboot', BY_REBOOT);
    await world.until(() => node.cordoned);

    expect(world.aws.commands[0].result).toMatchObject({ output: 'Cancelled' });
  });

  it.each([
    [
      'mend',
      /no PodTemplate mend/,
      (world) => (world.actions.scripts.mend = { conduct: 'noTemplate' }),
    ],
    [
      'mend',
      /its Job has no pod/,
      (world) => (world.actions.scripts.mend = { conduct: 'unadmitted' }),
    ],
    [
      'mend',
      /ImagePullBackOff/,
      (world) => (world.actions.scripts.mend = { conduct: 'unpullable' }),
    ],
    ['mend', /5 tries/, (world) => world.on('createJob', 'lost-request', Infinity)],
    ['script', /InvalidInstanceId/, (_, node) => (node.ssmAgent = 'down')],
    ['restart-cni', /matches 0 DaemonSet pods/, (_, node) => (node.pods[0].labels = {})],
  ])('%s is skipped if it cannot be started: %s', async (name, words, spoil) => {
    const { world, node, invariants } = await actionStory();
    spoil(world, node);

    node.fault('Flaky', `${name},reboot`, BY_REBOOT);

    await expectRepaired(world, node);
    expect(steps(node)).toEqual([`${name} Skipped`, 'reboot Succeeded']);
    expect(node.status.history[0].steps[0].message).toMatch(words);
    await invariants.checkNothingLeft();
  });

  it('finds that it has no template before it drains', async () => {
    const { world, node } = await actionStory({}, { reset: { conduct: 'noTemplate' } });

    node.fault('Flaky', 'reset');

    expect(await ending(world, node)).toMatchObject({ reason: 'StepUnavailable' });
    expect(world.touched).toEqual([]);
  });

  it('is skipped on a node that is unreachable', async () => {
    const { world, node } = await actionStory();
    world.prometheus.notReady.remediation = 'mend,replace';

    node.die();

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['mend Skipped', 'replace Succeeded']);
  });

  it.each([
    ['mend', ['checkJob', 'createJob']],
    ['restart-cni', ['tryEviction', 'evict']],
  ])('%s waits for a permission, and then fails without a climb', async (name, calls) => {
    const { world, node } = await actionStory();
    deny(world, ...calls);

    node.fault('Flaky', `${name},reboot`);

    expect(await ending(world, node, '20m')).toMatchObject({ reason: 'AccessDenied' });
    expect(world.touched).toEqual([]);
  });

  describe("behind its DaemonSet's budget", () => {
    async function blocked() {
      const { world, node } = await actionStory();
      const budget = { namespace: 'kube-system', name: 'cni', app: 'aws-node', minAvailable: 3 };
      world.workloads.budgets.push(budget);
      node.fault('Flaky', 'restart-cni');
      await world.until(() => world.calls.evict);
      await world.run('20s');
      return { world, node, open: () => (budget.minAvailable = 2) };
    }

    it('evicts once that opens', async () => {
      const { world, node, open } = await blocked();
      open();

      await expectRepaired(world, node);
    });

    it('gives up at about its timeout, and says why', async () => {
      const { world, node } = await blocked();

      expect((await ending(world, node, '3m')).message).toMatch(/disruption budget/);
      expect(world.touched).toEqual([]);
    });

    it('evicts nothing after a cancel', async () => {
      const { world, node, open } = await blocked();
      node.request('cancel');
      open();

      expect(await ending(world, node)).toMatchObject({ reason: 'CancelledByRequest' });
      expect(world.touched).toEqual([]);
    });
  });
});

describe.each(MISHAPS)('with a %s at any one write', (mishap) => {
  it.each([...KINDS, 'reset'])('%s runs exactly once, and leaves nothing', (name) =>
    atEachWrite(mishap, async (strike) => {
      const { world, node, invariants } = await actionStory();
      strike(world);

      node.fault('Flaky', `${name},reboot`);
      await world.until(() => node.phase === 'Repaired');
      await world.run('2m');

      expect(
        world.actions.runs.map((run) => run.name),
        world.timeline.format(),
      ).toEqual([name]);
      expect(steps(node)).toEqual([`${name} Succeeded`]);
      await invariants.checkNothingLeft();
    }),
  );
});

describe('an action under the guards', () => {
  it.each([
    ['StepForbidden', { forbid: { pools: { web: ['mend'] } } }, () => {}],
    ['Paused', {}, (world) => world.pause('upgrade')],
    ['OptedOut', {}, (_, node) => node.optOut()],
  ])('is refused: %s', async (reason, config, prepare) => {
    const { world, node } = await actionStory(config);
    prepare(world, node);

    node.fault('Flaky', 'mend');

    await expectRefusal(world, node, reason);
    expect(world.touched).toEqual([]);
  });

  it.each(['mend', 'reset'])('%s waits for its approval', async (name) => {
    const { world, node } = await actionStory();
    node.fault('Flaky', name, { labels: { approval: 'required' } });
    await expectRefusal(world, node, 'AwaitingApproval');
    expect(world.touched).toEqual([]);

    node.request('approve');

    await expectRepaired(world, node);
  });

  it.each([
    ['mend', 'ConcurrencyLimit', {}],
    ['reset', 'DailyCapReached', { maxPerDay: 1, maxConcurrent: 2, maxConcurrentPerPool: 2 }],
  ])('%s obeys the limits: %s', async (name, reason, limits) => {
    const { world, node, second } = await actionStory({ limits }, {}, { pools: { web: 6 } });
    node.fault('Flaky', name);
    await untilStarted(world);

    second.fault('Flaky', name);

    await expectRefusal(world, second, reason);
    expect(world.touched).toEqual([node.name]);
  });

  it('opens a breaker', async () => {
    const { world, node } = await actionStory({}, {}, { pools: { web: 6 } });

    for (const each of world.machines.slice(0, 4)) each.fault('Flaky', 'mend');

    await expectRefusal(world, node, 'BreakerOpen');
    expect(world.touched).toEqual([]);
  });

  it.each([...KINDS, 'reset'])('%s is only named in a dry run', async (name) => {
    const { world, node } = await actionStory({ dryRun: true });

    node.fault('Flaky', name);

    expect((await ending(world, node)).message).toContain(`Dry run: would run ${name} on web-1`);
    expect(world.touched).toEqual([]);
  });

  it('waits for the maintenance window only if it drains', async () => {
    await actionStory();

    const passes = new RegExp(`^${unwindowedPattern().replace('(?i)', '')}$`);
    const ladders = ['mend,script', 'mend,reset', 'isolate-gpu'];
    expect(ladders.map((ladder) => passes.test(ladder))).toEqual([true, false, false]);
  });

  it.each([
    ['a cancel', (_, node) => node.request('cancel')],
    ['a pause', (world) => world.pause('upgrade')],
    ['an opt-out', (_, node) => node.optOut()],
  ])('is seen out after %s, and nothing follows it', async (_, stop) => {
    const { world, node, invariants } = await actionStory({}, { mend: { conduct: 'fails' } });
    const fault = node.fault('Flaky', 'mend,reboot');
    await untilStarted(world);

    stop(world, node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled' });
    expect(results(node)).toEqual(['mend Failed']);
    fault.clear();
    await world.run('5m');
    expect(node.story).toEqual(['mend']);
    await invariants.checkNothingLeft();
  });

  it('runs again after a failure only for a retry', async () => {
    const { world, node } = await actionStory({}, { mend: { conduct: 'fails' } });
    node.fault('Flaky', 'mend');
    await ending(world, node);
    world.actions.scripts = {};
    await world.run('1h');
    expect(node.story).toEqual(['mend']);

    node.request('retry');

    await expectRepaired(world, node);
    expect(node.story).toEqual(['mend', 'mend']);
  });
});

describe('while an action runs', () => {
  it.each(['mend', 'script'])('its Node goes, and %s is stopped', async (name) => {
    const { world, node, invariants } = await actionStory({}, { [name]: { conduct: 'hangs' } });
    node.fault('Flaky', `${name},reboot`);
    await untilStarted(world);

    node.deleteNode();

    expect(await ending(world, node, '1m')).toMatchObject({ outcome: 'Cancelled' });
    expect(results(node)).toEqual([`${name} Stopped`]);
    await invariants.checkNothingLeft();
  });

  it.each(KINDS)('no leader runs for hours, and %s has still worked', async (name) => {
    const { world, node, invariants } = await actionStory();
    node.fault('Flaky', `${name},reboot`);
    await untilStarted(world);

    world.clock.after('3h', world.fleet.scaleToZero());

    expect(await ending(world, node, '4h')).toMatchObject({ outcome: 'Repaired' });
    expect(node.story).toEqual([name]);
    await invariants.checkNothingLeft();
  });

  it('its Node goes before SSM lists the command, which is cancelled once it does', async () => {
    const { world, node } = await actionStory({}, { script: { conduct: 'hangs' } });
    world.aws.readsLag = '20s';
    node.fault('Flaky', 'script');
    await untilStarted(world);

    node.deleteNode();

    await world.until(() => world.aws.commands[0].result.state === 'failed', '1m');
  });

  it('someone deletes its Job, which is not made again', async () => {
    const { world, node } = await actionStory();
    node.fault('Flaky', 'mend');
    await untilStarted(world);
    await world.run('3s');

    world.actions.deleteJob(node.status.actions[0].id);

    expect((await ending(world, node)).message).toMatch(/its Job was deleted/);
    expect(node.story).toEqual(['mend']);
  });

  it('its definition is removed, and it is seen out', async () => {
    const { world, node, invariants } = await actionStory({}, { reset: { takes: '1m' } });
    node.fault('Flaky', 'reset');
    await untilStarted(world);

    redefine(world, () => ({}));

    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reset', 'uncordon']);
    await invariants.checkNothingLeft();
  });

  it('its Job cannot be deleted for a while, which holds no repair up', async () => {
    const { world, node } = await actionStory();
    const allow = deny(world, 'deleteJob');
    node.fault('Flaky', 'mend');
    await expectRepaired(world, node);
    expect(world.actions.jobs.size).toBe(1);

    allow();
    await world.run('1m');

    expect(world.actions.jobs.size).toBe(0);
  });
});

describe('a definition that changes before its action has started', () => {
  /** The intent is stored, and the receiver dies before its call. */
  async function withLostStart(change) {
    const { world, node } = await actionStory();
    world.on('createJob', () => {
      redefine(world, change);
      return 'crash-before';
    });
    node.fault('Flaky', 'mend');
    await expectRepaired(world, node);
    return { world, node };
  }

  it('is run as the kind that it is now', async () => {
    const { world } = await withLostStart((all) => ({ ...all, mend: all.script }));

    expect(world.aws.commands).toHaveLength(1);
    expect(world.calls.createJob).toBe(1);
  });

  it('gets its cordon if it drains now', async () => {
    const { node } = await withLostStart((all) => ({ ...all, mend: all.reset }));

    expect(node.story).toEqual(['cordon', 'evict', 'mend', 'uncordon']);
  });

  it('does not make its alert look resolved, when it is removed', async () => {
    const { world, node } = await actionStory();
    node.fault('Flaky', 'mend,reboot', { curedBy: [] });
    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });

    redefine(world, ({ script }) => ({ script }));
    await world.run('1h');

    expect([node.cordoned, node.status.failure.clearedAt]).toEqual([true, undefined]);
  });

  it('is passed over if it has gone during the drain', async () => {
    const { world, node } = await actionStory();
    const endDrain = slowDrain(world, node);
    node.fault('Flaky', 'reset,reboot', BY_REBOOT);
    await world.until(() => node.reason === 'Draining');

    redefine(world, ({ mend }) => ({ mend }));
    world.clock.after('1m', endDrain);

    await expectRepaired(world, node);
    expect(node.story).toEqual(REBOOT);
  });
});
