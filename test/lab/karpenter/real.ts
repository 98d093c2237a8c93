import { ignore, type KubeObject } from '../kube.js';
import { conditionOf, RESOURCES } from '../machines/kubelet.js';
import { answers, freePort, LOOPBACK } from '../network.js';
import { startPart, startProcess } from '../process.js';
import { waitFor } from '../wait.js';
import { NODE_POOL, type Why, ZONE } from '../../karpenter/port.js';
import { type Ground, idOf, launchFor } from './machines.js';
import { INSTANCE_TYPE, NODE_CLAIMS, NODE_CLASS, NODE_POOLS } from './objects.js';

/** The paths of the controller with its kwok provider, and of the folder of its CRDs. */
export interface RealKarpenter {
  program: string;
  crds: string;
}

const NODE_CLASSES = `/apis/${NODE_CLASS.group}/v1alpha1/kwoknodeclasses`;

function instanceTypes(region: string) {
  const offering = (zone: string) => ({
    Price: 1,
    Requirements: [
      { key: 'karpenter.sh/capacity-type', operator: 'In', values: ['on-demand'] },
      { key: ZONE, operator: 'In', values: [region + zone] },
    ],
  });
  const platform = { architecture: 'amd64', operatingSystems: ['linux'] };
  const offerings = ['a', 'b'].map(offering);
  return [{ name: INSTANCE_TYPE, ...platform, resources: RESOURCES, offerings }];
}

/**
 * The kwok provider would make each Node itself, with an ID that names no instance. So its Nodes
 * are put off for a day, and the lab does the AWS provider's part: it launches a machine for each
 * claim, writes that machine's ID into the claim, and terminates it when Karpenter has drained it.
 *
 * kwok cannot list these machines, so Karpenter takes a node that is not Ready for a lost one.
 */
function provideMachines(ground: Ground, removals: Map<string, Why>) {
  const { kube } = ground.controlPlane;
  const launches = new Map<string, Promise<string>>();

  async function tend(claim: KubeObject, isGone: boolean) {
    const { name, uid, labels } = claim.metadata;
    const isUnlaunched = claim.status?.providerID?.startsWith('kwok://') && !isGone;
    if (isUnlaunched && !launches.has(uid))
      launches.set(uid, launchFor(ground, labels[NODE_POOL], labels[ZONE]));
    const providerId = await launches.get(uid);
    if (!providerId) return;
    if (isUnlaunched) {
      // kwok's, which Karpenter would copy over the machine's own.
      const metadata = { labels: { 'kubernetes.io/hostname': null } };
      await kube.patch(`${NODE_CLAIMS}/${name}`, { metadata });
      await kube.patch(`${NODE_CLAIMS}/${name}/status`, { status: { providerID: providerId } });
    }
    const why = conditionOf(claim, 'DisruptionReason')?.reason;
    if (why) removals.set(idOf({ providerId }), why);
    if (isGone || conditionOf(claim, 'InstanceTerminating')?.status === 'True')
      await ground.cloud.terminate(idOf({ providerId }));
  }

  return kube.watch(NODE_CLAIMS, (claim, isGone) => void tend(claim, isGone).catch(ignore(404)));
}

/** It listens on every address, so the caller must have none but loopback. */
export function startRealKarpenter(ground: Ground, { program, crds }: RealKarpenter) {
  const { controlPlane, cloud } = ground;
  return startPart(async (cleanup) => {
    await controlPlane.kubectl(['apply', '--server-side', '-f', crds]);
    await waitFor("Karpenter's CRDs", () =>
      Promise.all([NODE_CLAIMS, NODE_POOLS, NODE_CLASSES].map(controlPlane.kube.get)),
    );
    await controlPlane.kube.create(NODE_CLASSES, {
      apiVersion: `${NODE_CLASS.group}/v1alpha1`,
      kind: NODE_CLASS.kind,
      metadata: { name: NODE_CLASS.name },
      spec: { nodeRegistrationDelay: '24h' },
    });

    const folder = cleanup.folder('karpenter');
    const types = folder.write('types.json', JSON.stringify(instanceTypes(cloud.region)));
    const healthPort = await freePort();
    const command = [
      program,
      '--disable-leader-election',
      `--health-probe-port=${healthPort}`,
      `--metrics-port=${await freePort()}`,
      `--instance-types-file-path=${types}`,
      '--feature-gates=StaticCapacity=true',
      '--batch-max-duration=2s',
      '--log-level=debug',
    ];
    const env = { KUBECONFIG: controlPlane.kubeconfig, SYSTEM_NAMESPACE: 'kube-system' };
    const controller = cleanup.add(startProcess({ name: 'karpenter', folder, command, env }));
    await controller.ready(() => answers(`http://${LOOPBACK}:${healthPort}/readyz`));

    const removals = new Map<string, Why>();
    cleanup.add(await provideMachines(ground, removals));
    return { removals };
  });
}
