import { describe, expect, it } from 'vitest';
import { actionStory, results, untilStarted } from './action-story.js';
import {
  ending,
  expectNoMarks,
  expectRepaired,
  NO_ALERTMANAGER,
  oom,
  slowDrain,
  steps,
  told,
} from './story.js';

const checking = (name: string) => ({ hooks: { beforeUncordon: [name] } });
const isProtected = (node) => node.reason === 'TerminationProtected';

describe('a quarantine whose alert ends', () => {
  async function quarantined(scripts = {}, config = {}, problem = 'DiskDead', options = {}) {
    const story = await actionStory({ ...checking('canary'), ...config }, scripts, {
      pools: { web: 12 },
    });
    const { world, node, second } = story;
    const release = slowDrain(world, second);
    oom(second);
    await world.until(() => second.cordoned);
    const fault = node.fault(problem, 'replace', { ...options, labels: { quarantine: 'true' } });
    await world.until(() => node.cordoned);
    return { ...story, fault, release };
  }

  it('is lifted once the check has passed', async () => {
    const { world, node, fault } = await quarantined();

    fault.clear();
    await world.run('3m');

    expect(node.story).toEqual(['cordon', 'canary', 'uncordon']);
    expect(node.reason).toBe('AlertResolved');
    expectNoMarks(node);
  });

  it('stays while the check fails, and people are told', async () => {
    const { world, node, fault } = await quarantined();
    const loss = node.breakNetwork();

    fault.clear();
    await world.run('10m');

    expect([node.cordoned, node.phase, node.reason]).toEqual([true, 'Failed', 'CheckFailed']);
    expect(told(world, /web-1 stays cordoned: CheckFailed/)).toHaveLength(1);
    loss.clear();
    await world.until(() => !node.cordoned, '10m');
  });

  it('stays while another alert waits, and is checked when that has ended', async () => {
    const { world, node, fault } = await quarantined();
    const other = node.fault('Flaky', 'reboot');

    fault.clear();
    await world.run('5m');

    expect([node.reason, ...node.story]).toEqual(['ConcurrencyLimit', 'cordon']);
    other.clear();
    await world.run('3m');
    expect(node.story).toEqual(['cordon', 'canary', 'uncordon']);
  });

  it('is checked although another alert is being ignored', async () => {
    const { world, node, fault } = await quarantined();
    node.fault('Flaky', 'reboot', { labels: { node_selector: 'team=other' } });

    fault.clear();
    await world.run('3m');

    expect([node.reason, ...node.story]).toEqual([
      'SelectorMismatch',
      'cordon',
      'canary',
      'uncordon',
    ]);
  });

  it('has its check stopped by an alert that must wait', async () => {
    const { world, node, fault } = await quarantined({ canary: { conduct: 'hangs' } });
    fault.clear();
    await untilStarted(world);

    node.fault('Flaky', 'reboot');
    await world.run('30s');

    expect([results(node), node.cordoned]).toEqual([['canary Stopped'], true]);
    expect(world.actions.jobs.size).toBe(0);
  });

  it('is checked once a dry run that waited beside it is over', async () => {
    const { world, node, fault, release } = await quarantined();
    node.fault('Flaky', 'reboot', { labels: { dry_run: 'true' } });
    fault.clear();
    await world.run('3m');

    release();

    await world.until(() => !node.cordoned, '30m');
    expect(node.story).toEqual(['cordon', 'canary', 'uncordon']);
  });

  it.each([
    ['once, although AWS throttles', 'running', ['canary Succeeded']],
    ['not at all on a stopped machine', 'stopped', []],
  ] as const)('is checked %s', async (_, state, expected) => {
    const { world, node, fault, release } = await quarantined({ canary: { takes: '90s' } });
    node.fault('Flaky', 'reboot');
    fault.clear();
    await world.run('3m');
    Object.assign(node, { lifecycle: 'Standby', state });
    let calls = 0;
    world.on('describeMembership', () => (++calls % 3 === 0 ? 'busy' : undefined), Infinity);

    release();

    await world.until(() => !node.cordoned, '30m');
    expect(results(node)).toEqual(expected);
  });

  it('is checked also if its problem was cured once before', async () => {
    const config = { ...checking('canary'), limits: { escalationWindow: '1h' } };
    const { world, node, second } = await actionStory(config, {}, { pools: { web: 12 } });
    const deadDisk = () => node.fault('DiskDead', 'reboot', { labels: { quarantine: 'true' } });
    deadDisk();
    await expectRepaired(world, node);
    await world.run('2h');
    slowDrain(world, second);
    oom(second);
    await world.until(() => second.cordoned);
    const fault = deadDisk();
    await world.until(() => node.cordoned);

    fault.clear();

    await world.until(() => !node.cordoned, '5m');
    expect(node.story.slice(-3)).toEqual(['cordon', 'canary', 'uncordon']);
  });

  it('is not checked once another alert has had the instance replaced and kept', async () => {
    const { world, node, fault, release } = await quarantined(
      {},
      { replace: { oldInstance: 'keep' } },
    );
    node.fault('Worn', 'replace');
    fault.clear();
    await world.run('3m');

    release();

    await world.until(() => node.reason === 'OldInstanceKept', '1h');
    await world.run('5m');
    expect([results(node), node.cordoned]).toEqual([[], true]);
  });

  it('is lifted by a cancel during its check', async () => {
    const { world, node, fault } = await quarantined({ canary: { conduct: 'hangs' } });
    fault.clear();
    await untilStarted(world);

    node.request('cancel');

    await world.until(() => !node.cordoned, '10s');
    expect(results(node)).toEqual(['canary Stopped']);
  });

  it('is checked although an earlier one was cancelled, whose alert still fires', async () => {
    const { world, node } = await quarantined();
    node.request('cancel');
    await world.until(() => !node.cordoned, '10s');
    const fault = node.fault('BadMemory', 'replace', { labels: { quarantine: 'true' } });
    await world.until(() => node.cordoned, '5m');

    fault.clear();

    await world.until(() => !node.cordoned, '5m');
    expect(node.story).toEqual(['cordon', 'uncordon', 'cordon', 'canary', 'uncordon']);
  });

  it('is checked at once if only the Node shows that it has ended', async () => {
    const { world, node, fault } = await quarantined({}, NO_ALERTMANAGER, 'NotReady', {
      symptom: 'notReady',
    });
    await world.run('1m');
    world.alertmanager.deliveries = () => [];

    fault.clear();

    await world.until(() => !node.cordoned, '2m');
    expect(node.story).toEqual(['cordon', 'canary', 'uncordon']);
  });

  it.each([false, true])(
    'is checked only then behind a window, with an ignored alert: %s',
    async (other) => {
      const { world, node } = await actionStory(checking('canary'));
      world.alertmanager.withholds = ({ problem }) => problem === 'DiskDead';
      const fault = node.fault('DiskDead', 'replace', { labels: { quarantine: 'true' } });
      await world.until(() => node.cordoned);
      if (other) node.fault('Flaky', 'reboot', { labels: { node_selector: 'team=other' } });
      await world.run('10m');
      expect(node.story).toEqual(['cordon']);

      fault.clear();

      await world.until(() => !node.cordoned, '10m');
      expect(results(node)).toEqual(['canary Succeeded']);
    },
  );
});

