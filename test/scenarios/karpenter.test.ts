import { describe, expect, it } from 'vitest';
import { override } from '../sim/world/requests.js';
import {
  DO_NOT_DISRUPT,
  DO_NOT_REPAIR,
  expectNothingOfOurs,
  karpenterStory,
} from './karpenter-story.js';
import { ending, expectRefusal, expectRepaired, millis, oom, oops, steps, told } from './story.js';

const SHIELDED = { [DO_NOT_DISRUPT]: 'true', [DO_NOT_REPAIR]: 'true' };

describe('a Karpenter node', () => {
  it('is consolidated at once when a person drains it', async () => {
    const { world, node } = await karpenterStory();

    node.cordon();
    world.workloads.delete(node.pods.find(({ workload }) => workload.name === 'app'));
    await world.run('1s');

    expect(node.claim.deletedBy).toBe('Empty');
  });

  it('is rebooted without being consolidated', async () => {
    const { world, node } = await karpenterStory();

    oom(node);
    await expectRepaired(world, node);

    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
    expect(node.boots).toBe(2);
    // Once it is handed back empty, it is Karpenter's to remove.
    expect(node.claim.deletedAt).toBeGreaterThan(node.timeOf('uncordon'));
  });

  it.each(['cordon', 'drain', 'reboot', 'replace'])(
    'gets its shield in the write of the cordon for %s',
    async (step) => {
      const { world, node } = await karpenterStory();
      world.on('changeNode', 'crash-after');

      node.fault('Worn', step);
      await world.until(() => node.actions.length > 0);

      expect(node.node).toMatchObject({ unschedulable: true, annotations: SHIELDED });
    },
  );

  it('gets its shield back before an eviction, if someone has taken it off', async () => {
    const { world, node } = await karpenterStory();
    world.workloads.admit = () => ({ result: 'refused', by: 'webhook', message: 'not now' });
    oom(node);
    await world.until(() => node.reason === 'EvictionFailed');

    node.edit({ annotations: { [DO_NOT_DISRUPT]: null } });
    world.workloads.admit = () => undefined;

    await expectRepaired(world, node);
    expect(node.boots).toBe(2);
    expectNothingOfOurs(world);
  });

  it('stays for as long as a drain holds it', async () => {
    const { world, node } = await karpenterStory();
    const fault = node.fault('DiskFailing', 'drain');

    await world.run('1h');
    expect(node.reason).toBe('Cordoned');
    expect(node.claim.deletedAt).toBeUndefined();

    fault.clear();
    await expectRepaired(world, node);
    expectNothingOfOurs(world);
  });

  it('keeps its shield with the cordon of a failed repair, and loses both once the problem is over', async () => {
    const { world, node } = await karpenterStory();
    const fault = oom(node, { curedBy: [] });

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    await world.run('1h');
    expect(node.node).toMatchObject({ unschedulable: true, annotations: SHIELDED });

    fault.clear();
    await world.run('10m');
    expectNothingOfOurs(world);
  });

  describe('whose problem returns after its reboot', () => {
    async function relapse(annotations?: Record<string, string>) {
      const { world, node } = await karpenterStory({ pool: { consolidateAfter: '1h' } });
      oom(node);
      await expectRepaired(world, node);
      await world.run('2m');
      if (annotations) world.on('changeNode', () => node.edit({ annotations }));
      oom(node);
      await world.run('5m');
      return node;
    }

    it('gets the shield back with the cordon', async () => {
      const node = await relapse();

      expect(node.reason).toBe('ProblemReturned');
      expect(node.node).toMatchObject({ unschedulable: true, annotations: SHIELDED });
    });

    it('is not cordoned again if a person protects it meanwhile', async () => {
      const node = await relapse({ [DO_NOT_DISRUPT]: 'true' });

      expect(node.reason).toBe('ProblemReturned');
      expect(node.cordoned).toBe(false);
    });
  });

  it('gets a restart, and no shield for it', async () => {
    const { world, node } = await karpenterStory();

    node.fault('RuntimeDown', 'restart-runtime');
    await expectRepaired(world, node);

    expect(node.actions.map(({ kind }) => kind)).toEqual(['command']);
  });

  it('is left alone while karpenter.enabled is off, and Karpenter is asked nothing', async () => {
    const config = { karpenter: { enabled: false } };
    const { world, node, second } = await karpenterStory({ config, pool: { size: 12 } });

    oops(node);
    second.stop();
    await expectRefusal(world, node, 'UnsupportedNode', /karpenter\.enabled is off/);
    await world.run('20m');

    expect(world.touched).toEqual([]);
    expect(Object.keys(world.calls).filter((name) => /Claim$|Pool|Placeholder/.test(name))).toEqual(
      [],
    );
  });

  it('needs the opt-in label', async () => {
    const { world, node } = await karpenterStory();
    node.edit({ labels: { 'npd-node-replace-enabled': null } });

    oom(node);

    await expectRefusal(world, node, 'NotOptedIn');
  });

  it('is left alone if its claim names another instance', async () => {
    const { world, node } = await karpenterStory();
    world.karpenter.outage();
    node.claim.providerId = 'aws:///cn-north-1a/i-0000000000000beef';

    oops(node);

    await expectRefusal(world, node, 'UnsupportedNode');
    expect(world.touched).toEqual([]);
  });
});

