import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { receiverConfig, renderChart } from '../../../scripts/generate/chart/render.js';
import { readSource } from '../../../scripts/generate/repository.js';
import { connect } from '../../../src/cluster/api/index.js';
import { checkActions } from '../../../src/commands/doctor/links/actions.js';
import { checkRbac } from '../../../src/commands/doctor/links/rbac.js';
import { parseConfig } from '../../../src/config/load.js';
import { startControlPlane } from '../../lab/control-plane.js';
import { installChart } from '../../lab/installation.js';
import { NAMESPACE } from '../../lab/receivers.js';

test("the GPU example's pods are admitted, until Pod Security leaves only the canary", async () => {
  const cluster = await startControlPlane();
  onTestFinished(() => cluster.stop());
  const values = parse(readSource('deploy/examples/reset-gpu.yaml'));
  values.config.hooks = { beforeUncordon: ['canary'] };
  const chart = renderChart({ values });
  const config = async () => parseConfig(receiverConfig(chart), 'config.yaml');
  const inspection = {
    api: connect({ kubeconfig: await installChart(cluster, chart) }),
    namespace: NAMESPACE,
    inPod: true,
    config,
    knownConfig: config,
    prometheus: async () => ({ remediating: [] }),
    pods: { receiver: async () => [] },
    nodesInScope: async () => [],
  };
  const settled = (check) => expect.poll(() => check(inspection), { timeout: 30_000 });

  await settled(checkRbac).toMatchObject({ verdict: 'ok' });
  await settled(checkActions).toMatchObject({ verdict: 'ok' });

  const level = 'pod-security.kubernetes.io/enforce=restricted';
  await cluster.kubectl(['label', 'namespace', NAMESPACE, level]);
  await settled(checkActions).toMatchObject({
    verdict: 'broken',
    detail: expect.stringMatching(/^gpu-diag: .*violates PodSecurity.*; reset-gpu: (?!.*canary)/),
  });
});
