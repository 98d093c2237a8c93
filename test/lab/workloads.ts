import type { Kube } from './kube.js';
import { conditionOf } from './machines/kubelet.js';
import { waitFor } from './wait.js';

export interface Workload {
  name: string;
  kind?: 'Deployment' | 'StatefulSet' | 'DaemonSet';
  replicas?: number;
  /** Of a Deployment. */
  strategy?: 'RollingUpdate' | 'Recreate';
  /** The pods run only in this pool, spread over its nodes. */
  pool: string;
  /** Adds a disruption budget of the same name. */
  minAvailable?: number | string;
  tolerations?: object[];
  /** Of the pods, beside `app`. */
  labels?: Record<string, string>;
  /** Replaces fields of the pods' spec. */
  spec?: object;
}

export const BUDGETS = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';

/** A workload's `spec` for a NodePool. Each machine has 4 CPUs. */
export function onNodePool(pool: string, cpu: string) {
  return {
    nodeSelector: { 'karpenter.sh/nodepool': pool },
    containers: [{ name: 'main', image: 'main', resources: { requests: { cpu } } }],
  };
}

/** A volume on that node's own disk, bound to a claim of the same name. Returns a pod's `volumes`. */
export async function localVolume(kube: Kube, name: string, node: string) {
  const here = { key: 'kubernetes.io/hostname', operator: 'In', values: [node] };
  const [accessModes, size] = [['ReadWriteOnce'], { storage: '1Gi' }];
  await kube.create('/api/v1/persistentvolumes', {
    metadata: { name },
    spec: {
      accessModes,
      capacity: size,
      claimRef: { namespace: 'default', name },
      local: { path: `/mnt/${name}` },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [here] }] } },
    },
  });
  // The lab has no controller that binds it.
  const claims = '/api/v1/namespaces/default/persistentvolumeclaims';
  await kube.create(claims, {
    metadata: { name, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
    spec: { accessModes, resources: { requests: size }, volumeName: name },
  });
  await kube.patch(`${claims}/${name}/status`, { status: { phase: 'Bound' } });
  return [{ name, persistentVolumeClaim: { claimName: name } }];
}

/** Runs pods in the namespace `default`, and returns them once Ready. Needs the controllers. */
export async function deploy(kube: Kube, workload: Workload, timeout?: number) {
  const { name, kind = 'Deployment', replicas = 1, pool, minAvailable, strategy } = workload;
  const selector = { matchLabels: { app: name } };
  const spread = { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', labelSelector: selector };
  const template = {
    metadata: { labels: { ...selector.matchLabels, ...workload.labels } },
    spec: {
      nodeSelector: { 'eks.amazonaws.com/nodegroup': pool },
      topologySpreadConstraints: [{ ...spread, whenUnsatisfiable: 'ScheduleAnyway' }],
      tolerations: workload.tolerations,
      containers: [{ name, image: name, resources: { requests: { cpu: '100m' } } }],
      ...workload.spec,
    },
  };
  await kube.create(`/apis/apps/v1/namespaces/default/${kind.toLowerCase()}s`, {
    metadata: { name },
    spec: {
      selector,
      template,
      strategy: strategy && { type: strategy },
      ...(kind !== 'DaemonSet' && { replicas }),
    },
  });
  if (minAvailable !== undefined) {
    await kube.create(BUDGETS, { metadata: { name }, spec: { selector, minAvailable } });
  }
  return waitForPods(kube, name, replicas, timeout);
}

export async function waitForPods(kube: Kube, name: string, replicas: number, timeout = 180_000) {
  // Dozens of cases may wait at once, and their polls would keep the API server busy.
  const path = `/api/v1/namespaces/default/pods?labelSelector=app=${name}`;
  const watch = await waitFor('the API server', () => kube.watch(path));
  const allReady = () => {
    const all = [...watch.objects.values()];
    const ready = all.filter((pod) => conditionOf(pod, 'Ready')?.status === 'True');
    return ready.length === replicas && all.length === replicas && ready;
  };
  const what = `${replicas} Ready pods of ${name}`;
  return (await waitFor(what, allReady, { timeout }).finally(watch.stop)) || [];
}

/**
 * A pod that waits for that node, which is yet to come, and then goes before any other. No
 * autoscaler launches a node for it, since it selects a host name.
 */
export async function awaitNode(kube: Kube, node: string, cpu: string) {
  const name = `rival-for-${node}`;
  await kube.create('/apis/scheduling.k8s.io/v1/priorityclasses', { metadata: { name }, value: 1 });
  const { containers } = onNodePool('', cpu);
  // The API server learns of the class through a cache.
  await waitFor(`the PriorityClass ${name}`, () =>
    kube.create('/api/v1/namespaces/default/pods', {
      metadata: { name },
      spec: {
        containers,
        priorityClassName: name,
        nodeSelector: { 'kubernetes.io/hostname': node },
      },
    }),
  );
  return `default/${name}`;
}
