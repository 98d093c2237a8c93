import { expect, test } from 'vitest';
import { ofKind, renderChart } from '../../../scripts/generate/chart/render.js';
import { neededPermissions } from '../../../src/commands/doctor/links/rbac.js';
import { stepsNamedIn } from '../../../src/commands/doctor/named-steps.js';
import { configSchema } from '../../../src/config/schema.js';

test.each([
  {},
  { karpenter: { enabled: true } },
  { pools: { web: { drain: { surge: true }, hooks: { beforeUncordon: ['canary'] } } } },
  { actions: { a: { job: { podTemplate: 'b' } } }, notReadyLabels: { remediation: 'isolate-gpu' } },
])('it asks for what the chart grants, with %j', (config) => {
  const chart = renderChart({ values: { config } });
  const granted = [...ofKind(chart, 'ClusterRole'), ...ofKind(chart, 'Role')]
    .filter(({ metadata }) => ['node-remediator', 'node-remediator-events'].includes(metadata.name))
    .flatMap(({ metadata: { namespace }, rules }) =>
      rules.flatMap(({ apiGroups: [group], resources, verbs, resourceNames: [name] = [] }) =>
        resources.flatMap((resource) =>
          verbs.map((verb) => [verb, group, resource, namespace, name].join()),
        ),
      ),
    );
  const parsed = configSchema.parse(config);
  const needed = neededPermissions('node-remediator', parsed, stepsNamedIn(parsed)).map(
    ({ verb, group, resource, subresource, namespace, name }) =>
      [verb, group, subresource ? `${resource}/${subresource}` : resource, namespace, name].join(),
  );
  expect(needed.sort()).toEqual(granted.sort());
});
