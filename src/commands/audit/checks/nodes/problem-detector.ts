import { eachNode, type Check } from '../../check.js';
import { isOwnLinuxHost } from '../../machines.js';
import { runs } from '../../workloads.js';

export const problemDetector: Check = {
  id: 'problem-detector',
  severity: 'warning',
  scope: 'cluster',
  title: 'Nodes without node-problem-detector',
  why: 'Kernel, disk and runtime faults go unseen there until the node stops answering.',
  fix: 'Run node-problem-detector as a DaemonSet that tolerates every taint.',
  run(cluster) {
    const watched = new Set(
      cluster
        .workloads()
        .filter((workload) => runs(workload, /node-problem-detector/))
        .flatMap(({ pods }) => pods.filter((pod) => pod.ready).map((pod) => pod.nodeName)),
    );
    const nodes = cluster.nodes().filter((node) => node.ready === 'True' && isOwnLinuxHost(node));
    return eachNode(cluster, nodes, (node) =>
      watched.has(node.name) ? undefined : 'no Ready detector pod',
    );
  },
};
