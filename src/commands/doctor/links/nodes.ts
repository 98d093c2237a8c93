import { exclusionOf } from '../../../policy/guards/scope.js';
import { claimOwnerOf, isOptedIn } from '../../../policy/ownership.js';
import { labelsToMeet } from '../../../policy/reasons/advice.js';
import { plural } from '../../../support/text.js';
import { broken, notChecked, ok, warning, type Finding } from '../finding.js';
import type { Inspection } from '../inspection.js';
import { SWITCH_ON } from './karpenter.js';

export async function checkScope(inspection: Inspection): Promise<Finding> {
  const [nodes, config] = await Promise.all([inspection.nodes(), inspection.config()]);
  const reasons = nodes.map((node) => exclusionOf(node, config)?.reason);
  const count = (reason: (typeof reasons)[number]): number =>
    reasons.filter((each) => each === reason).length;
  if (count(undefined) > 0) {
    return ok(`${count(undefined)} of ${plural(nodes.length, 'node')} may be repaired`);
  }
  const { optIn, optOut } = config.nodes;
  const labels = labelsToMeet(optIn.selector) ?? 'LABELS';
  const switchedOff = config.karpenter.enabled ? [] : nodes.filter(claimOwnerOf);
  const unsupported = count('UnsupportedNode') - switchedOff.length;
  const ofKarpenter = `, ${switchedOff.length} of Karpenter or Auto Mode while karpenter.enabled is off`;
  return broken(
    `no node may be repaired: ${count('NotOptedIn')} not opted in by ${optIn.text}, ` +
      `${count('OptedOut')} opted out by ${optOut.text}, ` +
      `${unsupported} in no Auto Scaling group${switchedOff.length > 0 ? ofKarpenter : ''}`,
    switchedOff.some((node) => isOptedIn(node, config))
      ? SWITCH_ON
      : `Run \`${inspection.command(`kubectl label node NODE ${labels}`)}\`, and label its node group or NodePool too.`,
  );
}

/** When such a node dies, the alert that would get it replaced dies with it. */
export async function checkPlacement(inspection: Inspection): Promise<Finding> {
  const inScope = new Set((await inspection.nodesInScope()).map(({ name }) => name));
  const servers = {
    Prometheus: inspection.pods.prometheus,
    Alertmanager: inspection.pods.alertmanager,
  };
  const exposed: string[] = [];
  const unseen: string[] = [];
  for (const [title, findPods] of Object.entries(servers)) {
    const pods = (await findPods()).filter(({ nodeName }) => nodeName);
    if (pods.length === 0) unseen.push(title);
    for (const namespace of new Set(pods.map((pod) => pod.namespace))) {
      const hosts = new Set(
        pods.filter((pod) => pod.namespace === namespace).map((pod) => pod.nodeName),
      );
      const [host = ''] = hosts;
      if (hosts.size === 1 && inScope.has(host)) {
        exposed.push(`the only ${title} in ${namespace} runs on ${host}, which may be repaired`);
      }
    }
  }
  if (exposed.length > 0) {
    const { notReadyLabels, alertmanager } = await inspection.config();
    const then =
      notReadyLabels.remediation && alertmanager.url
        ? 'its repair begins only after ten minutes, and no alert arrives meanwhile'
        : 'no alert says so';
    return warning(
      `${exposed.join('; ')}. If that node dies, ${then}`,
      'Run two replicas on separate nodes. Opting the node out only spares it our drains.',
    );
  }
  if (unseen.length > 0)
    return notChecked(`found no pod of ${unseen.join(' or ')} in this cluster`);
  return ok('neither Prometheus nor Alertmanager depends on one node that may be repaired');
}
