import { expect, it } from 'vitest';
import { blockDrain, ending, expectRepaired, oom, oops, steps, story } from './story.js';

it('gives no successor to a second node while the first waits for its pods', async () => {
  const limits = { maxConcurrent: 2, maxConcurrentPerPool: 2, minInterval: '0s' };
  const { world, node, second } = await story({ pools: { web: 6 }, config: { limits } });
  oops(node);
  await world.until(() => node.timeOf('detach'));
  await world.run('5s');
  world.workloads.stallControllers();
  oops(second);
  await world.run('10s');
  world.aws.group('web').joinsIn = '10m';

  await expectRepaired(world, second);

  expect(second.timeOf('terminate')).toBeGreaterThan(world.machine('web-8').readyAt);
});

it('goes on from a restart that did not work, although its alert was away meanwhile', async () => {
  const { world, node } = await story();
  const fault = node.fault('RuntimeStuck', 'restart-runtime,reboot', { curedBy: [] });
  await world.until(() => node.reason === 'Verifying');
  const resume = world.pause('upgrade');
  await world.until(() => !node.status.repair);
  fault.clear();
  await world.run('10m');
  resume();

  node.fault('RuntimeStuck', 'restart-runtime,reboot', { curedBy: ['reboot'] });

  await expectRepaired(world, node);
  expect(steps(node)).toEqual(['restart-runtime Failed', 'reboot Succeeded']);
});

it('reboots past no budget once drain.onTimeout has been changed to fail', async () => {
  const { world, node } = await story({ config: { drain: { onTimeout: 'proceed' } } });
  blockDrain(world, node);
  oom(node);
  await world.until(() => node.status?.repair?.steps[0].stage === 'AwaitingLoadBalancers');

  world.fleet.reconfigure(world.config.drain, { onTimeout: 'fail' });

  expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'EvictionBlocked' });
  expect(node.boots).toBe(1);
});

it('counts pods that the cache does not show yet before it reboots without room', async () => {
  const { world, node } = await story();
  world.watchLag = () => 45_000;
  const on = ['web-1', 'web-1', 'web-2', 'web-2', 'web-3', 'web-3'];
  node.fault('KernelDeadlock', 'reboot,replace');
  await world.until(() => node.status?.repair);

  world.workloads.add({ name: 'worker', on, pod: { requests: { cpu: 1500 } }, minAvailable: 5 });

  await expectRepaired(world, node);
  expect(steps(node)).toEqual(['reboot Skipped', 'replace Succeeded']);
});
