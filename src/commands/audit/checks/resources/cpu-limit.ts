import type { Check } from '../../check.js';
import { eachContainer } from './containers.js';

export const cpuLimit: Check = {
  id: 'cpu-limit',
  severity: 'advice',
  scope: 'namespace',
  title: 'CPU limits',
  why: 'A limit throttles a container even on an idle node, just when it takes over the load of a lost replica.',
  fix: 'Keep the CPU request and drop the limit, unless the pod needs the Guaranteed class.',
  run: (cluster) =>
    eachContainer(cluster, ({ limits }, shared) => {
      const limit = limits.cpu ?? shared.limits.cpu;
      return limit ? `is limited to ${limit}m` : undefined;
    }),
};
