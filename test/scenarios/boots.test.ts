import { expect, it } from 'vitest';
import { expectRepaired, oom, story, told } from './story.js';

const counted = (world, node) => world.metric('unplanned_boots_total', { node: node.name });

async function panic(world, node) {
  node.panic();
  await world.run('2m');
}

it('counts each panic of a node that has no report, and keeps what the console said', async () => {
  const { world, node } = await story();

  await panic(world, node);
  await panic(world, node);

  expect(await counted(world, node)).toBe(2);
  expect(node.status.unplannedBoots.map((boot) => boot.panic[0])).toEqual([
    'BUG: kernel NULL pointer dereference, address: 1',
    'BUG: kernel NULL pointer dereference, address: 2',
  ]);
  expect(node.status.unplannedBoots[1].console).toMatch(/Fatal exception\n.*10 seconds\.\.$/);
  expect(world.touched).toEqual([]);
});

it('quotes the panic in the notice of the replacement', async () => {
  const { world, node } = await story();
  await panic(world, node);

  node.fault('UnplannedReboots', 'replace');
  await expectRepaired(world, node);

  expect(told(world, /Unplanned boots[^]*Kernel panic - not syncing: Fatal/)).toHaveLength(1);
  expect(await counted(world, node)).toBe(0);
});

it('does not blame an old panic for a later clean boot', async () => {
  const { world, node } = await story();
  await panic(world, node);

  node.consoleOutput += '\n[  50.0] reboot: Restarting system\n[   0.0] Linux version 6.1.141\n';
  node.rebootByHand();
  await world.run('2m');

  expect(node.status.unplannedBoots[1].panic).toBeUndefined();
  expect(node.status.unplannedBoots[1].console).toMatch(/Restarting system$/);
});

it('counts no boot of a node that a person has cordoned', async () => {
  const { world, node } = await story();

  node.cordon();
  await panic(world, node);

  expect(node.report).toBeUndefined();
});

it('counts no reboot of our own, even if someone lifts the cordon meanwhile', async () => {
  const { world, node } = await story();
  oom(node);
  await world.until(() => node.story.includes('reboot'));

  node.uncordon();
  await expectRepaired(world, node);

  expect(await counted(world, node)).toBe(0);
});

it('gives a new leader the same count, with a boot from between the two terms', async () => {
  const { world, node } = await story({ replicas: 2 });
  await panic(world, node);

  node.panic();
  await world.run('60s');
  world.leader.kill();
  await world.run('2m');

  expect(await counted(world, node)).toBe(2);
});

it('keeps the one message of a quiet reason among those of chatty ones', async () => {
  const { world, node } = await story();
  node.fault('OOMKilling', 'record', { message: 'the node ran out of memory' });
  await world.run('1m');

  for (let count = 0; count < 40; count++) {
    world.nodes.addDetectorEvent(node.name, `Chatty${count % 5}`, `line ${count}`);
    await world.run('1s');
  }

  expect(node.status.detectorMessages).toHaveLength(24);
  expect(node.status.detectorMessages.at(-1).message).toBe('the node ran out of memory');
});
