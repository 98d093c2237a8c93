import { Registry } from 'prom-client';
import { expect, onTestFinished, test } from 'vitest';
import { runExplain } from '../../src/commands/explain/command.js';
import { runHistory } from '../../src/commands/history/command.js';
import { runStatus } from '../../src/commands/status/command.js';
import { parseConfig } from '../../src/config/load.js';
import { Counters } from '../../src/metrics/counters.js';
import { sentStep } from '../../src/policy/state.js';
import { registerActions } from '../../src/policy/steps/registry.js';
import { oom, story } from '../scenarios/story.js';
import { captureConsole, cluster, REPORTS } from './support.js';

test("a report's action is shown by name where the configuration cannot be read", async () => {
  const { world, node } = await story();
  oom(node);
  await world.until(() => sentStep(node.report?.status));
  const report = JSON.parse(JSON.stringify(node.report).replaceAll('"reboot"', '"flush"'));
  const { stdout, stderr } = captureConsole();
  const { kubeconfig } = await cluster({
    [REPORTS]: [report],
    '/api/v1/namespaces/node-remediator/configmaps/node-remediator': 403,
  });

  await runStatus({ kubeconfig });
  await runExplain(node.name, { kubeconfig });
  await runHistory({ kubeconfig, since: '3650d', by: 'problem' });

  expect(stdout()).toMatch(/OOMKilling +flush[^]*The action flush has been started[^]*OOMKilling/);
  expect(stdout()).not.toMatch(/no step|unknown step/i);
  expect(stderr()).toBe('');
});

test("an action's counts begin at zero, so that its first failure shows", async () => {
  onTestFinished(() => registerActions({}));
  parseConfig('actions: { flush: { job: { podTemplate: flush } } }', 'config.yaml');

  expect(await new Counters(new Registry()).registry.metrics()).toMatch(
    /steps_total\{step="flush",outcome="Failed"\} 0/,
  );
});
