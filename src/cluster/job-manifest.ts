import { z } from 'zod';
import { SECOND } from '../support/duration.js';
import { RESTRICTED } from './placeholder.js';
import type { NodeJob } from './port.js';
import { listOf, stringMap } from './wire/common.js';
import { ACTION_LABEL } from './workload.js';

/** The receiver ends a Job first, so that it can read the log. This is for when it is away. */
const DEADLINE_MARGIN = 15 * SECOND;

const container = z.looseObject({ env: listOf(z.looseObject({ name: z.string() })) });

export const podTemplateSchema = z.object({
  metadata: z.object({ labels: stringMap, annotations: stringMap }).prefault({}),
  spec: z.looseObject({ containers: listOf(container), initContainers: listOf(container) }),
});

export type PodTemplate = z.infer<typeof podTemplateSchema>;

/** It meets the restricted Pod Security Standard, and asks for nothing that a full node could lack. */
export function canaryTemplate(image: string, imagePullSecrets: object[]): PodTemplate {
  const canary = {
    name: 'canary',
    image,
    args: ['canary'],
    env: [],
    resources: { requests: { cpu: '0', memory: '0' }, limits: { memory: '128Mi' } },
    securityContext: RESTRICTED,
  };
  return {
    // A mesh's sidecar would keep the Job from ending.
    metadata: {
      labels: { 'sidecar.istio.io/inject': 'false' },
      annotations: { 'linkerd.io/inject': 'disabled' },
    },
    spec: {
      automountServiceAccountToken: false,
      containers: [canary],
      enableServiceLinks: false,
      imagePullSecrets,
      initContainers: [],
      terminationGracePeriodSeconds: 1,
    },
  };
}

export type JobPod = Omit<NodeJob, 'owner' | 'timeout'>;

export function podOfJob(
  job: JobPod,
  { metadata, spec }: PodTemplate,
): { metadata: object; spec: object } {
  // The kubelet would expand `$(NAME)` in a value, and that can be a Secret's.
  const ours = Object.entries(job.environment).map(([name, value]) => ({
    name,
    value: value.replaceAll('$', () => '$$'),
  }));
  const withEnvironment = (each: z.infer<typeof container>): object => ({
    ...each,
    env: [...ours, ...each.env.filter(({ name }) => !Object.hasOwn(job.environment, name))],
  });
  return {
    metadata: { ...metadata, labels: { ...metadata.labels, [ACTION_LABEL]: job.action } },
    spec: {
      ...spec,
      containers: spec.containers.map(withEnvironment),
      initContainers: spec.initContainers.map(withEnvironment),
      nodeName: job.nodeName,
      restartPolicy: 'Never',
      tolerations: [{ operator: 'Exists' }],
    },
  };
}

export function jobManifest(job: NodeJob, template: PodTemplate): object {
  const labels = { [ACTION_LABEL]: job.action };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: job.name, labels, ownerReferences: [job.owner] },
    spec: {
      activeDeadlineSeconds: Math.ceil((job.timeout + DEADLINE_MARGIN) / SECOND),
      backoffLimit: 0,
      template: podOfJob(job, template),
    },
  };
}
