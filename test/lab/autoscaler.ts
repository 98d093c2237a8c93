import * as wire from '../../src/cluster/wire/index.js';
import { scaleUp } from '../autoscaler/scale-up.js';
import type { Lab } from './index.js';
import { conditionOf, RESOURCES } from './machines/kubelet.js';
import { repeat } from './repeat.js';
import { deploy } from './workloads.js';

const SCAN_INTERVAL = 10_000;

/** Cluster Autoscaler's stand-in, for every Auto Scaling group, with its pod in the pool `home`. */
export async function startAutoscaler({ kube, cloud, fleet }: Lab, home: string, speed: number) {
  const labels = { 'app.kubernetes.io/name': 'aws-cluster-autoscaler' };
  await deploy(kube, { name: 'autoscaler', pool: home, labels });

  function describeGroup(name: string, maxSize: number) {
    const members = cloud.members(name);
    const machines = [...fleet.machines.values()].filter(({ spec }) =>
      members.includes(spec.instance!),
    );
    const takesPods = (node: string) =>
      fleet.isReady(node) &&
      !fleet.nodes.get(node)!.spec.taints?.some(({ key }) => key.endsWith('/not-ready'));
    const joined = machines.filter((each) => takesPods(each.name));
    if (joined.length === 0) return [];
    const template = {
      labels: { ...joined[0].labels, 'kubernetes.io/hostname': 'template' },
      size: wire.resourcesSchema.parse(RESOURCES),
    };
    return {
      name,
      maxSize,
      size: members.length,
      upcoming: members.length - joined.length,
      template,
    };
  }

  const scan = async () => {
    const groups = [...cloud.groups].flatMap(([name, { maxSize }]) => describeGroup(name, maxSize));
    const pods = [...fleet.pods.values()]
      .filter(({ spec }) => !spec.nodeName)
      .map((pod) => ({
        ...wire.podSchema.parse(pod),
        priority: pod.spec.priority,
        unschedulable: conditionOf(pod, 'PodScheduled')?.reason === 'Unschedulable',
      }));
    for (const [name, size] of scaleUp(groups, pods)) await cloud.resize(name, size);
  };
  return repeat("Cluster Autoscaler's stand-in", SCAN_INTERVAL / speed, scan);
}
