import type { Check } from '../../check.js';
import { eachContainer } from './containers.js';

export const missingMemoryLimit: Check = {
  id: 'missing-memory-limit',
  severity: 'warning',
  scope: 'namespace',
  title: 'Missing memory limits',
  why: "A leak in one container can use up the node's memory and get its neighbours killed.",
  fix: 'Set `resources.limits.memory` equal to the request.',
  run: (cluster) =>
    eachContainer(cluster, ({ limits }, shared) =>
      limits.memory || shared.limits.memory ? undefined : 'has no memory limit',
    ),
};
