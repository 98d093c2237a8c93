import { budget, DNS_LABELS, object, ZONE } from '../manifests.js';
import { describeChecks, NOW } from '../world.js';

const COMPUTE = 'eks.amazonaws.com/compute-type';
const cordon =
  (...names) =>
  (w) =>
    names.forEach((name) => (w.get('Node', name).spec.unschedulable = true));
const allocatable = (cpu, memory, labels) => (w) =>
  w.addNode('a3', { allocatable: { cpu, memory }, labels });
const WINDOWS = { 'kubernetes.io/os': 'windows' };

const full =
  ({ maxSize, ...drain }) =>
  (w) => {
    w.deploy('shop/big', { replicas: 4, container: { resources: { requests: { cpu: '2' } } } });
    w.groups[0].maxSize = maxSize;
    w.config = { pools: { general: { drain } } };
  };

describeChecks({
  'node-count': {
    fires: { 'critical Cluster: 1 node Ready and schedulable': cordon('a1', 'a2', 'b1') },
    quiet: {
      'with two nodes': cordon('a1', 'b1'),
      'on Fargate alone': (w) =>
        w.all('Node').forEach((node) => (node.metadata.labels[COMPUTE] = 'fargate')),
    },
  },
  'node-zones': {
    fires: { 'warning Cluster: every Ready, schedulable node is in a': cordon('b1', 'b2') },
    quiet: {
      'with one node in a second zone': (w) => (w.get('Node', 'b2').metadata.labels[ZONE] = 'a'),
    },
  },
  'node-group': {
    fires: {
      'Pool general: in no Auto Scaling group (2 nodes: a3, a4)': (w) =>
        ['a3', 'a4'].forEach((name) => w.addNode(name, { inGroup: false })),
    },
    quiet: {
      'for Karpenter, Fargate and hybrid nodes': (w) => {
        w.addNode('a3', { inGroup: false, labels: { 'karpenter.sh/nodepool': 'spot' } });
        w.addNode('a4', { inGroup: false, labels: { [COMPUTE]: 'fargate' } });
        w.addNode('a5', { inGroup: false, labels: { [COMPUTE]: 'hybrid' } });
      },
    },
  },
  'deprecated-ami': {
    fires: {
      'ami-1 has been deprecated since 2026-06-01 (4 nodes: a1, a2, b1 and 1 more)': (w) =>
        (w.image.deprecatedAt = NOW),
      'ami-1 is no longer available': (w) => (w.image.available = false),
    },
    quiet: { 'before the date': (w) => (w.image.deprecatedAt = NOW + 1) },
  },
  'problem-detector': {
    fires: {
      'no Ready detector pod (1 node: a3)': (w) => w.addNode('a3'),
      'no Ready detector pod (1 node: a1)': (w) =>
        (w.pods('kube-system/node-problem-detector')[0].status.conditions = []),
    },
    quiet: {
      'for Windows and dead nodes': (w) => {
        w.addNode('a3', { labels: WINDOWS });
        w.addNode('a4', { conditions: [{ type: 'Ready', status: 'Unknown' }] });
      },
      'when only its image tells': (w) => {
        w.remove('DaemonSet', 'kube-system/node-problem-detector');
        const container = { image: 'images.test/node-problem-detector:v1' };
        w.deploy('shop/npd', { kind: 'DaemonSet', container });
      },
    },
  },
  'no-reservation': {
    fires: {
      'critical Pool general: no CPU or memory reserved': allocatable('4', '16284Mi'),
      'no memory reserved': (w) =>
        w.addNode('a3', {
          capacity: { cpu: '4', memory: '16Gi', 'hugepages-2Mi': '8Gi' },
          allocatable: { cpu: '3', memory: '8Gi' },
        }),
    },
    quiet: { "with the EKS AMI's defaults": allocatable('3920m', '14819Mi') },
  },
  'low-reservation': {
    fires: {
      'Pool general: withholds 80m CPU and 1565Mi from pods; hardened is 240m CPU and 4771Mi':
        allocatable('3920m', '14819Mi'),
      'withholds 239m CPU': allocatable('3761m', '11613Mi'),
      'and 4770Mi from pods': allocatable('3760m', '11614Mi'),
    },
    quiet: {
      'at the hardened values': allocatable('3760m', '11613Mi'),
      'for Windows': allocatable('4', '16Gi', WINDOWS),
    },
  },
  drain: {
    fires: {
      'Deployment kube-system/coredns: Cluster DNS depends on': (w) =>
        w.deploy('kube-system/coredns', { labels: DNS_LABELS, replicas: 1, on: ['a1'] }),
      'Pod shop/debug: No controller would recreate pod shop/debug': (w) =>
        w.add(object('v1', 'Pod', 'shop/debug', { spec: { nodeName: 'b2' } })),
      'Nodes: Budget shop/web allows no eviction now (2 nodes: a1, b1)': (w) =>
        w.add({ ...budget('shop/web', { app: 'web' }), status: { disruptionsAllowed: 0 } }),
      'has room; a reboot would go on, with those pods down until the node is back (4 nodes': full({
        maxSize: 4,
      }),
      'has room; a reboot would give way to a replacement, or ask a person (4 nodes': (w) => {
        full({ maxSize: 4 })(w);
        w.add({ ...budget('shop/big', { app: 'big' }), status: { disruptionsAllowed: 0 } });
      },
      'has room; add a node that can, or change drain.unplaceablePods (4 nodes': full({
        maxSize: 4,
        unplaceablePods: 'wait',
      }),
    },
    quiet: {
      'when Cluster Autoscaler can add a node': full({ maxSize: 5 }),
      "when the pool's policy evicts without room": full({ maxSize: 4, unplaceablePods: 'evict' }),
      'when drain.surge gets past a budget that never opens': (w) => {
        const status = { disruptionsAllowed: 0, expectedPods: 2, desiredHealthy: 2 };
        w.add({ ...budget('shop/web', { app: 'web' }), status });
        w.config = { drain: { surge: true } };
      },
      'when every pod has somewhere to go': cordon('b2'),
      'when the configured policy evicts unmanaged pods': (w) => {
        w.add(object('v1', 'Pod', 'shop/debug', { spec: { nodeName: 'b2' } }));
        w.config = { drain: { unmanagedPods: 'evict' } };
      },
    },
  },
});
