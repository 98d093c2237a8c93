import { describe, expect, it } from 'vitest';
import { WAITS_FOR_ROOM, expectRefusal, expectRepaired, oom, story, told } from './story.js';

/** A pod on web-1 that no other node has room for, so that a reboot waits and a replacement not. */
function crowd(world) {
  world.workloads.add({ name: 'big', on: ['web-1'], pod: { requests: { cpu: 3500 } } });
  world.workloads.add({ name: 'fill', on: ['web-2', 'web-3'], pod: { requests: { cpu: 3000 } } });
}

describe("a reboot that has not run, and another alert's ladder", () => {
  const hang = (node, options = {}) =>
    node.fault('Stuck', 'restart-kubelet,reboot', { curedBy: ['reboot'], ...options });
  const rival = (node) => node.fault('RuntimeDown', 'restart-runtime,reboot,replace');

  it('skips to no replacement while the reboot has nowhere to drain to', async () => {
    const { world, node } = await story(WAITS_FOR_ROOM);
    crowd(world);
    hang(node);
    await expectRefusal(world, node, 'NowhereToGo');

    node.fault('KernelDeadlock', 'reboot,replace');
    await world.run('1h');

    expect(node.story).toEqual(['restart-kubelet']);
  });

  it.each([
    ['awaits approval', {}, { labels: { approval: 'required' } }, 'AwaitingApproval'],
    ['is forbidden', { forbid: { cluster: ['reboot'] } }, {}, 'Verifying'],
  ])(
    'takes its own restart and no more while the reboot %s',
    async (_, config, options, reason) => {
      const { world, node } = await story({ config });
      hang(node, options);
      await world.until(() => node.reason === reason);

      rival(node);
      await world.run('1h');

      expect(node.story).toEqual(['restart-kubelet', 'restart-runtime']);
    },
  );

  it('is not starved of its restart by a reboot that waits for a pod', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'training', on: [node.name], pod: { doNotDisrupt: 'true' } });
    hang(node);
    await expectRefusal(world, node, 'DoNotDisrupt');

    rival(node);
    await world.run('1h');

    expect(node.story).toEqual(['restart-kubelet', 'restart-runtime']);
  });
});

describe('a reboot that waits for a Job, cordoned and without its slot', () => {
  async function parked() {
    const scene = await story();
    const { world, node } = scene;
    const pod = { safeToEvict: 'false' };
    world.workloads.add({ name: 'train', kind: 'Job', on: [node.name], runsFor: '1h', pod });
    oom(node);
    await world.until(() => node.reason === 'AwaitingJobs');
    return scene;
  }

  it("does not count as tried for another alert's ladder", async () => {
    const { world, node } = await parked();

    node.fault('KernelDeadlock', 'reboot,replace');
    await world.run('2h');

    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });

  it("lets another alert's restart go first, and keeps its cordon", async () => {
    const { world, node } = await parked();

    node.fault('RuntimeDown', 'restart-runtime,reboot,replace');
    await world.until(() => node.story.includes('restart-runtime'), '5m');
    await world.run('2h');

    expect(node.story).toEqual(['cordon', 'restart-runtime', 'evict', 'reboot', 'uncordon']);
  });

  it('gives way to an alert that starts with a replacement', async () => {
    const { world, node } = await parked();

    node.fault('KernelOops', 'replace');
    await world.until(() => node.status.repair.cause.problem === 'KernelOops', '5m');

    await expectRepaired(world, node);
    expect(node.story).not.toContain('reboot');
  });
});

describe("a failed restart that another alert's reboot follows", () => {
  async function handedOver(curedBy, runsFor = undefined) {
    const scene = await story();
    const { world, node } = scene;
    const pod = { safeToEvict: 'false' };
    if (runsFor) world.workloads.add({ name: 'train', kind: 'Job', on: [node.name], runsFor, pod });
    node.fault('NTPProblem', 'restart-ntp', { curedBy, firesAfter: '5m' });
    await world.until(() => node.story.includes('restart-ntp'));
    oom(node);
    await world.until(() => node.reason === 'Rebooted', '2h');
    await world.run('30m');
    return scene;
  }

  it('fails aloud, with no second restart, if the reboot only hid the first problem', async () => {
    const { world, node } = await handedOver([]);

    expect(node.status).toMatchObject({
      phase: 'Failed',
      failure: { problem: 'NTPProblem', reason: 'ProblemReturned' },
    });
    expect(told(world, /NTPProblem returned/)).toHaveLength(1);
    expect(node.story).toEqual(['restart-ntp', 'cordon', 'evict', 'reboot', 'uncordon']);
  });

  it('does the same if a Job held the reboot up for longer than the escalation window', async () => {
    const { node } = await handedOver([], '90m');

    expect(node.status.failure).toMatchObject({ problem: 'NTPProblem', reason: 'ProblemReturned' });
    expect(node.story).toEqual(['restart-ntp', 'cordon', 'evict', 'reboot', 'uncordon']);
  });

  it('stays repaired if the reboot cured both', async () => {
    const { node } = await handedOver(['reboot']);

    expect(node.status.phase).toBe('Repaired');
    expect(node.story).toEqual(['restart-ntp', 'cordon', 'evict', 'reboot', 'uncordon']);
  });
});
