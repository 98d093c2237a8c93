import { describe, expect, it } from 'vitest';
import { RESTARTS } from '../../src/policy/steps/registry.js';
import {
  blockDrain,
  ending,
  expectRefusal,
  expectRepaired,
  millis,
  NO_ALERTMANAGER,
  steps,
  story,
} from './story.js';

const runtimeDown = (node, curedBy = ['reboot']) =>
  node.fault('RuntimeDown', 'restart-runtime,reboot', { curedBy });

describe('a restart', () => {
  it.each(RESTARTS)('cures by %s with no cordon and no eviction, and stops there', async (step) => {
    const { world, node } = await story();

    node.fault('Stuck', `${step},reboot`);

    await expectRepaired(world, node);
    await world.run('1h');
    expect(node.story).toEqual([step]);
  });

  it('climbs restart, reboot, replace while the alert stays', async () => {
    const { world, node } = await story();

    node.fault('PLEGUnhealthy', 'restart-runtime,restart-kubelet,reboot,replace', { curedBy: [] });

    await expectRepaired(world, node);
    expect(steps(node)).toEqual([
      'restart-runtime Failed',
      'restart-kubelet Failed',
      'reboot Failed',
      'replace Succeeded',
    ]);
    expect(node.story).not.toContain('uncordon');
  });

  it.each([
    [{}, '3m'],
    [{ timeout: '1m' }, '1m'],
  ])(
    'has a short time of its own to work, never above verify.timeout (%j)',
    async (verify, time) => {
      const { world, node } = await story({ config: { verify } });

      runtimeDown(node);
      await world.until(() => node.cordoned);

      const waited = node.timeOf('cordon') - node.timeOf('command');
      expect(waited).toBeGreaterThanOrEqual(millis(time));
      expect(waited).toBeLessThan(millis(time) + millis('20s'));
    },
  );

  it.each([
    [
      'the agent is down',
      (world) => Object.assign(world.machines[0], { ssmAgent: 'down' }),
      'StepUnavailable',
    ],
    [
      'the node runs Bottlerocket',
      (world) => world.addMachine('web', { node: { osImage: 'Bottlerocket OS 1.20' } }),
      'StepUnavailable',
    ],
    [
      'the command fails',
      (world) => Object.assign(world.machines[0], { ssmAgent: 'failing' }),
      'CommandFailed',
    ],
  ])('records why and takes the next step at once when %s', async (_, choose, reason) => {
    const { world } = await story();
    const node = choose(world);

    runtimeDown(node);

    await world.until(() => node.cordoned, '20s');
    await expectRepaired(world, node);
    expect(node.status.history[0].steps).toMatchObject([
      { reason },
      { step: 'reboot', outcome: 'Succeeded' },
    ]);
  });

  it('cancels a command that does not finish, so that it cannot fire later', async () => {
    const { world, node } = await story();
    node.ssmAgent = 'stuck';

    runtimeDown(node);
    await world.until(() => node.cordoned);

    expect(world.aws.commands).toMatchObject([{ result: { output: 'Cancelled' } }]);
  });

  it("is not skipped because another problem's restart has failed", async () => {
    const { world, node } = await story();
    node.fault('NTPProblem', 'restart-ntp', { curedBy: [] });
    await world.run('1m');

    runtimeDown(node, ['restart-runtime', 'reboot']);
    await world.run('30m');

    expect(node.story).toEqual(['restart-ntp', 'restart-runtime']);
  });

  it('takes the next step when the problem returns', async () => {
    const { world, node } = await story();
    runtimeDown(node, ['restart-runtime']);
    await expectRepaired(world, node);

    runtimeDown(node, ['restart-runtime', 'reboot']);

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['restart-runtime Succeeded', 'reboot Succeeded']);
  });

  it.each(['restart-kubelet', 'reboot'])(
    'sends no %s to an instance that is not running',
    async (remediation) => {
      const { world, node } = await story({ config: NO_ALERTMANAGER });
      world.prometheus.notReady = undefined;
      node.stop();

      await world.post([world.alert({ problem: 'Stuck', remediation, node: node.name })]);

      await expectRefusal(world, node, 'NotInService', /stopped/);
      expect(world.touched).toEqual([]);
    },
  );

  it('sends no reboot to an instance that stops during the drain', async () => {
    const { world, node } = await story();
    world.prometheus.notReady = undefined;
    node.fault('OOMKilling', 'reboot');
    await world.until(() => node.story.includes('evict'));

    await world.run('10s');
    node.stop();

    await ending(world, node);
    expect(world.calls.reboot).toBeUndefined();
  });
});

describe('a hung kubelet', () => {
  it.each(['3m', '3m50s'])(
    'gets its restart, not a replacement, when its rule fires after %s',
    async (firesAfter) => {
      const { world, node } = await story();

      node.hangKubelet({ firesAfter });

      await expectRepaired(world, node);
      await world.run('1h');
      expect(node.story).toEqual(['restart-kubelet']);
    },
  );

  it('is rebooted without waiting for pods that it cannot stop', async () => {
    const { world, node } = await story();
    blockDrain(world, node);

    node.hangKubelet({ curedBy: ['reboot'] });

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['restart-kubelet Failed', 'reboot Succeeded']);
    expect(node.timeOf('reboot') - node.timeOf('cordon')).toBeLessThan(millis('2m'));
  });

  it('gets its restart even while the node is held after a failure', async () => {
    const { world, node } = await story();
    const fault = node.fault('NTPProblem', 'restart-ntp', { curedBy: [] });
    await ending(world, node);
    fault.clear();
    await world.run('1h');

    node.hangKubelet();
    await world.run('30m');

    expect(node.story).toEqual(['restart-ntp', 'restart-kubelet']);
  });

  it('is not left down because its pool is halted', async () => {
    const { world, node, second } = await story();
    second.fault('NTPProblem', 'restart-ntp', { curedBy: [] });
    expect(await ending(world, second)).toMatchObject({ outcome: 'Failed' });

    node.hangKubelet();

    await world.until(() => node.phase === 'Repaired', '20m');
  });

  it('is replaced only when its ladder has run to the end', async () => {
    const { world, node } = await story();

    node.hangKubelet({ curedBy: [] });

    await world.until(() => node.phase === 'Repaired');
    expect(steps(node)).toEqual(['restart-kubelet Failed', 'reboot Failed', 'replace Succeeded']);
  });

  it('is replaced without a reboot once EC2 reports the instance impaired', async () => {
    const { world, node } = await story();
    node.hangKubelet({ curedBy: [] });
    await world.until(() => node.story.includes('restart-kubelet'));

    node.die();

    await world.until(() => node.state === 'terminated', '6m');
    expect(node.story).not.toContain('reboot');
  });
});
