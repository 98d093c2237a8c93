import type { Lab } from './index.js';
import { ignore } from './kube.js';
import { repeat } from './repeat.js';
import { BUDGETS, waitForPods } from './workloads.js';

const PODS = '/api/v1/namespaces/default/pods';

/**
 * Does as Longhorn does with its instance managers. Each of these nodes has a pod, whose budget
 * allows no eviction. The budget is deleted once the node is cordoned and its other pods have left,
 * and both come back with the uncordon.
 */
export async function startStorageOperator({ kube, fleet }: Lab, nodes: string[]) {
  const nameOn = (node: string) => `storage-${node}`;
  // It stands for the operator's custom resource.
  const { metadata: owner } = await kube.create('/api/v1/namespaces/default/configmaps', {
    metadata: { generateName: 'storage-' },
  });
  const ownerReferences = [
    { apiVersion: 'v1', kind: 'ConfigMap', name: owner.name, uid: owner.uid, controller: true },
  ];
  const guarded = new Set<string>();

  async function tend(nodeName: string) {
    const [name, node] = [nameOn(nodeName), fleet.nodes.get(nodeName)];
    const labels = { app: name };
    const pods = fleet.podsOn(nodeName).map(({ metadata }) => metadata.name);
    if (!node || node.spec.unschedulable) {
      if (pods.every((each) => each === name) && guarded.delete(name))
        await kube.delete(`${BUDGETS}/${name}`);
      return;
    }
    if (!pods.includes(name)) {
      const spec = { nodeName, containers: [{ name: 'engine', image: 'engine' }] };
      const pod = { metadata: { name, labels, ownerReferences }, spec };
      await kube.create(PODS, pod).catch(ignore(409));
    }
    if (guarded.has(name)) return;
    const spec = { selector: { matchLabels: labels }, minAvailable: 1 };
    await kube.create(BUDGETS, { metadata: { name }, spec });
    guarded.add(name);
  }

  const operator = repeat('The storage operator', 500, () => Promise.all(nodes.map(tend)));
  for (const node of nodes) await waitForPods(kube, nameOn(node), 1);
  return operator;
}
