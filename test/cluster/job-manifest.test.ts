import { expect, it } from 'vitest';
import { canaryTemplate, jobManifest, podTemplateSchema } from '../../src/cluster/job-manifest.js';
import type { NodeJob } from '../../src/cluster/port.js';

const owner = { apiVersion: 'v1', kind: 'NodeIssueReport', name: 'web-1-abc', uid: 'report-1' };

const JOB: NodeJob = {
  name: 'reset-abc',
  action: 'reset',
  podTemplate: 'reset',
  nodeName: 'web-1',
  environment: { NODE_NAME: 'web-1', PROBLEM: 'Flaky' },
  timeout: 60_000,
  owner,
};

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a manifest, as it is sent
const manifestOf = (template: object, job = JOB): any =>
  jobManifest(job, podTemplateSchema.parse(template));

it('runs one pod once, on the node, whatever the template says', () => {
  const { metadata, spec } = manifestOf({
    metadata: { labels: { team: 'gpu' } },
    spec: {
      nodeName: 'other',
      restartPolicy: 'Always',
      hostPID: true,
      containers: [{ name: 'reset', image: 'tools', command: ['reset'] }],
    },
  });

  expect(metadata).toMatchObject({ name: 'reset-abc', ownerReferences: [owner] });
  expect(spec).toMatchObject({ backoffLimit: 0, activeDeadlineSeconds: 75 });
  expect(spec.template).toMatchObject({
    metadata: { labels: { team: 'gpu', 'node-remediator.dev/action': 'reset' } },
    spec: {
      nodeName: 'web-1',
      restartPolicy: 'Never',
      tolerations: [{ operator: 'Exists' }],
      hostPID: true,
      containers: [{ image: 'tools', command: ['reset'] }],
    },
  });
});

it("puts its variables before each container's own, which can use them and not replace them", () => {
  const own = { name: 'TARGET', value: '$(NODE_NAME)' };
  const container = { name: 'reset', env: [{ name: 'NODE_NAME', value: 'other' }, own] };

  const { spec } = manifestOf({ spec: { containers: [container], initContainers: [container] } })
    .spec.template;

  const env = [{ name: 'NODE_NAME', value: 'web-1' }, { name: 'PROBLEM', value: 'Flaky' }, own];
  expect([spec.containers[0].env, spec.initContainers[0].env]).toEqual([env, env]);
});

it("lets the kubelet expand nothing in an alert's text", () => {
  const job = { ...JOB, environment: { PROBLEM: '$(TOKEN) $$(TOKEN)' } };

  const { spec } = manifestOf({ spec: { containers: [{ name: 'reset' }] } }, job).spec.template;

  expect(spec.containers[0].env).toEqual([{ name: 'PROBLEM', value: '$$(TOKEN) $$$$(TOKEN)' }]);
});

it("runs the canary from our image, on the pods' network and with no token", () => {
  const { spec } = manifestOf(canaryTemplate('ours:1', [{ name: 'registry' }])).spec.template;

  expect(spec).toMatchObject({
    automountServiceAccountToken: false,
    imagePullSecrets: [{ name: 'registry' }],
    containers: [{ image: 'ours:1', args: ['canary'], securityContext: { runAsNonRoot: true } }],
  });
  expect(spec.hostNetwork).toBeUndefined();
});
