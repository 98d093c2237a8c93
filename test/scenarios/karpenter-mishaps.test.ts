import { describe, expect, it } from 'vitest';
import type { World } from '../sim/world.js';
import type { Machine } from '../sim/world/machine.js';
import {
  DO_NOT_DISRUPT,
  expectNothingOfOurs,
  karpenterStory,
  pendingPods,
  stageOf,
} from './karpenter-story.js';
import { ending, expectRepaired, oom, oops, outcomes, told } from './story.js';

/** The moments of a replacement in a full cluster. */
const MOMENTS: Record<string, (world: World, node: Machine) => unknown> = {
  'the cordon': (_, node) => node.cordoned,
  'the placeholder': (_, node) => node.timeOf('reserve'),
  'the launch': (world) => world.machines.length > 3,
  "the new node's shield": (world) => world.machines[3]?.node?.annotations[DO_NOT_DISRUPT],
  'the first eviction': (world, node) => node.timeOf('evict') < world.now - 100,
  "the claim's deletion": (_, node) => node.timeOf('deleteClaim'),
  'the shutdown': (_, node) => node.state === 'shutting-down',
};
const ALL = Object.keys(MOMENTS);
const REVERSIBLE = ALL.slice(0, 5);

async function replacementAt(moment: string) {
  const told = await karpenterStory({ full: true });
  oops(told.node);
  await told.world.until(() => MOMENTS[moment](told.world, told.node));
  return told;
}

