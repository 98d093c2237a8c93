import { missing } from '../../../../src/commands/audit/source.js';
import { budget, ebsVolume, HOSTNAME, mounting, object, spread, ZONE } from '../manifests.js';
import { describeChecks } from '../world.js';

const WEB = { app: 'web' };
const web = (options) => (w) => w.deploy('shop/web', options);
const rules = (...topologySpreadConstraints) => ({ topologySpreadConstraints });
const hard = (key, fields) =>
  rules(spread(WEB, key, { whenUnsatisfiable: 'DoNotSchedule', ...fields }));
const term = (topologyKey) => ({ topologyKey, labelSelector: { matchLabels: WEB } });
const repelling = (podAntiAffinity) => ({ ...rules(), affinity: { podAntiAffinity } });
const required = (key) =>
  repelling({ requiredDuringSchedulingIgnoredDuringExecution: [term(key)] });
const preferred = (key) =>
  repelling({ preferredDuringSchedulingIgnoredDuringExecution: [{ podAffinityTerm: term(key) }] });

const withStatus = (labels, status) => (w) =>
  w.add({ ...budget('shop/web', labels), status: { disruptionsAllowed: 0, ...status } });

const loneVolume =
  (more = () => {}, labels) =>
  (w) => {
    w.addNode('c1', { labels });
    ebsVolume('shop', 'data', 'c').forEach((each) => w.add(each));
    w.deploy('shop/db', { kind: 'StatefulSet', replicas: 1, on: ['c1'], spec: mounting('data') });
    more(w);
  };
const emptyGroup = (zones, maxSize) => (w) => w.groups.push({ zones, maxSize, instanceIds: [] });

const exposed =
  (on, spec = {}) =>
  (w) => {
    w.deploy('shop/web', { on });
    const local = { externalTrafficPolicy: 'Local', selector: WEB, ...spec };
    w.add(object('v1', 'Service', 'shop/web', { spec: local }));
  };

describeChecks({
  'local-traffic': {
    fires: { 'warning Service shop/web: only a1 serves it': exposed(['a1']) },
    quiet: {
      'with pods on two nodes': exposed(['a1', 'b1']),
      'when every node forwards the traffic': exposed(['a1'], { externalTrafficPolicy: 'Cluster' }),
      'for a Service without a selector': exposed(['a1'], { selector: undefined }),
    },
  },
  'single-replica': {
    fires: {
      'warning Deployment shop/web: 1 replica, which drain.surge would move with no gap': web({
        replicas: 1,
      }),
      'StatefulSet shop/db: 1 replica': (w) =>
        w.deploy('shop/db', { kind: 'StatefulSet', replicas: 1, on: [] }),
    },
    quiet: {
      'while one of two replicas is missing': (w) =>
        (w.pods('shop/web')[0].metadata.deletionTimestamp = '2026-01-01T00:00:00Z'),
      'for a workload scaled to zero': web({ replicas: 0 }),
      'for a Job': (w) => w.deploy('shop/export', { kind: 'Job', replicas: 1 }),
    },
  },
  'shared-node': {
    fires: {
      'shop/web: 2 of 3 pods are on a1': web({ replicas: 3, on: ['a1', 'b1'], spec: rules() }),
      '2 of 2 pods': web({ on: ['a1'], spec: rules(spread({ app: 'other' }, HOSTNAME)) }),
    },
    quiet: {
      'for replicas that are apart': web({ spec: rules() }),
      'with a spread constraint': web({ on: ['a1'] }),
      'with anti-affinity': web({ on: ['a1'], spec: preferred(HOSTNAME) }),
    },
  },
  'shared-zone': {
    fires: { 'shop/web: all 2 pods are in a': web({ on: ['a1', 'a2'], spec: required(HOSTNAME) }) },
    quiet: {
      'for replicas that are apart': web({ spec: rules() }),
      'with a rule on zones': web({ on: ['a1', 'a2'], spec: preferred(ZONE) }),
    },
  },
  'hard-constraints': {
    fires: {
      'with 1 of 4 nodes lost, its anti-affinity places 3 of 4 replicas': web({
        replicas: 4,
        spec: required(HOSTNAME),
      }),
      'with 1 of 2 zones lost, its spread constraint places 1 of 2': web({ spec: hard(ZONE) }),
      'places 1 of 2': web({ spec: hard(ZONE, { nodeTaintsPolicy: 'Honor', minDomains: 2 }) }),
      'only a1 suits': web({ on: ['a1'], spec: { nodeSelector: { [HOSTNAME]: 'a1' } } }),
      'no Ready, schedulable node suits': web({ on: [], spec: { nodeSelector: { gpu: 'yes' } } }),
    },
    quiet: {
      'with a node to spare': web({ replicas: 3, spec: required(HOSTNAME) }),
      'when the skew allows it': web({ spec: hard(ZONE, { maxSkew: 2 }) }),
      'when taints are honoured': web({ spec: hard(ZONE, { nodeTaintsPolicy: 'Honor' }) }),
      'for a selector that two nodes match': web({ spec: { nodeSelector: { [ZONE]: 'a' } } }),
    },
  },
  'volume-zone': {
    fires: {
      'critical StatefulSet shop/db: no other node or group can serve pv-data in c': loneVolume(),
      'or group can serve': loneVolume(emptyGroup(['a', 'c'], 5)),
      'group can serve pv-data': loneVolume(emptyGroup(['c'], 0)),
      'the groups could not be read': loneVolume((w) => (w.cloud.groups = missing('no access'))),
    },
    quiet: {
      'with a second node in the zone': loneVolume((w) => w.addNode('c2')),
      'with a group confined to the zone': loneVolume(emptyGroup(['c'], 5)),
      'under Karpenter': loneVolume(undefined, { 'karpenter.sh/nodepool': 'default' }),
    },
  },
  'blocking-budget': {
    fires: {
      'critical PodDisruptionBudget shop/web: needs 2 of 2 pods, so it never allows one; drain.surge would get':
        withStatus(WEB, { expectedPods: 2, desiredHealthy: 2, currentHealthy: 2 }),
      'warning PodDisruptionBudget shop/web: needs 2 of 2 pods, so it never allows one; only a repair':
        (w) => {
          withStatus(WEB, { expectedPods: 2, desiredHealthy: 2 })(w);
          w.config = { drain: { surge: true } };
        },
      'critical PodDisruptionBudget shop/web: needs 2 of 2 pods': (w) => {
        withStatus(WEB, { expectedPods: 2, desiredHealthy: 2 })(w);
        w.config = { drain: { surge: true } };
        w.get('Deployment', 'shop/web').spec.strategy = { type: 'Recreate' };
      },
      'warning PodDisruptionBudget shop/web: needs 1 of 2 pods, with 1 healthy now': withStatus(
        WEB,
        { expectedPods: 2, desiredHealthy: 1, currentHealthy: 1 },
      ),
    },
    quiet: { 'for a budget that selects no pod': withStatus({ app: 'gone' }) },
  },
  'overlapping-budgets': {
    fires: { 'shop/web: selected by web and all': (w) => w.add(budget('shop/all', {})) },
    quiet: { 'for a budget in another namespace': (w) => w.add(budget('kube-system/web', WEB)) },
  },
});
