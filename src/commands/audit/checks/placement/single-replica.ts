import { eachWorkload, type Check } from '../../check.js';
import { surgeFinder } from '../../surge.js';
import { services } from './topology.js';

export const singleReplica: Check = {
  id: 'single-replica',
  severity: 'warning',
  scope: 'namespace',
  title: 'Single replicas',
  why: 'The service is down from the loss or drain of its node until the pod has started elsewhere.',
  fix: 'Run two or more replicas.',
  run(cluster) {
    const surgeOf = surgeFinder(cluster);
    return eachWorkload(services(cluster), ({ replicas, pods }) => {
      if (replicas !== 1) return undefined;
      return surgeOf(pods) === 'off'
        ? '1 replica, which drain.surge would move with no gap'
        : '1 replica';
    });
  },
};
