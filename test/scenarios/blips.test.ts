import { describe, expect, it } from 'vitest';
import {
  blockDrain,
  ending,
  expectRefusal,
  NO_ALERTMANAGER,
  oom,
  oops,
  outcomes,
  story,
} from './story.js';

async function blip(world, node, span: string) {
  const fault = node.cutOff();
  await world.until(() => node.node.ready === 'Unknown');
  await world.run(span);
  fault.clear();
}

async function flicker(world, node) {
  const fault = node.turnNotReady();
  await world.run('5s');
  fault.clear();
}

describe('seconds of Ready=Unknown', () => {
  it('do not pass for a dead node because a notify step saw them', async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    const raise = (problem, remediation) =>
      world.post([world.alert({ node: node.name, problem, remediation })]);
    blockDrain(world, node);
    const fault = node.cutOff();
    await world.until(() => node.node.ready === 'Unknown');
    await raise('Noisy', 'notify,drain');
    await world.until(() => node.reason === 'Notified');

    await raise('OOMKilling', 'reboot');
    await world.run('45s');
    fault.clear();
    await world.run('10m');

    expect(node.story).not.toContain('reboot');
  });

  it('let no waiting reboot past the preview and the budgets', async () => {
    const { world, node } = await story();
    blockDrain(world, node);
    world.workloads.add({ name: 'training', on: [node.name], pod: { doNotDisrupt: 'true' } });
    oom(node);
    await expectRefusal(world, node, 'DoNotDisrupt');

    await blip(world, node, '35s');
    await world.run('10m');

    expect(world.touched).toEqual([]);
  });

  it("let no replacement past its pool's halt", async () => {
    const { world, node, second } = await story();
    oom(node, { curedBy: [] });
    await ending(world, node);
    oops(second);
    await expectRefusal(world, second, 'PoolHalted');

    await blip(world, second, '2s');
    await world.run('20m');

    expect(second.actions).toEqual([]);
  });

  it('take no slot from a dead node, and fail no repair that only queues', async () => {
    const { world, node, second, third } = await story({ pools: { web: 20 } });
    blockDrain(world, node);
    oops(node);
    await world.run('20s');
    oom(second);
    await blip(world, second, '5s');

    third.die();

    await world.until(() => third.phase === 'Repaired', '10m');
    await world.run('1h');
    expect(outcomes(second)).not.toContain('Failed');
  });
});

describe('seconds of Ready=False', () => {
  it('replace no node for a stale NotReady alert', async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    await world.post([
      world.alert({ node: node.name, problem: 'NotReady', remediation: 'replace' }),
    ]);
    await world.run('10m');

    await flicker(world, node);
    await world.run('20m');

    expect(world.touched).toEqual([]);
  });

  it('escalate no restart whose verification had to wait for Alertmanager', async () => {
    const { world, node } = await story();
    node.fault('Stuck', 'restart-kubelet,reboot');
    await world.until(() => node.reason === 'Verifying');
    const end = world.outage('alertmanager');
    await world.run('5m');
    end();
    await world.run('3m');

    await flicker(world, node);
    await world.run('15m');

    expect([node.phase, ...node.story]).toEqual(['Repaired', 'restart-kubelet']);
  });
});

describe('an alert that resolves and fires again', () => {
  it('lifts no failure', async () => {
    const { world, node, second } = await story();
    const fault = oom(node, { curedBy: [] });
    await ending(world, node);
    oops(second);

    world.alertmanager.resolve({ ...fault.alert, node: node.name });
    await world.run('5s');
    world.alertmanager.fire({ ...fault.alert, node: node.name });
    await world.run('4h');

    expect([node.story, second.story]).toEqual([['cordon', 'evict', 'reboot'], []]);
  });

  it('keeps its cordon when it had only expired', async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    const alert = world.alert({ node: node.name, problem: 'DiskWorn', remediation: 'cordon' });
    await world.post([alert]);
    await world.run('20m');

    await world.post([alert]);
    await world.run('5m');

    expect(node.story).toEqual(['cordon']);
  });
});
