import { budgetsOf } from '../../policy/preview/pods.js';
import { groupBy } from '../../support/collections.js';
import { lazy } from '../../support/lazy.js';
import { judgeDrains } from './drains.js';
import type { Facts, Indexed } from './facts.js';
import type { AuditBudget, DrainVerdict } from './model.js';
import { missing, sourceOf, type Source } from './source.js';
import { workloadsOf } from './workloads.js';

/** Everything that a check may look at. */
export interface Snapshot extends Indexed {
  drains: Source<DrainVerdict[]>;
}

export async function snapshotOf(facts: Facts): Promise<Snapshot> {
  const indexed: Indexed = {
    ...facts,
    workloads: lazy(() => workloadsOf(facts.pods(), facts.controllers())),
    nodesByName: lazy(() => new Map(facts.nodes().map((node) => [node.name, node]))),
    budgetsFor: budgetFinder(facts.budgets),
  };
  const drains =
    facts.namespace === undefined
      ? await sourceOf(() => judgeDrains(indexed))
      : missing('only one namespace was read');
  return { ...indexed, drains };
}

/** Replicas share their labels, so thousands of budgets are matched once a workload, not a pod. */
function budgetFinder(budgets: Source<AuditBudget[]>): Indexed['budgetsFor'] {
  const byNamespace = lazy(() => groupBy(budgets(), (budget) => budget.namespace));
  const known = new Map<string, AuditBudget[]>();
  return (pod) => {
    const key = JSON.stringify([pod.namespace, pod.labels]);
    const found = known.get(key) ?? budgetsOf(pod, byNamespace().get(pod.namespace) ?? []);
    known.set(key, found);
    return found;
  };
}
