import { eachWorkload, type Check } from '../../check.js';
import { coreDns } from './coredns.js';

export const dnsBudget: Check = {
  id: 'dns-budget',
  severity: 'warning',
  scope: 'cluster',
  title: 'CoreDNS has no disruption budget',
  why: 'Two drains at once can evict every replica.',
  fix: 'Add a PodDisruptionBudget with `maxUnavailable: 1` that selects `k8s-app: kube-dns`.',
  run: (cluster) =>
    eachWorkload(coreDns(cluster), ({ kind, sample }) =>
      kind === 'DaemonSet' || cluster.budgetsFor(sample).length > 0
        ? undefined
        : 'no budget selects its pods',
    ),
};
