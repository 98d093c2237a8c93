import { expect, it } from 'vitest';
import { oom, story } from './story.js';

it('counts the repairs of a node for a week, across a change of leader', async () => {
  const { world, node } = await story();
  const counted = () => world.metric('node_repairs_in_week', { node: node.name });

  node.fault('FDPressure', 'notify');
  await world.run('10m');
  expect(await counted()).toBe(0);

  for (let repairs = 1; repairs <= 3; repairs++) {
    oom(node);
    await world.run('2d');
    expect(await counted()).toBe(repairs);
  }
  world.leader.kill();
  await world.run('5m');
  expect(await counted()).toBe(3);

  await world.run('2d');
  expect(await counted()).toBe(2);
});
