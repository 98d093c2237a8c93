import { HOUR, SECOND } from '../support/duration.js';
import type { Placeholder } from './model.js';

/** The pod's label and its PriorityClass, which preempts nothing. The chart makes that. */
export const PLACEHOLDER = 'node-remediator-placeholder';

/** From its binding, so that a placeholder gives its node up even if the receiver is gone. */
const LIFETIME = HOUR;

/** Kubernetes takes a request for any other resource only with an equal limit. */
const NEEDS_NO_LIMIT = ['cpu', 'memory', 'ephemeral-storage'];

export function placeholderName(report: string): string {
  return `placeholder-${report}`;
}

/** It meets the restricted Pod Security Standard, and needs only to be bound, not to start. */
export function placeholderPod(report: string, placeholder: Placeholder, image: string): object {
  const { owner, nodeSelector, tolerations } = placeholder;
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
    securityContext: {
      allowPrivilegeEscalation: false,
      capabilities: { drop: ['ALL'] },
      readOnlyRootFilesystem: true,
      runAsNonRoot: true,
      runAsUser: 1000,
      seccompProfile: { type: 'RuntimeDefault' },
    },
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: placeholderName(report),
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