describe.each([DO_NOT_DISRUPT, DO_NOT_REPAIR])("a person's %s", (key) => {
  it.each(['restart-runtime', 'cordon', 'reboot', 'replace'])(
    'holds %s until it goes',
    async (step) => {
      const { world, node } = await karpenterStory();
      node.edit({ annotations: { [key]: 'true' } });

      node.fault('Worn', step);
      await expectRefusal(world, node, 'NodeProtected', new RegExp(key));
      expect(world.touched).toEqual([]);

      node.edit({ annotations: { [key]: null } });
      await world.until(() => node.story.length > 0, '1m');
    },
  );

  it('keeps a stopped node from being fenced', async () => {
    const { world, node } = await karpenterStory();
    node.edit({ annotations: { [key]: 'true' } });

    node.stop();
    await world.run('5m');

    expect(node.reason).toBe('NodeProtected');
    expect(world.touched).toEqual([]);
  });

  it('is still there after a repair that was let through', async () => {
    const { world, node } = await karpenterStory();
    node.edit({ annotations: { [key]: 'true' } });
    oom(node);
    await expectRefusal(world, node, 'NodeProtected');

    override(world, node);
    await expectRepaired(world, node);

    expect(node.node.annotations).toEqual({ [key]: 'true' });
  });

  it('gets its other value back', async () => {
    const { world, node } = await karpenterStory({ pool: { consolidateAfter: '1h' } });
    node.edit({ annotations: { [key]: 'false' } });

    oom(node);
    await world.until(() => node.booting);
    expect(node.node.annotations).toMatchObject(SHIELDED);
    await expectRepaired(world, node);

    expect(node.node.annotations).toEqual({ [key]: 'false' });
  });
});

describe('a NodePool is a pool, although poolLabels does not list its label', () => {
  const config = (more = {}) => ({ nodes: { poolLabels: ['team'] }, ...more });
  const nodePools = { other: { size: 8 } };

  it('for limits', async () => {
    const limits = { maxConcurrent: 3, minInterval: '0s', maxUnhealthy: '100%' };
    const { world, node, second } = await karpenterStory({ config: config({ limits }), nodePools });
    const neighbour = world.machine('other-1');

    oom(node);
    await world.until(() => node.cordoned);
    oom(second);
    oom(neighbour);

    await world.until(() => neighbour.cordoned, '1m');
    await expectRefusal(world, second, 'ConcurrencyLimit');
  });

  it('for breakers', async () => {
    const options = { config: config(), nodePools: { other: { size: 20 } } };
    const { world, node } = await karpenterStory(options);

    for (const each of world.pool('flex')) oom(each);

    await expectRefusal(world, node, 'BreakerOpen', /flex/);
  });

  it('for forbid', async () => {
    const forbid = { pools: { flex: ['replace'] } };
    const { world, node } = await karpenterStory({ config: config({ forbid }), nodePools });

    oops(node);
    await expectRefusal(world, node, 'StepForbidden', /forbid\.pools\.flex/);

    oops(world.machine('other-1'));
    await expectRepaired(world, world.machine('other-1'));
  });

  it.each(['dynamic', 'static'] as const)('for inherited faults, in a %s one', async (kind) => {
    const limits = { newNodeGrace: '1m' };
    const full = kind === 'dynamic';
    const { world, node } = await karpenterStory({
      config: config({ limits }),
      pool: { kind },
      full,
    });
    world.aws.group('flex').onJoin = oops;

    oops(node);
    await world.until(() => world.machines.some(({ reason }) => reason === 'InheritedFault'));
    await world.run('30m');

    expect(world.machines).toHaveLength(3 + world.config.limits.maxInheritedFaults);
  });
});

