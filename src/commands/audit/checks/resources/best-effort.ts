import { eachWorkload, type Check } from '../../check.js';

export const bestEffort: Check = {
  id: 'best-effort',
  severity: 'warning',
  scope: 'namespace',
  title: 'BestEffort pods',
  why: 'They are the first to be evicted or killed when a node runs short.',
  fix: 'Give every container CPU and memory requests, or the namespace a LimitRange with defaults.',
  run: (cluster) =>
    eachWorkload(cluster.workloads(), ({ sample: { traits } }) => {
      const asksForSomething = [traits.shared, ...traits.containers]
        .flatMap(({ requests, limits }) => [requests, limits])
        .some(({ cpu = 0, memory = 0 }) => cpu > 0 || memory > 0);
      return asksForSomething ? undefined : 'no container has a request or a limit';
    }),
};