describe('Karpenter', () => {
  it.each(REVERSIBLE)('may remove the node first, after %s', async (moment) => {
    const { world, node } = await replacementAt(moment);

    world.karpenter.deleteClaim(node.claim, 'person');
    await world.run('15m');

    expect(outcomes(node)).toEqual(['Cancelled']);
    expect(node.status.failure).toBeUndefined();
    expect(node.story).not.toContain('uncordon');
    expect(pendingPods(world)).toEqual([]);
    expectNothingOfOurs(world);
  });

  it('may end a node whose reboot is slow', async () => {
    const { world, node } = await karpenterStory();
    node.bootsIn = '10m';

    oom(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled' });
    expect(node.claim.deletedBy).toBe('StatusCheck');
    await world.run('2m');
    expectNothingOfOurs(world);
  });

  it('may begin to remove a node while its reboot is being verified', async () => {
    const { world, node } = await karpenterStory();
    oom(node, { curedBy: [] });
    await world.until(() => stageOf(node) === 'Verifying');
    world.workloads.add({ name: 'stubborn', on: [node.name], pod: { doNotDisrupt: 'true' } });

    world.karpenter.deleteClaim(node.claim, 'person');

    expect(await ending(world, node)).toMatchObject({
      outcome: 'Cancelled',
      reason: 'BeingRemoved',
    });
  });

  it.each(ALL)('may be down for an hour from %s', async (moment) => {
    const { world, node } = await replacementAt(moment);

    const restore = world.karpenter.outage();
    await world.run('1h');
    expect(node.status.repair?.slot).toBeUndefined();
    expect(pendingPods(world).filter((name) => !/^placeholder/.test(name))).toEqual([]);
    expect(told(world, /Approval needed|is slow to terminate|Repaired/)).not.toEqual([]);
    restore();
    await world.run('10m');

    expect(outcomes(node)).toEqual(['Repaired']);
    expect(node.node).toBeUndefined();
    expectNothingOfOurs(world);
  });

  it('need not be up for a reboot, or for a dead node to be fenced', async () => {
    const { world, node, second } = await karpenterStory();
    const restore = world.karpenter.outage();

    oom(node);
    await expectRepaired(world, node);
    second.die();
    await expectRepaired(world, second);

    restore();
    await world.run('2m');
    expect(second.node).toBeUndefined();
    expectNothingOfOurs(world);
  });

  it.each([
    ['replaced', oops],
    ['rebooted', oom],
  ])('may run on the node that is %s', async (_, fault) => {
    const { world, node } = await karpenterStory({ full: fault === oops });
    world.karpenter.runOn(node.name);

    fault(node);
    await expectRepaired(world, node);
    await world.run('2m');

    expect(world.workloads.of('karpenter')).toMatchObject([{ ready: true }]);
    expectNothingOfOurs(world);
  });

  it('may run on the node that dies', async () => {
    const { world, node } = await karpenterStory({ full: true });
    world.karpenter.runOn(node.name);

    node.die();
    await expectRepaired(world, node);

    expect(pendingPods(world)).toEqual([]);
    expectNothingOfOurs(world);
  });
});

describe('a replacement', () => {
  it.each(REVERSIBLE)('leaves nothing if it is cancelled after %s', async (moment) => {
    const { world, node } = await replacementAt(moment);

    node.request('cancel');

    expect(await ending(world, node)).toMatchObject({
      outcome: 'Cancelled',
      reason: 'CancelledByRequest',
    });
    expect(node.story).not.toContain('deleteClaim');
    await world.run('5m');
    expectNothingOfOurs(world);
  });

  it.each(ALL)('leaves nothing if its report is deleted after %s', async (moment) => {
    const { world, node } = await replacementAt(moment);
    world.alertmanager.silence({ node: node.name });

    world.reports.remove(node.report.metadata.name);
    await world.run('10m');

    expectNothingOfOurs(world);
  });

  it('loses its placeholder with its report, although no receiver runs', async () => {
    const { world, node } = await replacementAt('the placeholder');
    world.on('deletePlaceholder', () => world.fail('the receiver deletes the placeholder'));
    world.leader.kill();

    world.reports.remove(node.report.metadata.name);
    await world.run('2s');

    expect(world.karpenter.placeholders.pods).toEqual([]);
  });

  it('asks again if it finds a placeholder that a Node owns, as after an upgrade', async () => {
    const { world, node } = await replacementAt('the placeholder');
    const [placeholder] = world.karpenter.placeholders.pods;
    placeholder.ownedByNode = true;

    await expectRepaired(world, node);

    expect(node.story.slice(0, 4)).toEqual(['cordon', 'reserve', 'reserve', 'evict']);
  });

  it.each(['the placeholder', 'the first eviction'])(
    'leaves nothing if its report is deleted after %s, and made again before the leader looks',
    async (moment) => {
      const { world, node } = await replacementAt(moment);
      const { metadata, spec } = node.report;
      world.leader.kill();
      world.alertmanager.silence({ node: node.name });

      world.reports.remove(metadata.name);
      world.reports.create({ metadata, spec });
      await world.run('10m');

      expectNothingOfOurs(world);
    },
  );

  it.each(REVERSIBLE)('stops if karpenter.enabled is switched off after %s', async (moment) => {
    const { world, node } = await replacementAt(moment);

    world.karpenter.setEnabled(false);

    expect(await ending(world, node)).toMatchObject({
      outcome: 'Cancelled',
      reason: 'UnsupportedNode',
    });
    expect(node.story).not.toContain('deleteClaim');
    // The permission to delete the placeholder went with the setting, and comes back with it.
    for (const { annotations } of world.nodes.byName.values()) expect(annotations).toEqual({});
    node.optOut();
    world.karpenter.setEnabled(true);
    await world.run('6m');
    expectNothingOfOurs(world);
  });

  it.each(ALL.slice(5))(
    'is finished if karpenter.enabled is switched off after %s',
    async (moment) => {
      const { world, node } = await replacementAt(moment);

      world.karpenter.setEnabled(false);

      await expectRepaired(world, node);
      expectNothingOfOurs(world);
    },
  );

  it('without a new node is finished too', async () => {
    const { world, node } = await karpenterStory();
    oops(node);
    await world.until(() => node.timeOf('deleteClaim'));

    world.karpenter.setEnabled(false);

    await expectRepaired(world, node);
  });
});

describe.each(['crash-before', 'crash-after', 'lost-answer'] as const)(
  'with a %s at any one write',
  (mishap) => {
    const CALLS = ['reserve', 'reboot', 'deleteClaim', 'terminate'];

    it.each([
      ['a reboot', {}, oom, ['reboot']],
      ['a replacement in a full cluster', { full: true }, oops, ['reserve', 'deleteClaim']],
      ["a stopped node's replacement", {}, (node) => node.stop(), ['terminate']],
    ])('%s repeats and forgets nothing', async (_, options, fault, calls) => {
      let write = 0;
      for (let struck = true; struck; write++) {
        const { world, node, invariants } = await karpenterStory(options);
        let left = write;
        world.interceptors.push(({ writes }) => (writes && left-- === 0 ? mishap : undefined));

        fault(node);
        await world.until(() => node.phase === 'Repaired');
        await world.run('3m');

        const timeline = world.timeline.format();
        expect(
          node.story.filter((word) => CALLS.includes(word)),
          timeline,
        ).toEqual(calls);
        expect(outcomes(node), timeline).toEqual(['Repaired']);
        expect(world.machines, timeline).toHaveLength(calls.includes('reserve') ? 4 : 3);
        expectNothingOfOurs(world);
        await invariants.checkNothingLeft();
        struck = left < 0;
      }
      expect(write).toBeGreaterThan(8);
    });
  },
);
