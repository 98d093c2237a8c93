import { describe, expect, it } from 'vitest';
import { timelineOf } from '../../src/commands/explain/timeline.js';
import { JUDGES } from '../../src/commands/requests/judge.js';
import { clusterStateOf } from '../commands/support.js';
import { askForRepair, override } from '../sim/world/requests.js';
import { ending, expectRefusal, expectRepaired, oom, oops, story, told } from './story.js';

const NEEDS_APPROVAL = { labels: { approval: 'required' } };

const reboots = (node) => node.story.filter((word) => word === 'reboot').length;
const said = (node) =>
  timelineOf(node.report)
    .filter(({ source }) => source === 'person')
    .map(({ text }) => text);

/** Returns a function that starts the next leader. */
async function loseLeader(world) {
  world.fleet.restartsIn = '30d';
  world.leader.terminate();
  await world.until(() => world.replicas.length === 0);
  return () => world.fleet.start();
}

function cancel(world, node, clockOffset = 0) {
  const moment = { ...clusterStateOf(world), now: world.now + clockOffset };
  const judgement = JUDGES.cancel(node.report, moment);
  expect(judgement).not.toHaveProperty('refusal');
  node.request('cancel', judgement['value']);
}

/** As `kubectl apply` of a saved copy does once the report is gone: the status is dropped. */
async function restore(world, { metadata, spec }) {
  await world.run('10m');
  world.reports.remove(metadata.name);
  world.reports.create({ metadata, spec });
}

describe('a mistaken repair', () => {
  it.each([
    ['the same clock', 0],
    ['a clock that is a minute behind', -60_000],
  ])('is cancelled while nobody leads, from a laptop with %s', async (_, clockOffset) => {
    const { world, node } = await story();
    const startLeader = await loseLeader(world);
    askForRepair(world, node, ['replace']);
    await world.run('10s');

    cancel(world, node, clockOffset);

    startLeader();
    await world.run('1h');
    expect([world.touched, node.reason]).toEqual([[], 'CancelledByRequest']);
    expect(said(node)).toEqual(['Asked for replace: Slow disk', 'Asked to cancel']);
  });

  it('can be put right by another, before any leader has seen the cancel', async () => {
    const { world, node } = await story();
    const startLeader = await loseLeader(world);
    askForRepair(world, node, ['replace']);
    await world.run('10s');
    node.request('cancel');
    await world.run('10s');

    askForRepair(world, node, ['reboot']);

    startLeader();
    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });
});

describe('a repair that was served', () => {
  async function served() {
    const setting = await story();
    askForRepair(setting.world, setting.node, ['reboot']);
    const asked = setting.node.report;
    await expectRepaired(setting.world, setting.node);
    return { ...setting, asked };
  }

  it('does not run again when saved reports are applied', async () => {
    const { world, node } = await served();

    await restore(world, node.report);

    await world.run('1h');
    expect(reboots(node)).toBe(1);
  });

  it('does not run again from a copy that was saved while it waited', async () => {
    const { world, node } = await story();
    const resume = world.pause('upgrade');
    askForRepair(world, node, ['reboot']);
    await expectRefusal(world, node, 'Paused');
    const saved = node.report;
    resume();
    await expectRepaired(world, node);

    await restore(world, saved);

    await world.run('1h');
    expect(reboots(node)).toBe(1);
  });

  it('does not run again when its spec is applied over a later request', async () => {
    const { world, node, asked } = await served();
    askForRepair(world, node, ['restart-ntp']);
    await expectRepaired(world, node);

    world.reports.replaceSpec({ ...node.report, spec: asked.spec });

    await world.run('1h');
    expect(reboots(node)).toBe(1);
  });

  it('does not run again after a rollback has dropped what it did not know', async () => {
    const { world, node, asked } = await served();
    const startLeader = await loseLeader(world);
    const history = node.status.history.map((repair) => ({
      ...repair,
      cause: { ...repair.cause, requestedAt: undefined },
    }));
    const status = { ...node.status, history, seenRequests: {}, requestLog: undefined };
    world.reports.replaceStatus({ ...node.report, status });
    world.reports.replaceSpec({ ...node.report, spec: asked.spec });

    startLeader();

    await world.run('1h');
    expect(reboots(node)).toBe(1);
  });

  it.each(['crash-before', 'crash-after', 'lost-answer', 'conflict'] as const)(
    'runs exactly once although taking it off the spec meets a %s',
    async (mishap) => {
      const { world, node } = await story({ replicas: 2 });
      world.on('replaceSpec', mishap);
      askForRepair(world, node, ['reboot']);

      await expectRepaired(world, node);
      await restore(world, node.report);

      await world.run('1h');
      expect(reboots(node)).toBe(1);
    },
  );
});

