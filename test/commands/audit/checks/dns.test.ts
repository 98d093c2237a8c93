import { budget, DNS_LABELS } from '../manifests.js';
import { describeChecks } from '../world.js';

const COREDNS = 'kube-system/coredns';
const coreDns = (options) => (w) => w.deploy(COREDNS, { labels: DNS_LABELS, ...options });
const corefile = (line) => (w) =>
  (w.get('ConfigMap', COREDNS).data.Corefile = `.:53 {\n ${line}\n}`);
const proportional = (target) => (w) => {
  w.remove('HorizontalPodAutoscaler', COREDNS);
  w.deploy('kube-system/dns-autoscaler', { container: { args: [`--target=${target}`] } });
};
const autoMode = (w) => {
  w.remove('Deployment', COREDNS);
  w.remove('DaemonSet', 'kube-system/node-local-dns');
  for (const node of w.all('Node')) node.metadata.labels['eks.amazonaws.com/compute-type'] = 'auto';
};

describeChecks({
  'dns-replicas': {
    fires: {
      [`critical Deployment ${COREDNS}: 1 pod Ready`]: coreDns({ replicas: 1 }),
      '1 pod Ready': (w) => (w.pods(COREDNS)[0].status.conditions = []),
      'Cluster: nothing in kube-system': (w) => w.remove('Deployment', COREDNS),
    },
    quiet: { 'with two': coreDns({ replicas: 2 }), 'in Auto Mode': autoMode },
  },
  'dns-spread': {
    fires: {
      [`critical Deployment ${COREDNS}: all 2 pods are on a1`]: coreDns({ on: ['a1'] }),
      [`warning Deployment ${COREDNS}: all 2 pods are in a`]: coreDns({ on: ['a1', 'a2'] }),
    },
    quiet: { 'across two zones': coreDns({ replicas: 3, on: ['a1', 'b1'] }) },
  },
  'dns-budget': {
    fires: { 'no budget selects its pods': (w) => w.add(budget(COREDNS, { app: 'coredns' })) },
    quiet: { 'under a budget for the whole namespace': (w) => w.add(budget(COREDNS, {})) },
  },
  'dns-metrics': {
    fires: {
      'no prometheus plugin': corefile('# prometheus :9153'),
      'loopback only': corefile('prometheus'),
    },
    quiet: { 'on every address': corefile('prometheus 0.0.0.0:9153') },
  },
  'dns-autoscaling': {
    fires: { 'no autoscaler targets it': proportional('Deployment/other') },
    quiet: { 'with the proportional autoscaler': proportional('Deployment/coredns') },
  },
  'node-local-dns': {
    fires: {
      'no node runs a DNS cache': (w) => w.remove('DaemonSet', 'kube-system/node-local-dns'),
    },
    quiet: { 'in Auto Mode': autoMode },
  },
});
