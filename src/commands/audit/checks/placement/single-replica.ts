import { eachWorkload, type Check } from '../../check.js';
import { services } from './topology.js';

export const singleReplica: Check = {
  id: 'single-replica',
  severity: 'warning',
  scope: 'namespace',
  title: 'Single replicas',
  why: 'The service is down from the loss or drain of its node until the pod has started elsewhere.',
  fix: 'Run two or more replicas.',
  run: (cluster) =>
    eachWorkload(services(cluster), ({ replicas }) => (replicas === 1 ? '1 replica' : undefined)),
};
