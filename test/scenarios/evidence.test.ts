import { describe, expect, it } from 'vitest';
import { expectRefusal, expectRepaired, NO_ALERTMANAGER, oom, story, told } from './story.js';

describe('a rule that names a condition', () => {
  const FATAL = 'CperHardwareErrorFatal';

  it('gets no repair of a Node that does not have it, and a person hears of that', async () => {
    const { world, node } = await story();

    node.fault(FATAL, 'replace', { condition: FATAL, forged: true });
    await expectRefusal(world, node, 'ConditionNotTrue', /CperHardwareErrorFatal/);
    await world.run('2h');

    expect(world.touched).toEqual([]);
    expect(told(world, /ConditionNotTrue/)).toHaveLength(1);
  });

  it('gets its repair as soon as the Node has it', async () => {
    const { world, node } = await story();
    node.fault(FATAL, 'replace', { condition: FATAL, forged: true });
    await world.run('1m');

    node.fault(FATAL, 'replace', { condition: FATAL });
    await world.run('5s');

    expect(node.cordoned).toBe(true);
    await expectRepaired(world, node);
  });

  it('finishes a repair whose condition clears on the way', async () => {
    const { world, node } = await story();
    const fault = node.fault(FATAL, 'replace', { condition: FATAL });
    await world.until(() => node.cordoned);

    fault.clear();

    await expectRepaired(world, node);
  });

  it('cannot keep a dead node from its replacement by asking for a restart', async () => {
    const { world, node } = await story();
    node.hangKubelet({ forged: true, firesAfter: 0 });

    await world.until(() => node.state === 'terminated', '10m');

    expect(node.story).not.toContain('restart-kubelet');
  });
});

describe('without alertmanager.url', () => {
  it('a silence does not uncordon a node whose repair failed', async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    oom(node, { curedBy: [] });
    await world.until(() => node.phase === 'Failed', '1h');

    world.alertmanager.silence({ node: node.name });
    await world.run('3h');

    expect([node.phase, node.cordoned]).toEqual(['Failed', true]);
  });

  it('a silence does not end a cordon step, and the resolution still does', async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    const fault = node.fault('DiskWorn', 'cordon');
    await world.until(() => node.cordoned);

    const unsilence = world.alertmanager.silence({ node: node.name });
    await world.run('1h');
    expect(node.cordoned).toBe(true);

    unsilence();
    await world.run('6m');
    fault.clear();
    await expectRepaired(world, node);
  });

  it("the Node's own condition stands in for a resolution that a silence swallowed", async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    const fault = node.fault('DiskWorn', 'cordon', { condition: 'DiskWorn' });
    await world.until(() => node.cordoned);

    world.alertmanager.silence({ node: node.name });
    fault.clear();

    await expectRepaired(world, node);
    expect(node.cordoned).toBe(false);
  });
});
