import { describe, expect, it } from 'vitest';
import {
  ending,
  expectRepaired,
  millis,
  NO_ALERTMANAGER,
  oom,
  outcomes,
  slowDrain,
  story,
  told,
} from './story.js';

const OOM = { problem: 'OOMKilling', remediation: 'reboot' };
const RECORD = { problem: 'TaskHung', remediation: 'record' };

describe('deliveries', () => {
  it('counts and serves once an alert that reaches two replicas, and again after a restart', async () => {
    const { world, node } = await story({ replicas: 2, config: NO_ALERTMANAGER });
    const alert = world.alert({ ...OOM, node: node.name });

    await world.await(Promise.all(world.replicas.map((replica) => replica.record([alert]))));
    await world.until(() => node.story.includes('reboot'));
    for (const replica of world.replicas) replica.kill();
    await world.run('1m');
    await world.post([alert]);
    await world.run('1h');

    expect(world.reports.byName.size).toBe(1);
    expect(node.report.spec.alerts).toMatchObject([{ count: 1 }]);
    expect(world.calls.reboot).toBe(1);
  });

  it('takes firing after resolved for the same episode, and a later start for a new one', async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    const labels = { ...OOM, remediation: 'reboot,replace', node: node.name };
    const firing = world.alert(labels);
    const startsAt = world.now;
    await world.post([firing]);
    await world.until(() => node.boots === 2 && !node.booting);
    const resolved = world.alert(labels, { startsAt, endsAt: world.now });

    await world.post([resolved]);
    await expectRepaired(world, node);
    await world.post([firing]);
    await world.run('10s');
    await world.post([resolved]);
    await world.run('10m');

    expect(node.report.spec.alerts).toMatchObject([
      { count: 1, sources: [{ resolvedAt: resolved.endsAt }] },
    ]);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
    await world.post([world.alert(labels)]);
    expect(node.report.spec.alerts).toMatchObject([{ count: 2 }]);
    await world.until(() => node.story.includes('detach'));
  });

  it("goes by each alert's own status in a group that holds both kinds", async () => {
    const { world, node, second } = await story({ config: NO_ALERTMANAGER });
    const resume = world.pause('not yet');
    const startsAt = world.now;
    await world.post([world.alert({ ...OOM, node: second.name })]);
    await world.run('1m');

    await world.post([
      world.alert({ ...OOM, node: node.name }),
      world.alert({ ...OOM, node: second.name }, { startsAt, endsAt: world.now }),
    ]);
    resume();
    await world.run('1h');

    expect(world.touched).toEqual([node.name]);
    expect(second.report.spec.alerts[0].sources[0].resolvedAt).toBeDefined();
  });

  it('counts once the copies that two Prometheus replicas send', async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    const copy = (replica: string) =>
      world.alert({ ...OOM, node: node.name, prometheus_replica: replica });

    await world.post([copy('a')]);
    await world.run('20s');
    await world.post([copy('b')]);
    await world.run('1h');

    expect(node.report.spec.alerts).toMatchObject([{ count: 1 }]);
    expect(world.calls.reboot).toBe(1);
  });

  it('neither counts nor climbs for the repeats of a signal that lasts all day', async () => {
    const { world, node } = await story();

    node.fault('NTPProblem', 'restart-ntp,reboot', { curedBy: [] });
    await world.run('1d');

    // The reboot makes its series stale, and so begins a second episode.
    expect(node.report.spec.alerts).toMatchObject([{ count: 2 }]);
    expect(node.story).toEqual(['restart-ntp', 'cordon', 'evict', 'reboot']);
    expect(outcomes(node)).toEqual(['Failed']);
    expect(world.notices).toHaveLength(1);
  });

  it('prefers exported_node to the node that the exporter runs on', async () => {
    const { world, node, second } = await story({ config: NO_ALERTMANAGER });

    await world.post([world.alert({ ...OOM, node: node.name, exported_node: second.name })]);
    await world.run('5m');

    expect(world.touched).toEqual([second.name]);
    expect(node.report).toBeUndefined();
  });

  it('skips and counts bad alerts, without guessing, and serves the rest of their batch', async () => {
    const { world, node, second } = await story({ config: NO_ALERTMANAGER });

    await world.post([
      world.alert({ ...OOM, instance: `${second.node.internalIp}:20257` }),
      world.alert({ ...OOM, node: 'nowhere' }),
      world.alert({ ...OOM, node: second.name, remediation: 'reboot,explode' }),
      { status: 7, labels: [] },
      null,
      world.alert({ ...OOM, node: node.name }),
    ]);
    await world.run('5m');

    expect(world.touched).toEqual([node.name]);
    expect(world.reports.byName.size).toBe(1);
    for (const [reason, count] of Object.entries({
      NoNode: 1,
      UnknownNode: 1,
      UnknownStep: 1,
      Malformed: 2,
    })) {
      expect(await world.metric('alerts_skipped_total', { reason })).toBe(count);
    }
  });

  it('lets no alert from the future mute its rule', async () => {
    const { world, node } = await story();
    await world.post([
      world.alert({ ...OOM, node: node.name }, { startsAt: world.now + millis('20h') }),
    ]);
    await world.run('30m');

    for (let times = 0; times < 2; times++) {
      oom(node);
      await expectRepaired(world, node);
      await world.run('2h');
    }
  });

  it('refuses a webhook that it could not write, and serves the retry', async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    const alert = world.alert({ ...OOM, node: node.name });

    const end = world.outage('kubernetes');
    await expect(world.post([alert])).rejects.toThrow();
    end();
    await world.post([alert]);

    await world.until(() => node.story.includes('reboot'));
  });

  it('keeps the report and the metrics small under ten thousand made-up problems', async () => {
    const { world, node } = await story();
    const series = async () => (await world.leader.receiver.registry.metrics()).split('\n').length;
    oom(node);
    await world.until(() => node.cordoned);
    const before = await series();

    await world.post(
      Array.from({ length: 10_000 }, (_, index) =>
        world.alert({ ...RECORD, problem: `Made${index}`, node: node.name }),
      ),
    );

    await expectRepaired(world, node);
    expect(JSON.stringify(node.report).length).toBeLessThan(200_000);
    expect(await series()).toBeLessThan(before + 200);
  });
});

