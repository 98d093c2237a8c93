import { describeChecks } from '../world.js';

const AUTOSCALER = 'kube-system/cluster-autoscaler';
const uninstall = (w) => w.remove('Deployment', AUTOSCALER);
const withArguments =
  (...command) =>
  (w) =>
    w.deploy(AUTOSCALER, { container: { command } });
const headroom = (options) => (w) =>
  w.deploy('kube-system/headroom', { spec: { priority: -1 }, ...options });

describeChecks({
  autoscaler: {
    fires: {
      'Cluster: neither Cluster Autoscaler nor Karpenter': (w) => {
        uninstall(w);
        w.deploy('shop/cluster-autoscaler-exporter');
        w.deploy('shop/spare-cluster-autoscaler', { spec: { priority: -1 } });
      },
      [`Deployment ${AUTOSCALER}: no pod is Ready`]: (w) => w.deploy(AUTOSCALER, { on: [] }),
    },
    quiet: {
      'with Karpenter': (w) => {
        uninstall(w);
        w.deploy('shop/scaler', { container: { image: 'images.test/karpenter/controller:1' } });
      },
      'in Auto Mode': (w) => {
        uninstall(w);
        w.addNode('a3', { labels: { 'eks.amazonaws.com/compute-type': 'auto' } });
      },
    },
  },
  'autoscaler-discovery': {
    fires: { 'auto-discovery is not set': withArguments('--nodes=1:5:general') },
    quiet: {
      'with the value as a word of its own': withArguments(
        '--node-group-auto-discovery',
        'asg:tag=x',
      ),
      'without Cluster Autoscaler': uninstall,
    },
  },
  'autoscaler-balance': {
    fires: {
      'balance-similar-node-groups is off': withArguments('--v=4'),
      'is off': withArguments(
        '--balance-similar-node-groups',
        '--balance-similar-node-groups=false',
      ),
    },
    quiet: {
      'with the option inside a shell command': withArguments(
        'sh',
        '-c',
        'exec ./cluster-autoscaler --balance-similar-node-groups \\\n --v=4',
      ),
    },
  },
  'autoscaler-local-storage': {
    fires: {
      [`advice Deployment ${AUTOSCALER}: skip-nodes-with-local-storage is on`]: withArguments(),
    },
    quiet: { 'when it is off': withArguments('--skip-nodes-with-local-storage=false') },
  },
  'spare-capacity': {
    fires: {
      'advice Cluster: no pod has a negative priority': headroom({ spec: {} }),
      'it requests nothing': headroom({ container: { resources: {} } }),
      'adds no node for priority -11': headroom({ spec: { priority: -11 } }),
      'none of its pods is scheduled': headroom({ on: [''] }),
    },
    quiet: { "at the autoscaler's cut-off": headroom({ spec: { priority: -10 } }) },
  },
});
