import type { Pod } from './model.js';

export interface Identity {
  kind: string;
  namespace: string;
  name: string;
}

const HASH_LABELS = { Deployment: 'pod-template-hash', Rollout: 'rollouts-pod-template-hash' };
/** A CronJob ends its Jobs' names with the minute since 1970. A date such as 20260101 is less. */
const SCHEDULED_JOB = /^(.+)-(?:2[6-9]|[3-9]\d)\d{6}$/;

export function label({ kind, namespace, name }: Identity): string {
  return `${kind} ${namespace}/${name}`;
}

/** Read from names, which spares listing every ReplicaSet and Job that the cluster has kept. */
export function workloadOf(pod: Pod): Identity {
  const { namespace, controller } = pod;
  if (pod.mirror) {
    return { kind: 'StaticPod', namespace, name: pod.name.replace(`-${pod.nodeName}`, '') };
  }
  if (!controller) return { kind: 'Pod', namespace, name: pod.name };
  if (controller.kind === 'ReplicaSet') {
    for (const [kind, key] of Object.entries(HASH_LABELS)) {
      const suffix = `-${pod.labels[key] ?? ''}`;
      if (!controller.name.endsWith(suffix)) continue;
      return { kind, namespace, name: controller.name.slice(0, -suffix.length) };
    }
  }
  const cronJob = controller.kind === 'Job' && SCHEDULED_JOB.exec(controller.name)?.[1];
  return cronJob ? { kind: 'CronJob', namespace, name: cronJob } : { ...controller, namespace };
}

/** The name of the placeholder that stands for this pod. */
export function placeholderName(report: string, pod: Pod): string {
  return `placeholder-${report}-${pod.uid.slice(-8)}`;
}

export function isPlaceholderOf(pod: Pod, report: string): boolean {
  return pod.name.startsWith(`placeholder-${report}`);
}

/** The pod's label and its PriorityClass, which preempts nothing. The chart makes that. */
export const PLACEHOLDER = 'node-remediator-placeholder';

/** The label on the Job and the pod of an action. Its value is the action's name. */
export const ACTION_LABEL = 'node-remediator.dev/action';