describe('a request that has not begun in a day', () => {
  it('expires while it waits, with a notice', async () => {
    const { world, node } = await story();
    const resume = world.pause('upgrade');
    askForRepair(world, node, ['replace']);
    await world.run('23h');
    expect(node.reason).toBe('Paused');

    await world.run('61m');

    expect(told(world, /has expired[^]*replace: Slow disk/)).toHaveLength(1);
    resume();
    await world.run('1h');
    expect([world.touched, node.reason]).toEqual([[], 'RequestExpired']);
  });

  it('expires if no leader has seen it', async () => {
    const { world, node } = await story();
    const startLeader = await loseLeader(world);
    askForRepair(world, node, ['replace']);
    await world.run('25h');

    startLeader();

    await world.run('1h');
    expect([world.touched, told(world, /has expired/).length]).toEqual([[], 1]);
  });

  it('expires if it is a retry', async () => {
    const { world, node } = await story();
    oom(node, { curedBy: [] });
    await ending(world, node);
    const startLeader = await loseLeader(world);
    node.request('retry');
    await world.run('25h');

    startLeader();

    await world.run('1h');
    expect([reboots(node), told(world, /retry .* has expired/).length]).toEqual([1, 1]);
  });

  it("is not a drain that had begun, and stood aside for an alert's restart", async () => {
    const { world, node } = await story();
    askForRepair(world, node, ['drain']);
    await world.run('25h');

    node.fault('NTPProblem', 'restart-ntp');

    await world.run('1h');
    expect([node.reason, node.cordoned]).toEqual(['Cordoned', true]);
  });
});

describe('a cancel', () => {
  it('withdraws the approval to destroy a local volume', async () => {
    const { world, node } = await story();
    node.localVolumes.add('data');
    world.workloads.volumes.set('data', node.zone);
    oops(node);
    await expectRefusal(world, node, 'LocalVolumeAtRisk');
    const resume = world.pause('upgrade');
    node.request('approve');
    await world.run('1m');
    cancel(world, node);
    await world.run('1m');
    resume();
    await world.run('3h');

    node.request('retry');

    await world.run('1h');
    expect([world.touched, node.reason]).toEqual([[], 'LocalVolumeAtRisk']);
    expect(told(world, /Approval needed/)).toHaveLength(2);
    node.request('approve');
    await expectRepaired(world, node);
  });

  it('withdraws an override', async () => {
    const { world, node } = await story({ config: { limits: { maxConcurrent: 0 } } });
    oom(node);
    await expectRefusal(world, node, 'ConcurrencyLimit');
    const startLeader = await loseLeader(world);
    override(world, node);
    await world.run('10s');
    cancel(world, node);
    await world.run('10s');

    node.request('retry');

    startLeader();
    await world.run('1h');
    expect([world.touched, node.reason]).toEqual([[], 'ConcurrencyLimit']);
  });

  it('withdraws a request that waits on a failed node', async () => {
    const { world, node } = await story();
    oom(node, { curedBy: [] });
    await ending(world, node);
    const resume = world.pause('upgrade');
    askForRepair(world, node, ['replace']);
    await world.run('1m');

    cancel(world, node);

    await world.run('1m');
    resume();
    await world.run('1h');
    expect([node.state, node.phase]).toEqual(['running', 'Failed']);
  });
});

describe('an approval', () => {
  it('is not used a second time when saved reports are applied', async () => {
    const { world, node } = await story({ config: { limits: { failedHold: '5m' } } });
    node.fault('NTPProblem', 'restart-ntp', { ...NEEDS_APPROVAL, curedBy: [] });
    await expectRefusal(world, node, 'AwaitingApproval');
    node.request('approve');
    await ending(world, node);

    await restore(world, node.report);

    await world.run('1h');
    expect([...node.story, node.reason]).toEqual(['restart-ntp', 'AwaitingApproval']);
  });

  it('is on the timeline, as is every cancel and retry', async () => {
    const { world, node } = await story();
    world.pause('upgrade', '1h');
    oom(node, NEEDS_APPROVAL);
    await world.run('1m');
    for (const request of ['cancel', 'retry', 'cancel', 'retry'] as const) {
      node.request(request);
      await world.run('1m');
    }
    await world.until(() => node.reason === 'AwaitingApproval');
    const id = node.status.awaitingApproval;

    node.request('approve');

    await expectRepaired(world, node);
    const round = ['Asked to cancel', 'Asked for a retry'];
    expect(said(node)).toEqual([...round, ...round, `Approved repair ${id}`]);
  });
});