describe('lost resolutions', () => {
  it.each([
    ['a fresh look at Alertmanager', {}, '1m'],
    ["the alert's expiry", NO_ALERTMANAGER, '20m'],
  ])(
    'spares a queued node whose resolution a silence swallowed, by %s',
    async (_, config, wait) => {
      const { world, node, second } = await story({ config });
      const unblock = slowDrain(world, node);
      oom(node);
      await world.until(() => node.cordoned);
      const fault = oom(second);
      await world.until(() => second.phase === 'Waiting');

      const unsilence = world.alertmanager.silence({ node: second.name });
      fault.clear();
      await world.run(wait);
      unsilence();
      unblock();
      await world.run('1h');

      expect(world.touched).toEqual([node.name]);
      expect(second.phase).toBe('Observed');
    },
  );

  it('does not take a detector that died with its node for a recovery', async () => {
    const { world, node } = await story();
    world.prometheus.notReady = undefined;
    oom(node, { curedBy: [] });
    await world.until(() => node.boots === 2 && !node.booting);

    node.die();
    await world.until(() => node.report.spec.alerts[0].sources[0].resolvedAt);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    await world.run('1h');
    expect(node.phase).toBe('Failed');
    expect(node.cordoned).toBe(true);
  });

  it('still repairs once Alertmanager has restarted and learnt the alert again', async () => {
    const { world, node } = await story();
    const resume = world.pause('upgrade');
    oom(node);
    await world.run('1m');

    world.alertmanager.restart();
    resume();

    await expectRepaired(world, node);
  });
});

describe('record and notify', () => {
  it("keeps a recorded fault with its count, times and the detector's words, and tells nobody", async () => {
    const { world, node } = await story();

    for (let times = 0; times < 2; times++) {
      const fault = node.fault('TaskHung', 'record', { message: 'task java:42 blocked' });
      await world.run('5m');
      fault.clear();
      await world.run('5m');
    }

    const [{ count, firstSeen, startsAt }] = node.report.spec.alerts;
    expect([count, Date.parse(startsAt) - Date.parse(firstSeen)]).toEqual([2, millis('10m')]);
    expect(node.status.detectorMessages).toMatchObject([
      { message: 'task java:42 blocked', count: 2 },
    ]);
    expect([node.phase, world.touched, world.notices]).toEqual(['Observed', [], []]);
  });

  it('notifies once an episode, and touches nothing', async () => {
    const { world, node } = await story();

    const fault = node.fault('FDPressure', 'notify');
    await world.run('1h');
    expect(told(world, /FDPressure/)).toHaveLength(1);
    fault.clear();
    await world.run('2h');
    node.fault('FDPressure', 'notify');
    await world.run('1m');

    expect(told(world, /FDPressure/)).toHaveLength(2);
    expect(world.touched).toEqual([]);
  });

  it('counts them toward no breaker, verification or escalation', async () => {
    const { world, node } = await story({ pools: { web: 6 } });
    for (const each of world.machines) {
      each.fault('OOMKilling', 'record', { labels: { alertname: 'NodeFaultSeen' } });
      each.fault('OOMKilling', 'notify', { labels: { alertname: 'NodeFaultTold' } });
    }
    await world.run('1m');

    node.fault('OOMKilling', 'reboot,replace');

    await expectRepaired(world, node);
    await world.run('1h');
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });
});
