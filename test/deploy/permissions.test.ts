import { expect, test } from 'vitest';
import { renderChart } from '../../scripts/generate/chart/render.js';
import { PLACEHOLDER } from '../../src/cluster/workload.js';
import { find } from './support.js';

const chartWith = (config) => renderChart({ values: { config } });
const verbsOn = (role, resource) =>
  role.rules.filter(({ resources }) => resources.includes(resource)).flatMap(({ verbs }) => verbs);
const policyOf = (chart) =>
  find(chart, 'ValidatingAdmissionPolicyBinding', 'node-remediator-surge');

test('by default, placeholders can be made, in our namespace alone, and no pod can be changed', () => {
  const chart = chartWith({
    karpenter: { enabled: false },
    pools: { web: { drain: { surge: 'false' } } },
  });
  const [receiver] = find(chart, 'Deployment').spec.template.spec.containers;
  expect(JSON.stringify(find(chart, 'ClusterRole'))).not.toMatch(/karpenter|deployments/);
  expect(verbsOn(find(chart, 'ClusterRole'), 'pods')).toEqual(['list', 'watch']);
  expect(verbsOn(find(chart, 'Role'), 'pods')).toEqual(['create', 'delete']);
  expect(find(chart, 'PriorityClass', PLACEHOLDER)).toMatchObject({
    value: 0,
    preemptionPolicy: 'Never',
  });
  expect(receiver.env).toContainEqual({ name: 'PLACEHOLDER_IMAGE', value: receiver.image });
  expect(policyOf(chart)).toBeUndefined();
});

test('with Karpenter, claims may be deleted but not changed', () => {
  const clusterRole = find(chartWith({ karpenter: { enabled: true } }), 'ClusterRole');
  expect(verbsOn(clusterRole, 'nodeclaims')).toEqual(['get', 'delete']);
  expect(verbsOn(clusterRole, 'nodepools')).toEqual(['get']);
});

test.each([
  { drain: { surge: true } },
  { pools: { batch: {}, web: { drain: { surge: 'true' } } } },
])('with %j, pods may be patched, under the admission policy', (config) => {
  const chart = chartWith(config);
  expect(verbsOn(find(chart, 'ClusterRole'), 'pods')).toEqual(['list', 'watch', 'patch']);
  expect(verbsOn(find(chart, 'ClusterRole'), 'deployments')).toEqual(['get']);
  expect(policyOf(chart).spec.validationActions).toEqual(['Deny']);
});
