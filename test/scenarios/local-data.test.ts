import { describe, expect, it } from 'vitest';
import { onlyOn, ZONE } from '../sim/world/workloads.js';
import { DO_NOT_DISRUPT, expectNothingOfOurs, karpenterStory } from './karpenter-story.js';
import { expectRefusal, expectRepaired, oom, story, told } from './story.js';

const DB = { name: 'db', kind: 'StatefulSet' } as const;
const having = (key: string, value: string) => [
  [{ key, operator: 'In' as const, values: [value] }],
];
const writer = (pod: object) => ({ ...DB, pod: { hostPaths: ['/data/pg'], ...pod } });

const DATABASES = [
  ['a claimed hostPath volume', { ...DB, hostPath: true }, 'data-db-0'],
  ['the hostPath of a pod that names the node', writer({ nodeTerms: onlyOn('web-1') }), '/data/pg'],
  ['the hostPath of a pod that is made on it', writer({ skipsScheduler: true }), '/data/pg'],
  [
    'the hostPath of a pod that selects a label of this node alone',
    writer({ nodeTerms: having('role', 'db') }),
    '/data/pg',
  ],
] as const;

async function withData(workload) {
  const scene = await story({ zones: ['a'] });
  scene.node.edit({ labels: { role: 'db' } });
  scene.world.workloads.add({ ...workload, on: [scene.node.name] });
  return scene;
}

describe.each(DATABASES)('%s', (_, workload, name) => {
  it('is named to a person, and goes only once they approve', async () => {
    const { world, node } = await withData(workload);

    node.cutOff();
    await world.run('1h');

    expect([node.reason, node.actions]).toEqual(['LocalVolumeAtRisk', []]);
    expect(told(world, /Approval needed/)).toEqual([expect.stringContaining(name)]);
    node.request('approve');
    await expectRepaired(world, node);
  });

  it('is still known after the fence has released its pod', async () => {
    const { world, node } = await withData(workload);

    node.stop();
    await world.run('1h');

    expect([node.state, node.reason]).toEqual(['stopped', 'LocalVolumeAtRisk']);
    expect(node.story).toEqual(['taint', 'evict']);
  });

  it('is still known after a reboot has evicted its pod', async () => {
    const { world, node } = await withData(workload);
    world.config.drain.unplaceablePods = 'evict';

    node.fault('Stuck', 'reboot,replace', { curedBy: [] });
    await world.run('1h');

    expect([node.state, node.reason]).toEqual(['running', 'LocalVolumeAtRisk']);
    expect(node.story).toContain('reboot');
  });
});

describe('data on the machine', () => {
  it('is known from a pinned pod that someone else has evicted', async () => {
    const { world, node } = await withData(writer({ nodeTerms: onlyOn('web-1') }));
    node.turnNotReady();
    world.workloads.remove(world.workloads.of('db')[0]);

    await expectRefusal(world, node, 'LocalVolumeAtRisk', /\/data\/pg of StatefulSet shop\/db/);
  });

  it('holds nothing back once its volume has been deleted', async () => {
    const { world, node } = await withData({ ...DB, kind: 'Bare', hostPath: true });
    node.cutOff();
    await expectRefusal(world, node, 'LocalVolumeAtRisk');

    world.workloads.remove(world.workloads.of('db')[0]);
    world.workloads.volumes.delete('data-db-0');

    await expectRepaired(world, node);
  });

  it.each([
    ["a DaemonSet's hostPath", { ...writer({}), kind: 'DaemonSet' }],
    ["the hostPath of a node's helper", { ...writer({}), kind: 'Helper' }],
    ['the hostPath of a pod that may run anywhere', writer({})],
    ['a pinned pod without one', { ...DB, pod: { nodeTerms: onlyOn('web-1') } }],
    ['an EBS volume in a zone of one node', { ...DB, volumeDetachesIn: '5s' }],
    ['the hostPath of a pod that selects its zone', writer({ nodeTerms: having(ZONE, 'a') })],
  ] as const)('is not %s: the dead node goes as fast as any', async (_, workload) => {
    const { world, node } = await story({ zones: ['a', 'b', 'c'] });
    world.workloads.add({ ...workload, on: [node.name] });

    node.die();

    await world.until(() => node.story.includes('terminate'), '4m');
  });

  it('is not an emptyDir, and the notice says whose went', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'cache', on: [node.name], pod: { usesEmptyDir: true } });

    node.die();
    await expectRepaired(world, node);

    expect(told(world, /Repaired/).join()).toMatch(/emptyDir: \w+ shop\/cache$/m);
  });
});

describe('a Karpenter node that we have emptied', () => {
  const SHARD = { ...DB, volumeDetachesIn: '5s', local: true } as const;

  async function withShard(bindsIn = '30s') {
    const scene = await karpenterStory();
    scene.world.workloads.add({ ...SHARD, bindsIn, on: [scene.node.name] });
    const expectShardBack = async () => {
      await scene.world.run('15m');
      expect(scene.world.workloads.of('db')).toMatchObject([{ nodeName: 'flex-1', ready: true }]);
      expectNothingOfOurs(scene.world);
    };
    return { ...scene, expectShardBack };
  }

  it.each(['3s', '12m'])(
    'keeps its shield for the pod of a local volume that binds in %s',
    async (bindsIn) => {
      const { world, node, expectShardBack } = await withShard(bindsIn);

      oom(node);
      await expectRepaired(world, node);

      await expectShardBack();
    },
  );

  it('keeps it while the controller has yet to make that pod again', async () => {
    const { world, node, expectShardBack } = await withShard();
    const resume = world.workloads.stallControllers();

    oom(node);
    await expectRepaired(world, node);
    await world.run('3m');
    resume();

    await expectShardBack();
  });

  it('keeps it when its stopped machine is started again', async () => {
    const { world, node, expectShardBack } = await withShard();
    node.stop();
    await expectRefusal(world, node, 'LocalVolumeAtRisk');
    await world.run('30m');

    node.start();

    await expectShardBack();
  });

  it('loses it in the end if no pod wants to come back', async () => {
    const { world, node } = await withShard();
    world.workloads.stallControllers();

    oom(node);
    await expectRepaired(world, node);

    await world.until(() => !node.node?.annotations[DO_NOT_DISRUPT], '11m');
  });
});
