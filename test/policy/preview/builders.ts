export const GIB = 2 ** 30;
export const POLICY = { unmanagedPods: 'wait', emptyDirPods: 'evict', unplaceablePods: 'wait' };

export function node(name, fields = {}) {
  return {
    name,
    uid: name,
    createdAt: 0,
    deleting: false,
    labels: {},
    annotations: {},
    unschedulable: false,
    taints: [],
    ready: 'True',
    allocatable: { cpu: 2000, memory: 8 * GIB, pods: 10 },
    ...fields,
  };
}

export function pod(name, nodeName, fields = {}) {
  return {
    namespace: 'shop',
    name,
    uid: name,
    nodeName,
    createdAt: 0,
    labels: {},
    controller: { kind: 'ReplicaSet', name: 'web' },
    mirror: false,
    finished: false,
    ready: true,
    usesEmptyDir: false,
    claims: [],
    requests: { cpu: 100 },
    tolerations: [],
    ...fields,
  };
}

export const having = (key, value) => [{ key, operator: 'In', values: [value] }];

export function workloads({
  nodes,
  pods = [],
  budgets = [],
  volumes = {},
  devices = [],
  claims = [],
}) {
  const listed = [];
  return {
    listed,
    nodes: () => nodes.values(),
    listPods: async (name) => {
      listed.push(name);
      return pods.filter((each) => each.nodeName === name);
    },
    listDnsPods: async () => pods.filter((each) => each.labels['k8s-app'] === 'kube-dns'),
    listBudgets: async (namespace) => budgets.filter((each) => each.namespace === namespace),
    readVolume: async (_, claim) => volumes[claim],
    readDevices: async () => ({ devices, claims }),
  };
}
