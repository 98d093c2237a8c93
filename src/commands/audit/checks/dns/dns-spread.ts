import { aboutWorkload, type Check } from '../../check.js';
import { hostsOf } from '../../workloads.js';
import { scheduledPods, soleZone, zonesInService } from '../placement/topology.js';
import { coreDns } from './coredns.js';

export const dnsSpread: Check = {
  id: 'dns-spread',
  severity: 'critical',
  scope: 'cluster',
  title: 'CoreDNS pods are all in one place',
  why: 'Its loss stops name resolution for every pod. A mere preference does not move pods once they run.',
  fix: 'Spread CoreDNS over `kubernetes.io/hostname` and `topology.kubernetes.io/zone`, then run `kubectl -n kube-system rollout restart deployment coredns`.',
  *run(cluster) {
    const found = coreDns(cluster);
    const [first] = found;
    if (!first) return;
    const all = { ...first, pods: found.flatMap(({ pods }) => pods) };
    const { length } = scheduledPods(all);
    if (length < 2) return;

    const hosts = hostsOf(all);
    if (hosts.length === 1) {
      yield aboutWorkload(all, `all ${length} pods are on ${hosts.join()}`);
      return;
    }
    const zone = zonesInService(cluster).length > 1 && soleZone(all, cluster);
    if (zone) {
      yield { ...aboutWorkload(all, `all ${length} pods are in ${zone}`), severity: 'warning' };
    }
  },
};
