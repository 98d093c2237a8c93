import { formatMemory } from '../../../harden/quantities.js';
import type { Check } from '../../check.js';
import { eachContainer } from './containers.js';

export const memoryOvercommit: Check = {
  id: 'memory-overcommit',
  severity: 'warning',
  scope: 'namespace',
  title: 'Memory limits above the requests',
  why: 'The node is promised more memory than it has, and runs out when several pods use theirs.',
  fix: 'Make the memory request and the limit equal.',
  run: (cluster) =>
    eachContainer(cluster, (container, shared) => {
      const { requests, limits } = shared.limits.memory ? shared : container;
      const [request = 0, limit = 0] = [requests.memory, limits.memory];
      if (limit <= request) return undefined;
      return `requests ${formatMemory(request)} and may use ${formatMemory(limit)}`;
    }),
};
