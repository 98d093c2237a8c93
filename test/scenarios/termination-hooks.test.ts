import { describe, expect, it } from 'vitest';
import { ACTIONS, actionStory, deny, results, untilStarted } from './action-story.js';
import { karpenterStory } from './karpenter-story.js';
import { expectRefusal, expectRepaired, millis, oops } from './story.js';

describe('a hook before the termination', () => {
  const COLLECTS = { hooks: { beforeTermination: ['script', 'mend'] } };

  it('runs on the drained node', async () => {
    const { world, node } = await actionStory(COLLECTS);

    oops(node);

    await expectRepaired(world, node);
    expect(node.story.slice(0, 6)).toEqual([
      'cordon',
      'detach',
      'evict',
      'script',
      'mend',
      'terminate',
    ]);
  });

  it('runs before a NodeClaim is deleted', async () => {
    const { world, node } = await karpenterStory({ config: { actions: ACTIONS, ...COLLECTS } });

    oops(node);

    await expectRepaired(world, node);
    expect(node.story.join()).toContain('evict,script,mend,deleteClaim');
  });

  it.each([
    [
      'fails',
      (world) =>
        (world.actions.scripts = { script: { conduct: 'fails' }, mend: { conduct: 'fails' } }),
    ],
    [
      'hangs',
      (world) =>
        (world.actions.scripts = { script: { conduct: 'hangs' }, mend: { conduct: 'hangs' } }),
    ],
    ['is denied', (world) => deny(world, 'sendCommand', 'checkJob')],
    ['is throttled', (world) => world.on('sendCommand', 'busy', Infinity)],
    ['is lost', (world) => world.on('createJob', 'lost-request', Infinity)],
    ['cannot be followed', (world) => world.on('jobState', 'lost-request', Infinity)],
  ])('stops nothing if it %s', async (_, spoil) => {
    const { world, node, invariants } = await actionStory(COLLECTS);
    spoil(world);

    oops(node);

    await expectRepaired(world, node);
    expect(node.timeOf('terminate') - node.timeOf('evict')).toBeLessThan(millis('6m'));
    await invariants.checkNothingLeft();
  });

  it('does not hold up the replacement of a machine that is off', async () => {
    const { world, node } = await actionStory(COLLECTS);

    node.stop();

    await expectRepaired(world, node);
    expect(results(node)).toEqual(['script Unavailable', 'mend Skipped']);
  });

  it('is not run for an instance that is kept', async () => {
    const { world, node } = await actionStory({ ...COLLECTS, replace: { oldInstance: 'keep' } });

    oops(node);

    await expectRepaired(world, node);
    expect(world.actions.runs).toEqual([]);
  });

  it('is stopped by a pause, and not run again when the replacement resumes', async () => {
    const { world, node } = await actionStory(COLLECTS, { script: { conduct: 'hangs' } });
    oops(node);
    await untilStarted(world);

    const resume = world.pause('upgrade');
    await expectRefusal(world, node, 'Paused');
    expect(results(node)).toEqual(['script Stopped']);
    resume();

    await expectRepaired(world, node);
    expect(world.actions.runs.map(({ name }) => name)).toEqual(['script', 'mend']);
  });
});
