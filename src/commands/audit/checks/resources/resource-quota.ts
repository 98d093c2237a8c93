import type { Check } from '../../check.js';
import { namespacesOutside } from './namespaces.js';

export const resourceQuota: Check = {
  id: 'resource-quota',
  severity: 'advice',
  scope: 'namespace',
  title: 'Namespaces without a ResourceQuota',
  why: "One namespace can take the room that others need after a node's loss.",
  fix: 'Add a ResourceQuota on `requests.cpu` and `requests.memory`.',
  run: (cluster) => namespacesOutside(cluster, cluster.quotas(), 'ResourceQuota'),
};
