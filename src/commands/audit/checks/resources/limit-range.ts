import type { Check } from '../../check.js';
import { namespacesOutside } from './namespaces.js';

export const limitRange: Check = {
  id: 'limit-range',
  severity: 'advice',
  scope: 'namespace',
  title: 'Namespaces without a LimitRange',
  why: 'A container that declares no resources gets no request and no limit.',
  fix: 'Add a LimitRange with default requests and a default memory limit.',
  run: (cluster) => namespacesOutside(cluster, cluster.limitRanges(), 'LimitRange'),
};
