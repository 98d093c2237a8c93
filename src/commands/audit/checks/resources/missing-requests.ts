import type { Check } from '../../check.js';
import { eachContainer } from './containers.js';

export const missingRequests: Check = {
  id: 'missing-requests',
  severity: 'warning',
  scope: 'namespace',
  title: 'Missing requests',
  why: 'The scheduler and the autoscaler count these containers as free, and overfill nodes.',
  fix: 'Set `resources.requests` for CPU and memory to what the container really uses.',
  run: (cluster) =>
    eachContainer(cluster, ({ requests }, shared) => {
      const lacking = ['cpu', 'memory'].filter((name) => !requests[name] && !shared.requests[name]);
      return lacking.length > 0 ? `requests no ${lacking.join(' or ')}` : undefined;
    }),
};
