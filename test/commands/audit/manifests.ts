/** Kubernetes objects as a user who follows the audit's advice would write them. */

export const ACCEPT = 'node-remediator.dev/accept';
export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
export const POOL = 'eks.amazonaws.com/nodegroup';
export const DNS_LABELS = { 'k8s-app': 'kube-dns' };

export const AUTOSCALER_FLAGS = [
  '--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled',
  '--balance-similar-node-groups',
  '--skip-nodes-with-local-storage=false',
];

export const RESOURCES = {
  requests: { cpu: '100m', memory: '128Mi' },
  limits: { memory: '128Mi' },
};

export function object(apiVersion, kind, path, fields = {}) {
  const [name, namespace] = path.split('/').reverse();
  return { apiVersion, kind, metadata: { name, namespace }, ...fields };
}

export function spread(labels, topologyKey, fields = {}) {
  const rule = { maxSkew: 1, topologyKey, whenUnsatisfiable: 'ScheduleAnyway' };
  return { ...rule, labelSelector: { matchLabels: labels }, ...fields };
}

/** `container` and `spec` replace fields of the one container and of the pod's spec. */
export function workload(path, options = {}) {
  const name = path.split('/')[1];
  const { kind = 'Deployment', replicas = 2, labels = { app: name }, container, spec } = options;
  const template = {
    metadata: { labels },
    spec: {
      containers: [
        { name: 'main', image: `images.test/${name}:1`, resources: RESOURCES, ...container },
      ],
      topologySpreadConstraints: [spread(labels, HOSTNAME), spread(labels, ZONE)],
      ...spec,
    },
  };
  return object('apps/v1', kind, path, {
    spec: {
      selector: { matchLabels: labels },
      template,
      ...(kind !== 'DaemonSet' && { replicas }),
    },
  });
}

export function budget(path, labels, rule = { maxUnavailable: 1 }) {
  const spec = { selector: { matchLabels: labels }, ...rule };
  return object('policy/v1', 'PodDisruptionBudget', path, { spec });
}

export function guardedNamespace(name) {
  const limit = {
    type: 'Container',
    default: RESOURCES.limits,
    defaultRequest: RESOURCES.requests,
  };
  const hard = { 'requests.cpu': '100', 'requests.memory': '100Gi' };
  return [
    object('v1', 'Namespace', name),
    // With no controller to count its use, a quota that applied to these pods would refuse them.
    object('v1', 'ResourceQuota', `${name}/quota`, { spec: { hard, scopes: ['Terminating'] } }),
    object('v1', 'LimitRange', `${name}/defaults`, { spec: { limits: [limit] } }),
  ];
}

export function advisedObjects() {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'coredns' };
  const daemon = { kind: 'DaemonSet', spec: { tolerations: [{ operator: 'Exists' }] } };
  return [
    ...guardedNamespace('shop'),
    object('scheduling.k8s.io/v1', 'PriorityClass', 'placeholder', { value: -1 }),
    workload('kube-system/coredns', { labels: DNS_LABELS }),
    budget('kube-system/coredns', DNS_LABELS),
    object('v1', 'ConfigMap', 'kube-system/coredns', {
      data: { Corefile: '.:53 {\n  errors\n  prometheus :9153\n}\n' },
    }),
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'kube-system/coredns', {
      spec: { scaleTargetRef, minReplicas: 2, maxReplicas: 9 },
    }),
    workload('kube-system/node-local-dns', daemon),
    workload('kube-system/node-problem-detector', daemon),
    workload('kube-system/cluster-autoscaler', { container: { args: AUTOSCALER_FLAGS } }),
    workload('kube-system/headroom', {
      replicas: 1,
      spec: { priorityClassName: 'placeholder', priority: -1 },
    }),
    workload('shop/web'),
    budget('shop/web', { app: 'web' }),
  ];
}

export function ebsVolume(namespace, name, zone) {
  const key = { key: ZONE, operator: 'In', values: [zone] };
  const [accessModes, size] = [['ReadWriteOnce'], { storage: '1Gi' }];
  return [
    object('v1', 'PersistentVolume', `pv-${name}`, {
      spec: {
        accessModes,
        capacity: size,
        csi: { driver: 'ebs.csi.aws.com', volumeHandle: `vol-${name}` },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [key] }] } },
      },
    }),
    object('v1', 'PersistentVolumeClaim', `${namespace}/${name}`, {
      spec: { accessModes, resources: { requests: size }, volumeName: `pv-${name}` },
    }),
  ];
}

export const mounting = (claimName) => ({
  volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
});
