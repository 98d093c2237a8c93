import { expect, it } from 'vitest';
import { expectRepaired, story, told } from './story.js';

const WATCHING = { config: { ec2Events: { enabled: true } } };

function schedule(world, { instanceId }, code) {
  world.warnings.events.push({ instanceId, id: 'instance-event-1', code, startsAt: 9e12 });
}

const exported = (world, node) =>
  world.metric('ec2_event_timestamp_seconds', { node: node.name }).then(Boolean);

it("exports our nodes' warnings, and none of Karpenter's or another cluster's", async () => {
  const { world, node, second } = await story(WATCHING);
  const labels = { 'karpenter.sh/nodepool': 'default' };
  const foreign = world.addMachine('other', { labels, standalone: true });

  for (const each of [node, foreign, { instanceId: 'i-0123456789' }]) {
    schedule(world, each, 'instance-retirement');
  }
  world.warnings.impaired.push({ instanceId: second.instanceId, check: 'system' });
  await world.run('61s');

  expect(await world.metric('ec2_event_timestamp_seconds')).toBe(9e9);
  expect(await exported(world, node)).toBe(true);
  expect(await world.metric('ec2_check_impaired', { node: second.name, check: 'system' })).toBe(1);
});

it('keeps the last answer while polls fail, and shows its age', async () => {
  const { world, node } = await story(WATCHING);
  schedule(world, node, 'instance-stop');
  await world.run('61s');

  world.outage('aws');
  await world.run('10m');

  expect(await exported(world, node)).toBe(true);
  expect(await world.metric('ec2_poll_age_seconds')).toBeGreaterThan(600);
});

it('drops a reboot event at the new boot ID, long before EC2 does, also for a new leader', async () => {
  const { world, node } = await story({ ...WATCHING, replicas: 2 });
  schedule(world, node, 'instance-reboot');
  await world.run('61s');

  node.fault('RebootScheduled', 'reboot,replace', { labels: { event_id: 'instance-event-1' } });
  await world.until(() => node.story.includes('reboot'));
  expect(await exported(world, node)).toBe(true);
  await expectRepaired(world, node);
  expect(await exported(world, node)).toBe(false);
  world.leader.kill();
  await world.run('3m');

  expect(await world.metric('ec2_poll_age_seconds')).toBeGreaterThan(0);
  expect(await exported(world, node)).toBe(false);
});

it('makes as many calls for 300 nodes as for 3', async () => {
  const callsAt = async (web) => {
    const { world } = await story({ ...WATCHING, pools: { web }, empty: true });
    await world.run('5m');
    return ['listEvents', 'listImpaired', 'listMemberships', 'listMembers'].map(
      (name) => world.calls[name],
    );
  };

  expect(await callsAt(300)).toEqual(await callsAt(3));
});

it('tells once of an instance that never joins, with the command for its console, and leaves it alone', async () => {
  const { world } = await story(WATCHING);
  const stray = world.createMachine('web');
  stray.consoleOutput = '+ mysql -phunter2';
  const late = world.createMachine('web');

  await world.run('14m');
  late.register();
  late.refresh();
  expect(world.notices).toEqual([]);
  await world.run('20m');

  expect(told(world, /hunter2/)).toEqual([]);
  const command = `aws ec2 get-console-output .*${stray.instanceId}`;
  expect(told(world, new RegExp(`1 instance did not join[^]*${command}`))).toHaveLength(1);
  expect(world.notices).toHaveLength(1);
  expect(await world.metric('ec2_unjoined_instances', { group: 'web' })).toBe(1);
  expect(world.touched).toEqual([]);
});

it('finds an instance that never joins in the last of 120 groups', async () => {
  const pools = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`g${index}`, 1]));
  const { world } = await story({ ...WATCHING, pools, empty: true });
  world.createMachine('g119');

  await world.run('20m');

  expect(told(world, /1 instance did not join[^]*g119/)).toHaveLength(1);
});
