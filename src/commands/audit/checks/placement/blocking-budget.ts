import { neverOpens } from '../../../../policy/preview/budgets.js';
import { mustLeave } from '../../../../policy/preview/pods.js';
import { groupBy } from '../../../../support/collections.js';
import { plural } from '../../../../support/text.js';
import type { Check, Finding } from '../../check.js';
import type { AuditBudget } from '../../model.js';
import { surgeFinder, type Surge } from '../../surge.js';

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
    const uses = pods.flatMap((pod) => cluster.budgetsFor(pod).map((budget) => ({ pod, budget })));
    const byBudget = groupBy(uses, ({ budget }) => budget);
    const surgeOf = surgeFinder(cluster);
    return exhausted.flatMap((budget) => {
      const own = byBudget.get(budget)?.map(({ pod }) => pod);
      return own ? toFinding(budget, surgeOf(own)) : [];
    });
  },
};

function toFinding(budget: AuditBudget, surge: Surge): Finding {
  const { namespace, name, accepts, expectedPods, desiredHealthy, currentHealthy } = budget;
  const subject = { object: `PodDisruptionBudget ${namespace}/${name}`, namespace, accepts };
  if (expectedPods === 0) return { ...subject, detail: 'Kubernetes cannot count its pods' };
  const needs = `needs ${desiredHealthy} of ${plural(expectedPods, 'pod')}`;
  if (!neverOpens(budget))
    return {
      ...subject,
      detail: `${needs}, with ${currentHealthy} healthy now`,
      severity: 'warning',
    };
  const never = `${needs}, so it never allows one`;
  if (surge === 'on')
    return {
      ...subject,
      detail: `${never}; only a repair gets past it, by drain.surge`,
      severity: 'warning',
    };
  return { ...subject, detail: surge ? `${never}; drain.surge would get a repair past it` : never };
}