describe("an owner's objection after a reboot lifts the cordon only with a check", () => {
  async function expectChecked({ world, node }, reason: string) {
    expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled', reason });
    expect(results(node)).toEqual(['canary Succeeded']);
    expect(node.story.slice(-2)).toEqual(['canary', 'uncordon']);
  }

  it('if a guard finds it during a step', async () => {
    const { world, node } = await actionStory(checking('canary'));
    world.on('reboot', 'lost-request');
    oom(node);
    await world.until(() => node.reason === 'Rebooting');

    world.aws.group('web').refreshing = true;

    await expectChecked({ world, node }, 'NodeGroupUpdate');
  });

  it('if it keeps the next step from starting', async () => {
    const { world, node } = await actionStory(checking('canary'));
    node.protected = true;
    node.fault('Flaky', 'reboot,replace', { curedBy: [] });
    await world.until(() => isProtected(node));

    node.lifecycle = 'Standby';

    await expectChecked({ world, node }, 'NotInService');
  });

  it('if the next step finds it just before its call', async () => {
    const { world, node } = await actionStory(checking('canary'));
    node.fault('Flaky', 'reboot,replace', { curedBy: [] });
    await world.until(() => node.status?.repair?.steps.length === 2);

    world.aws.group('web').refreshing = true;

    await expectChecked({ world, node }, 'NodeGroupUpdate');
    expect(node.story).not.toContain('detach');
  });

  it.each(['refresh', 'Standby'])('once, although AWS throttles during a %s', async (what) => {
    const { world, node } = await actionStory(checking('canary'), { canary: { takes: '90s' } });
    node.protected = what === 'Standby';
    node.fault('Flaky', 'reboot,replace', { curedBy: [] });
    await world.until(() => node.status?.repair?.steps.length === 2 || isProtected(node));

    if (what === 'Standby') node.lifecycle = 'Standby';
    else world.aws.group('web').refreshing = true;
    let calls = 0;
    world.on('describeMembership', () => (++calls % 3 === 0 ? 'busy' : undefined), Infinity);

    await expectChecked({ world, node }, what === 'Standby' ? 'NotInService' : 'NodeGroupUpdate');
  });
});

