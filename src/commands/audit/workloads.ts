import { label, workloadOf } from '../../cluster/workload.js';
import { distinct, groupBy } from '../../support/collections.js';
import type { AuditPod, Controller, Workload } from './model.js';

const REPLICATED = ['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController', 'Rollout'];

export function workloadsOf(pods: AuditPod[], controllers: Controller[]): Workload[] {
  const declared = new Map(controllers.map((each) => [label(each), each]));
  const live = pods.filter((pod) => !pod.finished && pod.deleteBy === undefined);
  const running = groupBy(live, (pod) => label(workloadOf(pod)));
  const withPods = [...running].map(([key, members]) => fromPods(members, declared.get(key)));
  const withoutPods = controllers
    .filter((each) => !running.has(label(each)) && (each.replicas ?? 0) > 0)
    .map(({ template, accepts, ...rest }) => ({
      ...rest,
      pods: [],
      sample: template,
      accepts: [...accepts, ...template.traits.accepts],
    }));
  return [...withPods, ...withoutPods];
}

function fromPods(pods: [AuditPod, ...AuditPod[]], controller?: Controller): Workload {
  const sample = pods.reduce((newest, pod) => (pod.createdAt > newest.createdAt ? pod : newest));
  const owner = workloadOf(sample);
  return {
    ...owner,
    replicas: controller?.replicas ?? (REPLICATED.includes(owner.kind) ? pods.length : undefined),
    forbidsSurge: controller?.forbidsSurge,
    pods,
    sample,
    accepts: [...(controller?.accepts ?? []), ...sample.traits.accepts],
  };
}

export function hostsOf(workload: Workload): string[] {
  return distinct(workload.pods.map((pod) => pod.nodeName || undefined));
}

/** It gives way to any ordinary pod, so nobody counts on its being there. */
export function isPlaceholder(workload: Workload): boolean {
  return workload.sample.traits.priority < 0;
}

export function isDnsPod(pod: AuditPod): boolean {
  return pod.namespace === 'kube-system' && pod.labels['k8s-app'] === 'kube-dns';
}

/** By name as well as by image, since mirrors rename images. */
export function runs(workload: Workload, program: RegExp): boolean {
  return (
    program.test(workload.name) ||
    workload.sample.traits.containers.some(({ image }) => program.test(image))
  );
}

/** The value of a command-line option; `true` if it stands alone. The last one wins. */
export function flagOf(workload: Workload, name: string): string | undefined {
  return workload.sample.traits.containers
    .flatMap(({ flags }) => flags)
    .map((flag) => flag.replace(/^-+/, ''))
    .map((flag) => (flag === name ? `${name}=true` : flag))
    .findLast((flag) => flag.startsWith(`${name}=`))
    ?.slice(name.length + 1);
}
