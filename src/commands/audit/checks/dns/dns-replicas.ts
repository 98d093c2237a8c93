import { plural } from '../../../../support/text.js';
import { aboutCluster, eachWorkload, type Check } from '../../check.js';
import { findCoreDns, hasBuiltInDns, NO_COREDNS } from './coredns.js';

export const dnsReplicas: Check = {
  id: 'dns-replicas',
  severity: 'critical',
  scope: 'cluster',
  title: 'Fewer than two Ready CoreDNS pods',
  why: 'One lost node stops name resolution for every pod.',
  fix: 'Run at least two CoreDNS replicas, and mend any that are not Ready.',
  run(cluster) {
    const found = findCoreDns(cluster);
    if (found.length === 0) return hasBuiltInDns(cluster) ? [] : [aboutCluster(NO_COREDNS)];
    const { length } = found.flatMap(({ pods }) => pods).filter((pod) => pod.ready);
    return length < 2 ? eachWorkload(found, () => `${plural(length, 'pod')} Ready`) : [];
  },
};