it('a step that is called off stays so, although its wait ends during the check', async () => {
  const { world, node } = await actionStory(checking('canary'), { canary: { takes: '40s' } });
  world.targetGroups.all.push({ name: 'slow', drainsIn: '1h' });
  node.fault('Flaky', 'mend,reboot', { curedBy: ['reboot'] });
  await world.until(() => node.status?.repair?.steps[1]?.stage === 'AwaitingLoadBalancers');
  await world.run('325s');

  for (const call of ['holds', 'listLoadBalancers']) world.on(call, 'denied', Infinity);

  expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled', reason: 'AccessDenied' });
  expect(node.story).toEqual(['mend', 'cordon', 'evict', 'canary', 'uncordon']);
});

it.each([
  ['shutting-down', 'during its reboot', (node) => node.booting, 'NodeGone'],
  ['shutting-down', 'between two steps', isProtected, 'NotInService'],
  ['stopped', 'between two steps', isProtected, 'NotInService'],
] as const)('an instance that is %s %s is not checked', async (state, _, isTime, reason) => {
  const { world, node } = await actionStory(checking('script'));
  node.protected = true;
  node.fault('Flaky', 'reboot,replace', { curedBy: [] });
  await world.until(() => isTime(node));

  node.state = state;
  if (state === 'stopped') node.lifecycle = 'Standby';
  let reads = 0;
  // What one read has shown must not depend on the next.
  if (reason === 'NodeGone')
    world.on('describeInstance', () => (++reads === 2 ? 'busy' : undefined), 2);

  expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled', reason });
  expect(results(node)).toEqual([]);
});

it('a silence keeps checks off a failed node', async () => {
  const { world, node } = await actionStory(checking('script'), { script: { conduct: 'fails' } });
  oom(node);
  await ending(world, node);

  world.alertmanager.silence({ node: node.name });
  await world.run('1h');

  expect([world.actions.runs.length, node.cordoned]).toEqual([1, true]);
});

it('a check that asks for a drained node does not run under pods that tolerate the cordon', async () => {
  const { world, node } = await actionStory(checking('reset'), {}, { empty: true });
  const pod = { tolerations: [{ operator: 'Exists' }] };
  world.workloads.add({ name: 'train', on: [node.name], pod });
  world.clock.after('2m', node.fault('Worn', 'cordon').clear);

  await expectRepaired(world, node);
  expect(results(node)).toEqual(['reset Skipped']);
});

describe('a machine is not blamed', () => {
  it.each([
    ['Job is deleted', 'canary', ({ actions }) => actions.deleteJob([...actions.jobs.keys()][0])],
    [
      'document is cancelled',
      'script',
      ({ aws }) => aws.finish('command-1', 'failed', 'Cancelled'),
    ],
  ])("if its check's %s", async (_, name, meddle) => {
    const { world, node } = await actionStory(checking(name));
    node.fault('Flaky', 'reboot,replace');
    await untilStarted(world);
    await world.run('1s');

    meddle(world);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'CheckFailed' });
    expect(steps(node)).toEqual(['reboot Failed']);
  });

  it('if its alert ends while an action cannot start', async () => {
    const { world, node } = await actionStory({}, { mend: { conduct: 'unpullable' } });
    const fault = node.fault('Flaky', 'mend,replace');
    await untilStarted(world);

    fault.clear();

    expect(await ending(world, node)).toMatchObject({ reason: 'AlertResolved' });
    expect(node.story).toEqual(['mend']);
  });

  it('for a check that failed in an earlier repair', async () => {
    const scripts = { canary: { conduct: 'unpullable' }, mend: { conduct: 'hangs' } } as const;
    const { world, node } = await actionStory(checking('canary'), scripts);
    oom(node);
    await ending(world, node);
    const fault = node.fault('Flaky', 'mend,replace');
    await world.run('1m');
    node.uncordon();
    node.request('retry');
    await world.until(() => node.story.includes('mend'));

    fault.clear();

    expect(await ending(world, node)).toMatchObject({ reason: 'AlertResolved' });
  });
});
