import { label } from '../../../../cluster/workload.js';
import { eachWorkload, type Check } from '../../check.js';
import { flagOf, runs } from '../../workloads.js';
import { coreDns } from './coredns.js';

export const dnsAutoscaling: Check = {
  id: 'dns-autoscaling',
  severity: 'advice',
  scope: 'cluster',
  title: 'CoreDNS does not grow with the cluster',
  why: 'A fixed number of replicas is overrun as nodes are added, and the loss of one then hurts.',
  fix: "Use cluster-proportional-autoscaler or a HorizontalPodAutoscaler. The EKS add-on's own autoscaling cannot be seen from here: if it is on, accept this finding.",
  run(cluster) {
    const proportional = cluster
      .workloads()
      .filter((each) => runs(each, /cluster-proportional-autoscaler|dns-autoscaler/))
      .map((each) => flagOf(each, 'target')?.toLowerCase());
    return eachWorkload(coreDns(cluster), (dns) => {
      const scaled =
        dns.kind === 'DaemonSet' ||
        proportional.includes(`${dns.kind.toLowerCase()}/${dns.name}`) ||
        cluster.scaleTargets().some((target) => label(target) === label(dns));
      return scaled ? undefined : 'no autoscaler targets it';
    });
  },
};
