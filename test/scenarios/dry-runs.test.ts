import { expect, it } from 'vitest';
import { expectRefusal, expectRepaired, oom, outcomes, story, told } from './story.js';

const ON_TRIAL = { labels: { dry_run: 'true' } };

it('counts its own would-be cordons against the daily cap, and holds back no real one', async () => {
  const { world } = await story({ pools: { web: 40 } });
  const sick = world.machines.slice(0, 7);

  for (const node of sick) node.fault('Flaky', 'cordon', ON_TRIAL);
  await world.run('10m');

  expect(sick.map(({ reason }) => reason).sort()).toEqual([
    ...Array(2).fill('DailyCapReached'),
    ...Array(5).fill('DryRun'),
  ]);
  expect(told(world, /Dry run: the daily cap[^]*5 nodes would have been cordoned/)).toHaveLength(1);
  expect(world.touched).toEqual([]);
  oom(world.machines[7]);
  await expectRepaired(world, world.machines[7]);
});

it('keeps the gap between its would-be repairs', async () => {
  const { world, node, second } = await story({ config: { dryRun: true } });
  oom(node);
  await world.until(() => node.reason === 'DryRun');

  oom(second);

  await expectRefusal(world, second, 'ConcurrencyLimit');
  await world.until(() => outcomes(second).includes('DryRun'), '1m');
});

it.each([
  ['restart-kubelet,reboot', /would reboot .* SSM cannot reach .* Every guard agrees/],
  ['restart-ntp', /would give up on [^.]*\. On Bottlerocket OS, SSM cannot reach [^.]*\.$/],
])('says what %s would come to on Bottlerocket', async (ladder, words) => {
  const { world } = await story({ config: { dryRun: true } });
  const node = world.addMachine('web', { node: { osImage: 'Bottlerocket OS' } });

  node.fault('Flaky', ladder);

  await world.until(() => node.reason === 'DryRun');
  expect(node.status.message).toMatch(words);
});
