import { describe, expect, it } from 'vitest';
import {
  blockDrain,
  ending,
  EXCLUDED,
  expectNoMarks,
  expectRepaired,
  millis,
  oom,
  oops,
  outcomes,
  SHIELD,
  steps,
  story,
  told,
} from './story.js';

describe('a reboot', () => {
  it('cordons, drains, reboots, verifies and uncordons, and says so', async () => {
    const { world, node } = await story();

    oom(node, { message: 'Out of memory: Killed process 4711 (java)' });

    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
    expect(node.phase).toBe('Repaired');
    expectNoMarks(node);
    expect(new Set(node.events.map(({ reason }) => reason))).toEqual(
      new Set(['NodeRepairStart', 'NodeRepairAction', 'NodeRepairSucceed']),
    );
    expect(world.notices).toHaveLength(1);
    for (const words of [
      'sim',
      'web-1',
      node.instanceId,
      'reboot',
      'OOMKilling',
      'process 4711',
      '09:01',
    ]) {
      expect(world.notices[0].body).toContain(words);
    }
    expect(await world.metric('repairs_total', { outcome: 'Repaired' })).toBe(1);
    expect(await world.metric('steps_total', { step: 'reboot', outcome: 'Succeeded' })).toBe(1);
  });

  it('is proved by a new boot ID even if the node was never seen NotReady', async () => {
    const { world, node } = await story();
    node.bootsIn = '20s';

    oom(node);

    await expectRepaired(world, node);
    expect(world.timeline.format()).not.toContain('Ready=Unknown');
  });

  it('is not assumed: with the boot ID unchanged, the ladder climbs at the deadline', async () => {
    const { world, node } = await story();
    node.ignoresReboot = true;
    const fault = node.fault('OOMKilling', 'reboot,replace');
    await world.until(() => node.story.includes('reboot'));

    fault.clear();

    await ending(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'detach', 'terminate', 'deleteNode']);
    expect(node.timeOf('detach') - node.timeOf('reboot')).toBeCloseTo(millis('15m'), -4);
  });

  it('is not replaced for the NotReady that it causes', async () => {
    const { world, node } = await story();
    node.bootsIn = '12m';

    oom(node);

    await expectRepaired(world, node);
    await world.run('1h');
    expect(node.report.spec.alerts.map(({ problem }) => problem)).toContain('NotReady');
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });

  it('gives way to a replacement when the node has not come back by the deadline', async () => {
    const { world, node } = await story();
    node.bootsIn = '1d';

    oom(node);

    await world.until(() => node.state === 'terminated');
    expect(node.timeOf('detach') - node.timeOf('reboot')).toBeGreaterThan(millis('14m59s'));
  });

  it('goes on when its alert resolves, since a window sliding past cures nothing', async () => {
    const { world, node } = await story();
    const unblock = blockDrain(world, node);
    const fault = oom(node);
    await world.until(() => node.cordoned);

    fault.clear();
    await world.run('5m');
    unblock();

    await expectRepaired(world, node);
    expect(node.boots).toBe(2);
  });

  it('is no failure when the group terminates the instance meanwhile', async () => {
    const { world, node, second } = await story();
    oom(node);
    await world.until(() => node.booting);

    node.terminate();

    expect((await ending(world, node)).outcome).not.toBe('Failed');
    oom(second);
    await expectRepaired(world, second);
  });

  it("keeps the console's tail and the node's conditions, capped", async () => {
    const { world, node } = await story();
    node.consoleOutput = `${'[   1.0] noise\n'.repeat(20_000)}[   2.0] Kernel panic`;

    oom(node, { condition: 'KernelDeadlock' });
    await world.until(() => node.story.includes('reboot'));

    const { evidence } = node.status;
    expect(evidence.console).toMatch(/Kernel panic$/);
    expect(evidence.console.length).toBeLessThan(20_000);
    expect(evidence.conditions.join()).toContain('KernelDeadlock');
  });

  it('goes ahead without the console output', async () => {
    const { world, node } = await story();
    world.on('consoleOutput', 'denied', Infinity);

    oom(node);

    await expectRepaired(world, node);
    expect(node.status.evidence.console).toContain('denied');
  });
});

describe('verification', () => {
  it('uncordons only when the alert has cleared and stayed so for verify.settle', async () => {
    const { world, node } = await story({ config: { verify: { settle: '4m' } } });
    const fault = oom(node, { curedBy: [] });
    await world.until(() => node.boots === 2 && !node.booting);
    await world.run('5m');

    fault.clear();
    const clearedAt = world.now;

    await expectRepaired(world, node);
    expect(node.timeOf('uncordon') - clearedAt).toBeGreaterThan(millis('4m'));
  });

  it('starts the settling again when the node turns NotReady during it', async () => {
    const { world, node } = await story({ config: { verify: { settle: '3m' } } });
    oom(node);
    await world.until(() => node.status?.repair?.steps[0]?.progress.verdict);
    await world.run('2m');

    const blip = node.turnNotReady();
    await world.run('20s');
    blip.clear();
    const readyAt = world.now;

    await ending(world, node);
    expect(node.timeOf('uncordon') - readyAt).toBeGreaterThanOrEqual(millis('3m'));
  });

  it('fails a step whose alert has not cleared within verify.timeout', async () => {
    const { world, node } = await story();
    oom(node, { curedBy: [] });
    await world.until(() => node.boots === 2 && !node.booting);
    const bootedAt = world.now;

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'NotCured' });
    expect(world.now - bootedAt).toBeCloseTo(millis('10m'), -4);
    expect(node.events.at(-1)).toMatchObject({ reason: 'NodeRepairFailed', type: 'Warning' });
    expect(told(world, /fail/i)).toHaveLength(1);
  });
});

