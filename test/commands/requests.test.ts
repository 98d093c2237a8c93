import { describe, expect, test } from 'vitest';
import { runRequest } from '../../src/commands/requests/command.js';
import { JUDGES } from '../../src/commands/requests/judge.js';
import { UserError } from '../../src/support/errors.js';
import { blockDrain, ending, oom, oops, story } from '../scenarios/story.js';
import { captureConsole, cluster, leaseIn, REPORTS, clusterStateOf, wireNode } from './support.js';

/** Asks as the command would, and returns what it would print. */
function ask(world, node, name) {
  const judgement = JUDGES[name](node.report, clusterStateOf(world));
  if (judgement.value) node.request(name, judgement.value);
  return judgement.refusal ?? judgement.effects.join(' ');
}

describe('what a request promises is what the receiver does', () => {
  test('a cancel during the drain undoes the repair, and a retry runs it again', async () => {
    const { world, node } = await story();
    const lift = blockDrain(world, node);
    oom(node);
    await world.until(() => node.reason === 'EvictionBlocked');
    expect(ask(world, node, 'retry')).toMatch(/a repair is under way/);
    expect(ask(world, node, 'approve')).toMatch(/no repair waits for approval/);
    expect(ask(world, node, 'cancel')).toMatch(/a cordon of ours is lifted/);
    await ending(world, node);
    expect(node.story).toEqual(expect.not.arrayContaining(['reboot']));
    expect(node.cordoned).toBe(false);
    expect(ask(world, node, 'cancel')).toMatch(/no repair is waiting or under way/);
    lift();
    expect(ask(world, node, 'retry')).toMatch(/OOMKilling is still open, and gets reboot/);
    expect(await ending(world, node)).toMatchObject({ outcome: 'Repaired' });
    expect(ask(world, node, 'retry')).toMatch(/nothing has failed/);
  });

  test('a cancel after the reboot stops only the next step', async () => {
    const { world, node } = await story();
    node.fault('KernelDeadlock', 'reboot,replace', { curedBy: [] });
    await world.until(() => node.story.includes('reboot'));
    expect(ask(world, node, 'cancel')).toMatch(/reboot has been sent and cannot be called back/);
    await world.run('1h');
    expect(node.story).not.toContain('detach');
  });

  test('a cancel leaves a detached instance, and a retry ends it', async () => {
    const { world, node } = await story();
    oops(node);
    await world.until(() => node.reason === 'AwaitingSuccessor');
    expect(ask(world, node, 'cancel')).toMatch(/A detach is not undone/);
    await ending(world, node);
    expect(node.cordoned).toBe(true);
    expect(ask(world, node, 'retry')).toMatch(/The replacement resumes/);
    expect(await ending(world, node)).toMatchObject({ reason: 'Replaced' });
  });
});

describe('the command', () => {
  const at = '2026-01-01T00:00:00.000Z';
  const report = (name, nodeUID, status) => ({
    metadata: { name },
    spec: { nodeName: 'web-1', nodeUID, instanceID: `i-${nodeUID}`, alerts: [] },
    status: {
      phase: 'Observed',
      reason: 'Recorded',
      message: '',
      since: at,
      format: 2,
      revision: 1,
      ...status,
    },
  });
  const failure = { at, problem: 'NotReady', step: 'replace', reason: 'NoSuccessor', message: '' };
  const old = report('web-1-old', 'old', { phase: 'Failed', failure, nodeGoneAt: at });
  const live = report('web-1-live', 'live', { phase: 'Waiting', awaitingApproval: '1-abc' });
  const withReusedName = (paths = {}) =>
    cluster({
      [REPORTS]: [old, live],
      [`${REPORTS}/web-1-old`]: old,
      [`${REPORTS}/web-1-live`]: live,
      '/api/v1/nodes': [],
      '/api/v1/nodes/web-1': wireNode('web-1', 'live'),
      ...paths,
    });

  test.each(['web-1', 'node/web-1', 'nir/web-1-live', 'i-live'])(
    'approves the live machine as %s',
    async (word) => {
      captureConsole();
      const { kubeconfig, writes } = await withReusedName();
      await runRequest('approve', [word], { kubeconfig });
      expect(writes()).toMatchObject([
        { path: `${REPORTS}/web-1-live`, body: { spec: { requests: { approve: '1-abc' } } } },
      ]);
    },
  );

  test("never acts on an earlier machine by its Node's name", async () => {
    captureConsole();
    const { kubeconfig, writes } = await withReusedName();
    await expect(runRequest('retry', ['web-1'], { kubeconfig })).rejects.toThrow(
      /nothing to retry.*web-1-old/,
    );
    expect(writes()).toEqual([]);
    await runRequest('retry', ['web-1-old'], { kubeconfig });
    expect(writes()).toMatchObject([{ path: `${REPORTS}/web-1-old` }]);
  });

  test.each(['web', '', '../secrets', 'i-unknown'])(
    'writes nothing if one name is %j',
    async (word) => {
      const { kubeconfig, writes } = await withReusedName();
      const failed = await runRequest('approve', ['web-1', word], { kubeconfig }).catch(
        (error) => error,
      );
      expect(failed).toBeInstanceOf(UserError);
      expect(failed.message).toContain(`found no Node, report or instance named "${word}"`);
      expect(writes()).toEqual([]);
    },
  );

  test('warns that nobody is there to carry it out', async () => {
    const { stderr } = captureConsole();
    const { kubeconfig } = await withReusedName({ [leaseIn('node-remediator')]: 404 });
    await runRequest('cancel', ['web-1'], { kubeconfig });
    expect(stderr()).toContain('no receiver leads');
  });
});
