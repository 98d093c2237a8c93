import { describe, expect, it } from 'vitest';
import {
  atEachWrite,
  ending,
  expectRepaired,
  oom,
  outcomes,
  story,
  told,
  watchGap,
} from './story.js';

const SURGE = { drain: { surge: true } };

async function withOnlyReplica(workload = {}, config = SURGE) {
  const scene = await story({ config });
  const { world, node } = scene;
  const [pod] = world.workloads.add({
    name: 'cart',
    on: [node.name],
    deployment: 'rolling',
    ...workload,
  });
  return { ...scene, pod, gap: watchGap(world, 'cart') };
}

function expectOneOwnedPod({ workloads }) {
  const pods = workloads.of('cart').filter(({ deleteBy }) => !deleteBy);
  expect(pods.map(({ surged }) => Boolean(surged))).toEqual([false]);
}

describe("a Deployment's only pod", () => {
  it.each([{}, { minAvailable: 1 }])('moves with no gap, with %o', async (budget) => {
    const { world, node, gap } = await withOnlyReplica(budget);

    oom(node);

    await expectRepaired(world, node);
    expect([gap(), node.story.includes('surge')]).toEqual([0, true]);
    expectOneOwnedPod(world);
  });

  it('has a gap without surge, and the notice says that surge would help', async () => {
    const { world, node, gap } = await withOnlyReplica({}, {});

    oom(node);

    await expectRepaired(world, node);
    expect([gap(), node.story.includes('surge')]).toEqual([5, false]);
    expect(told(world, /Deployment shop\/cart had no other pod; drain.surge/)).toHaveLength(1);
  });

  it('blocks the drain by its budget without surge, and the notice says so', async () => {
    const { world, node } = await withOnlyReplica({ minAvailable: 1 }, {});

    oom(node);

    expect((await ending(world, node)).message).toContain('drain.surge would move it');
  });

  it.each([
    ['allows no second copy', { deployment: 'recreate' }],
    ['ignores the cordon', { pod: { tolerations: [{ operator: 'Exists' }] } }],
    ['has a volume for one node', { volumeDetachesIn: '5s' }],
    ['serves on another node too', { on: ['web-1', 'web-2'] }],
  ])('gets no twin if its Deployment %s', async (_, workload) => {
    const { world, node } = await withOnlyReplica(workload);

    oom(node);

    await expectRepaired(world, node);
    expect(node.story).not.toContain('surge');
  });

  it.each([
    ['the drain times out', () => undefined, 'Failed'],
    ['a person cancels', ({ node }) => node.request('cancel'), 'Cancelled'],
  ])(
    'serves on and gets its owner back if its twin is never Ready and %s',
    async (_, end, outcome) => {
      const scene = await withOnlyReplica();
      const { world, node, pod, gap } = scene;
      pod.workload.crashes = true;
      oom(node);
      await world.until(() => pod.surged);
      await world.run('5m');

      end(scene);

      expect(await ending(world, node)).toMatchObject({ outcome });
      expect([gap(), pod.deleteBy, node.boots]).toEqual([0, undefined, 1]);
      expectOneOwnedPod(world);
    },
  );

  it('is evicted like any other if its twin is refused', async () => {
    const { world, node } = await withOnlyReplica();
    world.on('setSurged', 'denied', Infinity);

    oom(node);

    await expectRepaired(world, node);
    expectOneOwnedPod(world);
  });

  it('is evicted if its Deployment is deleted meanwhile', async () => {
    const { world, node, pod } = await withOnlyReplica();
    pod.workload.crashes = true;
    oom(node);
    await world.until(() => pod.surged);

    pod.workload.deleted = true;

    await expectRepaired(world, node);
    expect(world.workloads.pods.has(pod)).toBe(false);
  });

  it('gets its owner back if the report is deleted', async () => {
    const { world, node, pod } = await withOnlyReplica();
    pod.workload.crashes = true;
    const fault = oom(node);
    await world.until(() => pod.surged);
    fault.clear();
    await world.run('1m');

    world.reports.remove(node.report.metadata.name);

    await world.until(() => !pod.surged, '1m');
    expectOneOwnedPod(world);
  });

  it.each(['crash-before', 'crash-after', 'lost-answer'] as const)(
    'has no gap and keeps an owner, with a %s at any one write',
    (mishap) =>
      atEachWrite(mishap, async (strike) => {
        const { world, node, gap, invariants } = await withOnlyReplica({ minAvailable: 1 });
        strike(world);

        oom(node);
        await world.until(() => node.phase === 'Repaired');
        await world.run('2m');

        const surges = node.story.filter((word) => word === 'surge').length;
        expect([gap(), surges, node.boots, ...outcomes(node)], world.timeline.format()).toEqual([
          0,
          1,
          2,
          'Repaired',
        ]);
        expectOneOwnedPod(world);
        await invariants.checkNothingLeft();
      }),
  );
});

describe('a dry run', () => {
  async function rehearse(workload, drain = {}) {
    const { world, node } = await withOnlyReplica(workload, { dryRun: true, drain });
    oom(node);
    const found = await ending(world, node);
    expect(world.touched).toEqual([]);
    expect(world.notices.map(({ subject }) => subject)).toEqual([
      expect.stringContaining('Dry run'),
    ]);
    return found;
  }

  it('names the pods that it would evict and surge', async () => {
    const { reason, message } = await rehearse({ minAvailable: 1 }, { surge: true });

    expect(reason).toBe('DryRun');
    expect(message).toMatch(/would evict shop\/app-p\d+\. It would start a twin of shop\/cart/);
  });

  it('is blocked by a budget that can never open, and says that surge would help', async () => {
    const { reason, message } = await rehearse({ minAvailable: 1 });

    expect(reason).toBe('EvictionBlocked');
    expect(message).toMatch(/Budget shop\/cart can never allow.*drain.surge would move shop\/cart/);
    expect(message).not.toContain('Every guard agrees');
  });

  it('is recorded when a protected pod would block it', async () => {
    expect(await rehearse({ pod: { doNotDisrupt: 'true' } })).toMatchObject({
      outcome: 'DryRun',
      reason: 'DoNotDisrupt',
    });
  });

  it('says that it would go on without room', async () => {
    const { message } = await rehearse({ pod: { requests: { cpu: 3850 } } });

    expect(message).toMatch(/No other node can take shop\/cart.*would go on without room/);
  });
});