describe('escalation', () => {
  const ladder = (node) => node.fault('ReadonlyFilesystem', 'reboot,replace');

  it('takes the next step when the problem returns within escalationWindow', async () => {
    const { world, node } = await story();
    ladder(node);
    await expectRepaired(world, node);
    await world.run('50m');

    ladder(node);

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Succeeded', 'replace Succeeded']);
  });

  it('starts from the first step when it returns later', async () => {
    const { world, node } = await story();
    ladder(node);
    await expectRepaired(world, node);
    await world.run('61m');

    ladder(node);

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Succeeded', 'reboot Succeeded']);
  });

  it('fails, with no second reboot, when it returns and no step is left', async () => {
    const { world, node } = await story();
    oom(node);
    await expectRepaired(world, node);

    oom(node);
    await world.run('30m');

    expect([node.phase, node.boots]).toEqual(['Failed', 2]);
  });

  it('goes on past the last step if another open alert asks for a stronger one', async () => {
    const { world, node } = await story();
    oom(node, { curedBy: [] });
    await world.until(() => node.booting);

    oops(node);

    await world.until(() => node.phase === 'Repaired');
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'detach', 'terminate', 'deleteNode']);
    expect(outcomes(node)).not.toContain('Failed');
  });

  it('runs one repair at a time on a node, and serves afterwards what arrived during it', async () => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.cordoned);

    node.fault('NTPProblem', 'restart-ntp');

    await world.until(() => outcomes(node).length === 2);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon', 'restart-ntp']);
  });

  it('gives no second reboot to an alert from before the first that is slow to clear', async () => {
    const { world, node } = await story();
    oom(node);
    await world.run('5s');
    const slow = node.fault('SystemdOffline', 'reboot', { curedBy: [] });
    await world.until(() => node.boots === 2 && !node.booting);

    await world.run('4m');
    slow.clear();
    await world.run('1h');

    expect(node.boots).toBe(2);
  });

  it('serves the strongest first step among waiting alerts', async () => {
    const { world, node } = await story();
    const resume = world.pause('upgrade');
    node.fault('PLEGUnhealthy', 'restart-runtime,replace');
    await world.run('1m');
    oom(node);
    await world.run('1m');

    resume();

    await ending(world, node);
    expect(steps(node)[0]).toBe('reboot Succeeded');
  });
});

describe('handing over to a stronger step', () => {
  it('replaces no node for an alert whose resolution was lost', async () => {
    const { world, node } = await story();
    oom(node, { curedBy: [] });
    await world.until(() => node.booting);
    await world.run('2m');
    const fault = oops(node);
    await world.run('1m');

    world.alertmanager.deliveries = () => [];
    fault.clear();
    await world.run('1h');

    expect([node.phase, ...node.story]).toEqual(['Failed', 'cordon', 'evict', 'reboot']);
  });

  it('still fails, keeps the cordon and tells when a breaker stops that step', async () => {
    const { world, node } = await story({ pools: { web: 6 } });
    oom(node, { curedBy: [] });
    await world.until(() => node.booting);

    for (const each of world.machines) oops(each);
    await world.run('1h');

    expect(node.cordoned).toBe(true);
    expect(told(world, /failed.*OOMKilling on web-1/)).toHaveLength(1);
  });

  it('does not say Repaired when that step cures only its own alert', async () => {
    const { world, node } = await story();
    node.fault('NTPProblem', 'restart-ntp', { curedBy: [] });
    await world.until(() => node.timeOf('command'));

    oom(node);
    await world.run('1h');

    expect([node.boots, node.phase]).toEqual([2, 'Failed']);
  });
});

describe('what a reboot leaves behind', () => {
  it('keeps a cordon and an exclusion label that were there before', async () => {
    const { world, node } = await story();
    node.edit({ unschedulable: true, labels: { [EXCLUDED]: 'mine' } });

    oom(node);

    await expectRepaired(world, node);
    expect(node.node).toMatchObject({ unschedulable: true, labels: { [EXCLUDED]: 'mine' } });
  });

  it('lifts its own cordon although the first uncordon meets a conflict', async () => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.booting);

    world.on('changeNode', 'conflict');

    await expectRepaired(world, node);
    expect(world.timeline.format()).toContain('changeNode web-1: conflict');
    expectNoMarks(node);
  });

  describe.each([undefined, 'false', 'true'])('with scale-down-disabled %s before', (earlier) => {
    it.each(['Repaired', 'Failed', 'Cancelled'])(
      'shields the node, and restores it when %s',
      async (outcome) => {
        const { world, node } = await story();
        if (earlier) node.edit({ annotations: { [SHIELD]: earlier } });
        oom(node, { curedBy: outcome === 'Failed' ? [] : ['reboot'] });

        await world.until(() => (outcome === 'Cancelled' ? node.cordoned : node.booting));
        expect(node.node.annotations[SHIELD]).toBe('true');
        if (outcome === 'Cancelled') node.request('cancel');

        expect(await ending(world, node)).toMatchObject({ outcome });
        expect(node.node.annotations[SHIELD]).toBe(earlier);
      },
    );
  });
});
