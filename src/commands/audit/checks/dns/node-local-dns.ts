import { aboutCluster, type Check } from '../../check.js';
import { isOwnLinuxHost } from '../../machines.js';
import { runs } from '../../workloads.js';

export const nodeLocalDns: Check = {
  id: 'node-local-dns',
  severity: 'advice',
  scope: 'cluster',
  title: 'No NodeLocal DNSCache',
  why: 'Every lookup crosses the network, and those sent to a lost CoreDNS pod time out.',
  fix: 'Run the NodeLocal DNSCache DaemonSet.',
  *run(cluster) {
    const cached = cluster
      .workloads()
      .filter((each) => each.kind === 'DaemonSet')
      .filter((each) => runs(each, /node-?local-?dns|dns-node-cache/))
      .some(({ pods }) => pods.some((pod) => pod.ready));
    if (!cached && cluster.nodes().some(isOwnLinuxHost)) {
      yield aboutCluster('no node runs a DNS cache');
    }
  },
};
