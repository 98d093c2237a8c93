import { mustLeave } from '../../../../policy/preview/pods.js';
import { eachWorkload, type Check } from '../../check.js';

export const overlappingBudgets: Check = {
  id: 'overlapping-budgets',
  severity: 'critical',
  scope: 'namespace',
  title: 'Pods under more than one budget',
  why: 'The API server refuses to evict such a pod, whatever the budgets allow.',
  fix: 'Narrow the selectors, or delete a budget, until one selects each pod.',
  run: (cluster) =>
    eachWorkload(cluster.workloads(), ({ pods }) => {
      const budgets = pods
        .filter(mustLeave)
        .map((pod) => cluster.budgetsFor(pod))
        .find(({ length }) => length > 1);
      return budgets && `selected by ${budgets.map(({ name }) => name).join(' and ')}`;
    }),
};
