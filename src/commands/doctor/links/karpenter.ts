import { claimOwnerOf, isOptedIn } from '../../../policy/ownership.js';
import { listSome, plural } from '../../../support/text.js';
import { notChecked, ok, warning, type Finding } from '../finding.js';
import type { Inspection } from '../inspection.js';
import { findPods, flagOf, type ServerKind, type ServerPod } from '../pods.js';

export const SWITCH_ON = 'Set config.karpenter.enabled, as docs/install.md shows.';

const KARPENTER: ServerKind = {
  selectors: ['app.kubernetes.io/name=karpenter'],
  container: /^(controller|karpenter)$/,
  port: 8080,
};

export async function checkKarpenter(inspection: Inspection): Promise<Finding> {
  const [nodes, config] = await Promise.all([inspection.nodes(), inspection.config()]);
  const optedIn = nodes.filter((node) => claimOwnerOf(node) && isOptedIn(node, config));
  if (!config.karpenter.enabled) {
    if (optedIn.length === 0) return ok('no node of Karpenter or Auto Mode is opted in');
    const names = listSome(optedIn.map(({ name }) => name));
    return warning(
      `karpenter.enabled is off, so opted-in nodes of Karpenter or Auto Mode get no repair: ${names}`,
      SWITCH_ON,
    );
  }

  const pods = await findPods(inspection.api, KARPENTER);
  // Auto Mode's controller runs outside the cluster.
  const needsPods = optedIn.some((node) => claimOwnerOf(node) === 'Karpenter');
  const ofController = pods.length > 0 || needsPods ? judgeController(pods) : undefined;
  if (ofController) return ofController;
  return ok(`${plural(optedIn.length, 'node')} of Karpenter or Auto Mode may be repaired`);
}

function judgeController(pods: ServerPod[]): Finding | undefined {
  if (pods.length === 0) return notChecked('found no pod of Karpenter in this cluster');
  const repairs = pods.map(repairsByItself);
  if (repairs.includes(true)) {
    return warning(
      "Karpenter's own repair is on, and can terminate a node past its budgets while we repair it",
      "Set settings.featureGates.nodeRepair to false in Karpenter's values, or opt its nodes out.",
    );
  }
  if (!pods.some(({ ready }) => ready)) {
    const troubles = listSome(pods.map(({ name, trouble }) => `${name} (${trouble})`));
    return warning(
      `no pod of Karpenter is ready, so replacements wait: ${troubles}`,
      "Read Karpenter's log.",
    );
  }
  if (!repairs.includes(undefined)) return undefined;
  return notChecked(
    "Karpenter's feature gates are not in its pod's spec",
    'Check that NodeRepair is not among them.',
  );
}

/** Undefined if the gates are kept elsewhere. The flag wins over the variable. */
function repairsByItself({ args, env, hasEnvFrom }: ServerPod): boolean | undefined {
  const gates = flagOf(args, 'feature-gates') ?? env.get('FEATURE_GATES');
  if (gates === undefined) return env.has('FEATURE_GATES') || hasEnvFrom ? undefined : false;
  return gates.split(',').some((gate) => /^\s*NodeRepair\s*=\s*(1|t|true)\s*$/i.test(gate));
}