describe("a NodePool's budget", () => {
  it.each([
    ['drain', { nodes: '0' }],
    ['reboot', { nodes: '0%' }],
    ['replace', { nodes: '0', reasons: ['Drifted', 'Unhealthy'] }],
  ])('holds %s while it is %j', async (step, budget) => {
    const { world, node } = await karpenterStory({ pool: { budgets: [{ nodes: '5' }, budget] } });

    node.fault('Worn', step);
    await expectRefusal(world, node, 'NodePoolBudget', /NodePool flex/);
    expect(world.touched).toEqual([]);

    world.karpenter.setBudgets('flex', []);
    await world.until(() => node.story.includes('evict'), '2m');
  });

  it.each([
    ['for other reasons', { nodes: '0', reasons: ['Drifted', 'Empty', 'Underutilized'] }],
    ['at another time', { nodes: '0', schedule: '0 18 * * *', duration: '8h' }],
    ['above 0', { nodes: '10%' }],
  ])('holds nothing if it is %s', async (_, budget) => {
    const { world, node } = await karpenterStory({ pool: { budgets: [budget] } });

    oom(node);

    await world.until(() => node.booting, '5m');
  });

  it('holds a repair until its scheduled time is over', async () => {
    const budgets = [{ nodes: '0', schedule: '0 8 * * mon-fri', duration: '1h30m' }];
    const { world, node } = await karpenterStory({ pool: { budgets } });

    oops(node);
    await expectRefusal(world, node, 'NodePoolBudget');
    await expectRepaired(world, node);

    const late = node.timeOf('cordon') - Date.parse('2026-03-02T09:30:00Z');
    expect(late).toBeGreaterThanOrEqual(0);
    expect(late).toBeLessThanOrEqual(millis('61s'));
  });

  it.each([
    ['reboot', oom],
    ['replacement', oops],
  ])('stops a %s if it closes during the drain', async (_, fault) => {
    const { world, node } = await karpenterStory();
    world.on('evict', () => world.karpenter.setBudgets('flex', [{ nodes: '0' }]));

    fault(node);

    expect(await ending(world, node)).toMatchObject({
      outcome: 'Cancelled',
      reason: 'NodePoolBudget',
    });
    expect(node.story).toEqual(['cordon', 'evict', 'uncordon']);
    expectNothingOfOurs(world);
  });
});

describe.each([false, true])('an Auto Mode node, with its instance hidden: %s', (hidden) => {
  async function autoMode(options = {}) {
    const told = await karpenterStory({ pool: { kind: 'auto' }, ...options });
    told.world.aws.hidesManaged = hidden;
    return told;
  }

  it('is drained', async () => {
    const { world, node } = await autoMode();

    node.fault('DiskFailing', 'drain');
    await world.until(() => node.reason === 'Cordoned', '5m');

    expect(node.story).toEqual(['cordon', 'evict']);
  });

  it('is replaced by a ladder that passes over what cannot run there', async () => {
    const { world, node } = await autoMode({ full: true });

    node.fault('PLEGUnhealthy', 'restart-runtime,reboot,replace');
    await expectRepaired(world, node);

    expect(steps(node)).toEqual(['restart-runtime Skipped', 'reboot Skipped', 'replace Succeeded']);
    expect(node.status.history[0].steps[1].message).toMatch(/Auto Mode node cannot get a reboot/);
    expect(node.story.slice(0, 4)).toEqual(['cordon', 'reserve', 'evict', 'deleteClaim']);
    expect(node.state).toBe('terminated');
  });

  it('is not replaced by a ladder that ends at reboot, which halts nothing', async () => {
    const { world, node, second } = await autoMode();

    node.fault('RuntimeDown', 'restart-runtime,reboot');

    expect(await ending(world, node)).toMatchObject({
      outcome: 'Failed',
      reason: 'StepUnavailable',
    });
    expect(world.touched).toEqual([]);
    expect(told(world, /StepUnavailable/)).toHaveLength(1);
    oops(second);
    await expectRepaired(world, second);
  });

  it('has its claim deleted once it is dead, and no pod released while it may run', async () => {
    const { world, node } = await autoMode();

    node.cutOff();
    await expectRepaired(world, node);

    expect(node.claim.deletedBy).toBe('receiver');
    expect(node.state).toBe('terminated');
    expect(node.story).not.toContain('terminate');
  });

  it('is not called replaced while its machine runs', async () => {
    const { world, node } = await autoMode();
    node.terminatesIn = '10m';

    oops(node);
    await world.until(() => node.state === 'shutting-down');
    await world.run('9m');

    expect(node.phase).toBe('Repairing');
    await expectRepaired(world, node);
  });
});
