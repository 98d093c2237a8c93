import { describe, expect, it } from 'vitest';
import { SHIFTED, shiftZone } from '../sim/world/downtime.js';
import {
  WAITS_FOR_ROOM,
  blockDrain,
  expectRefusal,
  expectRepaired,
  oom,
  oops,
  story,
  told,
} from './story.js';

const FIFTEEN = { pools: { web: 15 }, zones: ['a', 'b', 'c'] };

describe('a zonal shift', () => {
  it('keeps its unreachable nodes, with one notice, until it ends', async () => {
    const { world, node } = await story(FIFTEEN);
    const end = shiftZone(world, 'a');
    const dark = world.machines.filter(({ zone }) => zone === 'a').slice(0, 3);

    const faults = dark.map((machine) => machine.cutOff());
    await world.run('3h');

    expect(world.touched).toEqual([]);
    expect(dark.map(({ reason }) => reason)).toEqual(Array(3).fill('ZoneShifted'));
    expect(told(world, /./)).toEqual([expect.stringMatching(/Zone a is shifted/)]);
    for (const fault of faults.slice(1)) fault.clear();
    end();
    await expectRepaired(world, node);
  });

  it('is news again the next time', async () => {
    const { world, node } = await story(FIFTEEN);

    for (const round of [1, 2]) {
      const end = shiftZone(world, 'a');
      const fault = oom(node);
      await world.run('20m');
      expect(told(world, /is shifted/)).toHaveLength(round);
      fault.clear();
      await world.run('20m');
      end();
      await world.run('20m');
    }
  });

  it('stops a drain under way, and leaves the node cordoned', async () => {
    const { world, node } = await story(FIFTEEN);
    const unblock = blockDrain(world, node);
    oom(node);
    await world.until(() => node.cordoned);

    shiftZone(world, 'a');
    await world.run('5s');
    unblock();
    await world.run('1h');

    expect([node.reason, node.cordoned, node.boots]).toEqual(['ZoneShifted', true, 1]);
  });

  it('suspends a replacement that has detached, which goes on afterwards', async () => {
    const { world, node } = await story(FIFTEEN);
    oops(node);
    await world.until(() => node.story.includes('detach'));

    shiftZone(world, 'a');
    await world.run('1h');
    expect([node.reason, node.state]).toEqual(['ZoneShifted', 'running']);

    node.edit({ taints: node.node.taints.filter(({ key }) => key !== SHIFTED) });
    await expectRepaired(world, node);
  });

  it('leaves no room in its zone, even for a pod that tolerates every taint', async () => {
    const { world, node, second } = await story({
      pools: { web: 2 },
      empty: true,
      ...WAITS_FOR_ROOM,
    });
    const pod = { tolerations: [{ operator: 'Exists' }] };
    world.workloads.add({ name: 'agent', on: [node.name], pod });
    second.taint(SHIFTED);

    oom(node);

    await expectRefusal(world, node, 'NowhereToGo');
  });

  it('does not slow the replacement of a dead node in another zone', async () => {
    const { world, second } = await story(FIFTEEN);
    shiftZone(world, 'a');

    second.die();

    await world.until(() => second.story.includes('terminate'), '4m');
  });
});
