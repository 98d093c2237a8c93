import type { Budget, Pod } from '../../cluster/model.js';
import type { Workloads } from '../../cluster/port.js';
import { distinct, groupBy } from '../../support/collections.js';
import { budgetsOf, podName } from './pods.js';

/** Those of the pods' namespaces. */
export async function readBudgets(pods: Pod[], workloads: Workloads): Promise<Budget[]> {
  const namespaces = distinct(pods.map((pod) => pod.namespace));
  return (await Promise.all(namespaces.map((each) => workloads.listBudgets(each)))).flat();
}

/** It allows no eviction even with every pod healthy. */
export function neverOpens({ disruptionsAllowed, expectedPods, desiredHealthy }: Budget): boolean {
  return disruptionsAllowed === 0 && expectedPods > 0 && desiredHealthy >= expectedPods;
}

/** The pods whose budget cannot spare all of these at once. */
export function overBudget(pods: Pod[], budgets: Budget[]): Pod[] {
  const claims = pods.flatMap((pod) =>
    pod.pending ? [] : budgetsOf(pod, budgets).map((budget) => ({ pod, budget })),
  );
  const short = [...groupBy(claims, ({ budget }) => budget)].filter(
    ([budget, made]) => made.length > budget.disruptionsAllowed,
  );
  return distinct(short.flatMap(([, made]) => made.map(({ pod }) => pod)));
}

export function budgetNames(pod: Pod, budgets: Budget[]): string[] {
  return budgetsOf(pod, budgets).map(({ namespace, name }) => `${namespace}/${name}`);
}

/** Undefined if no budget selects the pod. */
export function blameBudget(pod: Pod, budgets: Budget[]): string | undefined {
  const names = budgetNames(pod, budgets);
  if (names.length === 0) return undefined;
  const subject =
    names.length > 1
      ? `Overlapping budgets ${names.join(' and ')} block`
      : `Budget ${names.join()} blocks`;
  return `${subject} the eviction of ${podName(pod)}`;
}
