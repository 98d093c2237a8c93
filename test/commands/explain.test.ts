import { describe, expect, test } from 'vitest';
import { explain } from '../../src/commands/explain/explanation.js';
import { explanationText } from '../../src/commands/explain/text.js';
import { loadConfig, parseConfig } from '../../src/config/load.js';
import { exclusionOf } from '../../src/policy/guards/scope.js';
import { withClusterFlags } from '../../src/terminal/cluster-flags.js';
import { plain } from '../../src/terminal/colour.js';
import { serialize } from '../../src/terminal/serialize.js';
import { blockDrain, oom, oops, story } from '../scenarios/story.js';
import { clusterStateOf } from './support.js';

const explained = (world, { node, report }, changes = {}) =>
  explain({ node, report, namesakes: [] }, { ...clusterStateOf(world), ...changes });
const commandsOf = ({ next }) => next.flatMap(({ command }) => command ?? []);

describe('explain', () => {
  test.each(['reboot', 'replace', 'restart-kubelet', 'drain'])(
    'says what %s waits for at every moment',
    async (step) => {
      const { world, node } = await story();
      const fault = node.fault('KernelOops', step);
      const waits = new Set();
      await world.until(() => {
        if (node.reason === 'Cordoned') fault.clear();
        if (['Waiting', 'Repairing'].includes(node.phase))
          waits.add(explained(world, node).waitsFor);
        return node.phase === 'Repaired';
      });
      expect(waits.size).toBeGreaterThan(1);
      expect(waits).not.toContain(undefined);
      expect(explained(world, node)).toMatchObject({ waitsFor: undefined, next: [] });
    },
  );

  test.each([
    ['LeftDetached', { detached: { group: 'web' } }, 1],
    ['LeftDetached', { detached: { group: 'web', kept: true } }, 0],
    ['FailedHold', { failure: { problem: 'OOMKilling' } }, 1],
  ])('for %s with %j, offers retry %i times', async (reason, fields, times) => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.phase === 'Repaired');
    const report = { ...node.report, status: { ...node.report.status, reason, ...fields } };

    const commands = commandsOf(explained(world, { node: node.node, report }));

    expect(commands.filter((each) => each === 'node-remediator retry web-1')).toHaveLength(times);
  });

  test('tells the story in order', async () => {
    const { world, node } = await story();
    oom(node, { message: 'Killed process 1' });
    await world.until(() => node.phase === 'Repaired');
    expect(explanationText(explained(world, node), plain)).toMatch(
      /Killed process 1.*asks for reboot.*cordoned.*drain began.*called RebootInstances.*resolved.*Repaired \(Rebooted\).*Nothing to do/s,
    );
  });

  test('offers a cancel until the reboot is sent, and then says that it is too late', async () => {
    const { world, node } = await story();
    const lift = blockDrain(world, node);
    oom(node);
    await world.until(() => node.reason === 'EvictionBlocked');
    expect(commandsOf(explained(world, node))).toContain('node-remediator cancel web-1');
    lift();
    await world.until(() => node.story.includes('reboot'));
    expect(commandsOf(explained(world, node)).join()).not.toContain('cancel');
    expect(explained(world, node).notes).toEqual([
      'The reboot has been sent and cannot be called back.',
    ]);
  });

  test('points from a halted pool to the report that halts it', async () => {
    const { world, node, second } = await story();
    oom(node, { curedBy: [] });
    await world.until(() => node.phase === 'Failed');
    oops(second);
    await world.until(() => second.reason === 'PoolHalted');
    expect(commandsOf(explained(world, node))).toContain('node-remediator retry web-1');
    expect(commandsOf(explained(world, second))[0]).toBe(
      `node-remediator retry ${node.report.metadata.name}`,
    );
  });

  test.each([
    ['{}', /It is in scope/, []],
    [
      'nodes: { optIn: "team=web,!legacy" }',
      /not opted in by team=web/,
      ['kubectl label node web-1 --overwrite team=web legacy-'],
    ],
    [
      'nodes: { optOut: npd-node-replace-enabled }',
      /opted out/,
      ['kubectl label node web-1 npd-node-replace-enabled-'],
    ],
  ])('judges a node without a report under %s', async (config, words, commands) => {
    const { world, node } = await story();
    const explanation = explained(world, node, { config: parseConfig(config, 'config') });
    expect(explanation.message).toMatch(words);
    expect(commandsOf(explanation)).toEqual([...commands, 'node-remediator doctor']);
  });

  test('lets no outside text steer the terminal or forge a line', async () => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.phase === 'Repairing');
    const hostile = 'a\x1b[2J\nPhase: Repaired\u009b\u202eb';
    const report = structuredClone(node.report);
    report.spec.pool = report.spec.alerts[0].summary = report.status.message = hostile;
    const explanation = explained(world, { node: node.node, report });
    const unsafe = /[^\P{Cc}\n]|\u202e/u;
    expect(explanationText(explanation, plain)).not.toMatch(unsafe);
    expect(explanationText(explanation, plain).match(/^Phase:/gm)).toHaveLength(1);
    expect(serialize(explanation, 'json')).not.toMatch(unsafe);
    expect(JSON.parse(serialize(explanation, 'json')).message).toBe(hostile);
  });
});

test.each([
  [{}, undefined],
  [{ 'npd-node-replace-enabled': 'false' }, 'NotOptedIn'],
  [{ 'npd-node-replace-disabled': 'true' }, 'OptedOut'],
  [{ 'eks.amazonaws.com/compute-type': 'auto' }, 'UnsupportedNode'],
  [{ 'eks.amazonaws.com/compute-type': 'ec2' }, undefined],
  [{ 'sagemaker.amazonaws.com/compute-type': 'hyperpod' }, 'UnsupportedNode'],
  [{ 'karpenter.sh/nodepool': 'default' }, 'UnsupportedNode'],
])('a node labelled %j is out of scope for the reason %s', (labels, reason) => {
  const node = {
    providerId: 'aws:///a/i-0000000000000000a',
    labels: { 'npd-node-replace-enabled': 'true', ...labels },
  };
  expect(exclusionOf(node, loadConfig(undefined))?.reason).toBe(reason);
});

test('a suggested command goes to the cluster that was asked', () => {
  const options = { context: "ann's", namespace: 'ops' };
  expect(withClusterFlags('node-remediator resume', options)).toBe(
    `node-remediator resume --context 'ann'\\''s' --namespace ops`,
  );
  expect(withClusterFlags('kubectl get nodes', { context: 'prod' })).toBe(
    'kubectl --context prod get nodes',
  );
  expect(withClusterFlags('aws sts get-caller-identity', options)).toBe(
    'aws sts get-caller-identity',
  );
});
