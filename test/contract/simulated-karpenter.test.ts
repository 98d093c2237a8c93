import { describe, expect, test } from 'vitest';
import { DO_NOT_DISRUPT } from '../karpenter/port.js';
import { World } from '../sim/world.js';
import type { NodePoolOptions } from '../sim/world/karpenter.js';

// The simulator runs the stand-in that karpenter.ts holds to the real controller. These are the
// facts of that contract which also depend on what the simulator shows the stand-in.

const LARGE = { requests: { cpu: 3000 } };

function poolOf(size: number, options: Partial<NodePoolOptions> = {}) {
  const flex = { size, budgets: [{ nodes: '100%' }], ...options };
  const world = new World({ pools: {}, nodePools: { flex }, zones: ['a'], empty: true });
  const [first, second] = world.pool('flex');
  return { world, first, second, claims: () => [...world.karpenter.claims.values()] };
}

describe("the simulator's Karpenter", () => {
  test('launches a successor for a pod whose budget merely has none to spare', async () => {
    const { world, first, claims } = poolOf(1, { limits: { cpu: 4000 } });
    world.workloads.add({ name: 'cart', on: [first.name], minAvailable: 1, pod: LARGE });

    world.karpenter.deleteClaim(first.claim, 'person');
    await world.run('1m');

    expect(claims()).toHaveLength(2);
    expect(world.workloads.of('cart')).toMatchObject([{ nodeName: first.name, ready: true }]);
  });

  test('launches a node in vain for a pod whose local volume is on a cordoned one', async () => {
    const { world, first, claims } = poolOf(1);
    const shard = { kind: 'StatefulSet', volumeDetachesIn: '5s', local: true } as const;
    const [pod] = world.workloads.add({ ...shard, name: 'db', on: [first.name] });
    first.edit({ unschedulable: true, annotations: { [DO_NOT_DISRUPT]: 'true' } });

    world.workloads.delete(pod);
    await world.run('10m');

    expect(claims()).toHaveLength(2);
    expect(world.workloads.of('db')).toMatchObject([{ nodeName: '' }]);
  });

  test.each([
    ['deletes a node whose pods fit elsewhere', {}, {}, 'Underutilized'],
    ['spares it under the shield', { [DO_NOT_DISRUPT]: 'true' }, {}, undefined],
    ["spares it for its pod's budget", {}, { minAvailable: 1 }, undefined],
  ])('%s', async (_, annotations, budget, why) => {
    const { world, first, second } = poolOf(2, { consolidatesUnderused: true });
    second.edit({ annotations: { [DO_NOT_DISRUPT]: 'true' } });
    first.edit({ annotations });
    world.workloads.add({ name: 'cart', on: [first.name], ...budget });

    await world.run('1m');

    expect(first.claim.deletedBy).toBe(why);
  });
});
