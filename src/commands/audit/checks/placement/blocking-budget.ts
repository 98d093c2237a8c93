import { neverOpens } from '../../../../policy/preview/budgets.js';
import { mustLeave } from '../../../../policy/preview/pods.js';
import { plural } from '../../../../support/text.js';
import type { Check, Finding } from '../../check.js';
import type { AuditBudget } from '../../model.js';

export const blockingBudget: Check = {
  id: 'blocking-budget',
  severity: 'critical',
  scope: 'namespace',
  title: 'Budgets that allow no eviction',
  why: 'Every drain of a node with one of these pods runs to its deadline and fails.',
  fix: 'Set `maxUnavailable: 1` or add a replica. If pods are unhealthy, mend those.',
  run(cluster) {
    const exhausted = cluster.budgets().filter((budget) => budget.disruptionsAllowed === 0);
    if (exhausted.length === 0) return [];
    const pods = cluster.pods().filter(mustLeave);
    const inUse = new Set(pods.flatMap((pod) => cluster.budgetsFor(pod)));
    return exhausted.filter((budget) => inUse.has(budget)).map(toFinding);
  },
};

function toFinding(budget: AuditBudget): Finding {
  const { namespace, name, accepts, expectedPods, desiredHealthy, currentHealthy } = budget;
  const subject = { object: `PodDisruptionBudget ${namespace}/${name}`, namespace, accepts };
  if (expectedPods === 0) return { ...subject, detail: 'Kubernetes cannot count its pods' };
  const needs = `needs ${desiredHealthy} of ${plural(expectedPods, 'pod')}`;
  return neverOpens(budget)
    ? { ...subject, detail: `${needs}, so it never allows one` }
    : { ...subject, detail: `${needs}, with ${currentHealthy} healthy now`, severity: 'warning' };
}
