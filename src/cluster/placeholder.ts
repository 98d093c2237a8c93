import { z } from 'zod';
import { HOUR, SECOND } from '../support/duration.js';
import { ApiClient } from './api/client.js';
import { PODS } from './api/resources.js';
import { unlessConflict } from './conflict.js';
import type { Placeholder, Pod } from './model.js';
import type { Placeholders } from './port.js';
import { podSchema } from './wire/pod.js';
import { isPlaceholderOf, PLACEHOLDER } from './workload.js';

/** From its binding, so that a placeholder gives its node up even if the receiver is gone. */
const LIFETIME = HOUR;

/** Kubernetes takes a request for any other resource only with an equal limit. */
const NEEDS_NO_LIMIT = ['cpu', 'memory', 'ephemeral-storage'];

/** What the restricted Pod Security Standard asks of a container of our image. */
export const RESTRICTED = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  readOnlyRootFilesystem: true,
  runAsNonRoot: true,
  runAsUser: 1000,
  seccompProfile: { type: 'RuntimeDefault' },
};

/** It needs only to be bound, not to start. */
export function placeholderPod(placeholder: Placeholder, image: string): object {
  const { name, owner, nodeSelector, tolerations } = placeholder;
  const amounts = Object.entries(placeholder.requests)
    .filter(([, amount]) => amount > 0)
    .map(([name, amount]) => [name, `${Math.ceil(amount)}${name === 'cpu' ? 'm' : ''}`] as const);
  const container = {
    name: 'placeholder',
    image,
    command: ['node', '-e', `setTimeout(() => {}, ${LIFETIME})`],
    resources: {
      requests: Object.fromEntries(amounts),
      limits: Object.fromEntries(amounts.filter(([name]) => !NEEDS_NO_LIMIT.includes(name))),
    },
    securityContext: RESTRICTED,
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name,
      labels: { 'app.kubernetes.io/name': PLACEHOLDER },
      ownerReferences: [owner],
    },
    spec: {
      activeDeadlineSeconds: LIFETIME / SECOND,
      automountServiceAccountToken: false,
      containers: [container],
      enableServiceLinks: false,
      nodeSelector,
      priorityClassName: PLACEHOLDER,
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 0,
      tolerations,
    },
  };
}

export class KubernetesPlaceholders implements Placeholders {
  constructor(private readonly options: { api: ApiClient; namespace: string; image: string }) {}

  async list(report: string): Promise<Pod[]> {
    const { api, namespace } = this.options;
    const labelSelector = `app.kubernetes.io/name=${PLACEHOLDER}`;
    const pods = await api.listAll({ ...PODS, namespace }, podSchema, { labelSelector });
    return pods.filter((pod) => isPlaceholderOf(pod, report));
  }

  create(placeholder: Placeholder): Promise<void> {
    const { api, namespace, image } = this.options;
    return unlessConflict(
      api.create({ ...PODS, namespace }, placeholderPod(placeholder, image), z.unknown()),
    );
  }

  delete({ namespace, name, uid }: Pod): Promise<void> {
    return unlessConflict(this.options.api.delete({ ...PODS, namespace, name }, { uid }));
  }
}
