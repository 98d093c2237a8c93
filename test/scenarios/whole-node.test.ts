import { describe, expect, it } from 'vitest';
import { loseAgent, loseDevices, offerGpus } from '../sim/world/harms.js';
import {
  blockDrain,
  ending,
  expectRepaired,
  millis,
  oom,
  oops,
  steps,
  story,
  told,
} from './story.js';

const AGENT = {
  name: 'cni',
  namespace: 'kube-system',
  kind: 'DaemonSet',
  pod: { critical: true },
} as const;

function atReboot(world, node, lose) {
  let loss;
  world.timeline.onAction.push(({ kind }) => kind === 'reboot' && (loss = lose(world, node)));
  return () => loss.clear();
}

/** Each spoils the node at its reboot, and returns a function that mends it. */
const HARMS = {
  'its network agent is never Ready again': (world, node) => {
    world.workloads.add(AGENT);
    return {
      mend: atReboot(world, node, loseAgent),
      words: /DaemonSet kube-system\/cni is not Ready/,
    };
  },
  'it has lost its GPUs': (world, node) => {
    offerGpus(world, node, 8);
    return { mend: atReboot(world, node, loseDevices), words: /offers 0 of its 8 nvidia.com\/gpu/ };
  },
};

describe.each(Object.entries(HARMS))(
  'a rebooted node whose alert has cleared, but %s',
  (_, harm) => {
    it('stays cordoned and failed until it is whole', async () => {
      const { world, node } = await story();
      const { mend, words } = harm(world, node);

      oom(node);

      expect(await ending(world, node)).toMatchObject({
        outcome: 'Failed',
        message: expect.stringMatching(words),
      });
      await world.run('5h');
      expect([node.phase, node.cordoned]).toEqual(['Failed', true]);
      mend();
      await world.until(() => !node.cordoned, '5m');
    });

    it('gets the next step of its ladder', async () => {
      const { world, node } = await story();
      harm(world, node);

      node.fault('KernelDeadlock', 'reboot,replace');

      await expectRepaired(world, node);
      expect(steps(node)).toEqual(['reboot Failed', 'replace Succeeded']);
      expect(node.story).not.toContain('uncordon');
    });
  },
);

it("asks for an agent that the API server's cache had yet to show", async () => {
  const { world, node } = await story();
  world.watchLag = () => millis('45s');
  world.workloads.add(AGENT);
  atReboot(world, node, loseAgent);

  oom(node);

  expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
  expect(node.cordoned).toBe(true);
});

it('believes no list of pods from before the reboot', async () => {
  const { world, node } = await story({ config: { verify: { settle: '0s' } } });
  world.workloads.add(AGENT);
  await world.run('5m');
  atReboot(world, node, loseAgent);
  world.timeline.onAction.push(({ kind }) => {
    if (kind === 'reboot') world.watchLag = () => millis('2m');
  });

  oom(node);

  expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
});

it('asks for an agent that was unready only because its node was', async () => {
  const { world, node } = await story();
  world.workloads.add(AGENT);
  atReboot(world, node, loseAgent);

  node.hangKubelet({ curedBy: ['reboot'] });

  expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
  expect(node.cordoned).toBe(true);
});

it('does not ask for an agent that was not Ready before the reboot', async () => {
  const { world, node } = await story();
  world.workloads.add({ ...AGENT, crashes: true });

  oom(node);

  await expectRepaired(world, node);
});

