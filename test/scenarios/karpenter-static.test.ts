import { describe, expect, it } from 'vitest';
import { karpenterStory, pendingPods } from './karpenter-story.js';
import { expectRefusal, expectRepaired, millis, oops } from './story.js';

describe('a static pool', () => {
  const pool = { kind: 'static', terminationGracePeriod: '10m' } as const;

  it('with room is drained by us, gets no placeholder, and waits for the successor', async () => {
    const { world, node } = await karpenterStory({ pool });

    oops(node);
    await expectRepaired(world, node);

    expect(node.story.slice(0, 3)).toEqual(['cordon', 'evict', 'deleteClaim']);
    expect(node.status.history[0].successorID).toBe(world.machine('flex-4').instanceId);
  });

  it('without room deletes the claim first, but only once a person knows what that overrides', async () => {
    const { world, node } = await karpenterStory({ pool, full: true });

    oops(node);
    await expectRefusal(world, node, 'NoRoom', /overrides budgets after .* 10m/);
    await world.run('30m');
    expect(world.touched).toEqual([]);

    node.request('approve');
    await expectRepaired(world, node);
    expect(node.story.slice(0, 2)).toEqual(['cordon', 'deleteClaim']);
    expect(pendingPods(world)).toEqual([]);
  });

  it("takes neither a rule's approval nor a volume's for that", async () => {
    const { world, node } = await karpenterStory({ pool, full: true });
    node.localVolumes.add('scratch');
    world.workloads.volumes.set('scratch', node.zone);

    oops(node, { labels: { approval: 'required' } });
    for (const reason of ['AwaitingApproval', 'LocalVolumeAtRisk', 'NoRoom']) {
      await expectRefusal(world, node, reason);
      expect(world.touched).toEqual([]);
      node.request('approve');
    }

    await expectRepaired(world, node);
  });

  it('needs no approval for a dead node', async () => {
    const { world, node } = await karpenterStory({ pool, full: true });
    const start = world.now;

    node.stop();
    await expectRepaired(world, node);

    expect(world.now - start).toBeLessThan(millis('10m'));
    expect(pendingPods(world)).toEqual([]);
  });
});