describe('a workload that is left without its pods', () => {
  const needsAttention = (world) => world.notices.at(-1).attributes.needsAttention;

  it('is named, and needs attention, behind 25 others', async () => {
    const { world, node } = await story();
    const small = { requests: { cpu: 10 } };
    for (let index = 0; index < 25; index++)
      world.workloads.add({ name: `api-${index}`, on: [node.name], pod: small });
    world.workloads.add({
      name: 'zdb',
      kind: 'StatefulSet',
      volumeDetachesIn: '5s',
      on: [node.name],
    });
    world.aws.group('web').successorZone = 'cn-north-1b';

    node.die();

    await expectRepaired(world, node);
    expect(node.status.message).toContain('No node has taken the pods of StatefulSet shop/zdb.');
    expect(needsAttention(world)).toBe('true');
  });

  it('is named if its new pod is placed and never Ready', async () => {
    const { world, node } = await story();
    const [pod] = world.workloads.add({ name: 'db', kind: 'StatefulSet', on: [node.name] });
    pod.workload.crashes = true;

    oops(node);

    await expectRepaired(world, node);
    expect([node.status.message, needsAttention(world)]).toEqual([
      expect.stringContaining('StatefulSet shop/db'),
      'true',
    ]);
  });

  it.each([oom, oops])('is named if its pod is never made again', async (fault) => {
    const { world, node } = await story();
    world.workloads.stallControllers();

    fault(node);

    await expectRepaired(world, node);
    expect(node.status.message).toContain('Not every pod of ReplicaSet shop/app was made again');
    expect(needsAttention(world)).toBe('true');
  });

  it('is named also after a drain that left other pods behind', async () => {
    const { world, node } = await story({ config: { drain: { onTimeout: 'proceed' } } });
    blockDrain(world, node);
    world.workloads.stallControllers();

    oom(node);

    await expectRepaired(world, node);
    expect(node.status.message).toContain('Not every pod of ReplicaSet shop/app was made again');
  });
});

describe('a node that takes monitoring with it', () => {
  const notReadyLabels = { alertname: 'NodeNotReady', problem: 'NotReady', remediation: 'replace' };

  async function hosting(part, { labels = {}, ...config } = {}) {
    const scene = await story({
      config: { notReadyLabels: { ...notReadyLabels, ...labels }, ...config },
    });
    const { world, node } = scene;
    world.workloads.add({
      name: part,
      namespace: 'monitoring',
      kind: 'StatefulSet',
      on: [node.name],
    });
    await world.run('5m');
    return scene;
  }

  it('is replaced after ten minutes, with no alert', async () => {
    const { world, node } = await hosting('prometheus');
    const start = world.now;

    world.prometheus.outage();
    node.die();

    await expectRepaired(world, node);
    expect(node.timeOf('cordon') - start).toBeGreaterThan(millis('10m'));
    expect(node.timeOf('terminate') - start).toBeLessThan(millis('12m'));
    expect(told(world, /has taken prometheus with it/)).not.toEqual([]);
  });

  it('is fenced as soon as the heartbeat is missed, if its machine is off', async () => {
    const { world, node } = await hosting('prometheus');

    world.prometheus.outage();
    node.stop();

    await world.until(() => world.workloads.of('prometheus')[0]?.machine !== node, '5m');
    expect(node.story).toEqual(['taint', 'evict']);
  });

  it.each([
    ['is replaced although Alertmanager is gone too', false, 'terminated'],
    ['is left alone under a silence that went with it', true, 'running'],
  ])('%s', async (_, isSilenced, state) => {
    const { world, node } = await hosting('alertmanager');
    if (isSilenced) world.alertmanager.silence({ node: node.name });
    await world.run('1m');

    world.outages.add('alertmanager');
    node.die();
    await world.run('20m');

    expect(node.state).toBe(state);
  });

  it.each([
    ['holds none of it', 'other', {}],
    ['is silenced', 'prometheus', {}, (world) => world.alertmanager.silence({ node: 'web-1' })],
    ['has a rule that is a dry run', 'prometheus', { labels: { dry_run: 'true' } }],
    ['has a rule that needs approval', 'prometheus', { labels: { approval: 'required' } }],
    ['may not be replaced', 'prometheus', { forbid: { cluster: ['replace'] } }],
    ['has no rule passed on', 'prometheus', { notReadyLabels: {} }],
  ])('is left alone if it %s', async (_, part, config, prepare = () => undefined) => {
    const { world, node } = await hosting(part, config);
    prepare(world);

    world.prometheus.outage();
    node.die();
    await world.run('40m');

    expect(world.touched).toEqual([]);
  });
});
