import { runCommand, say, seeNode, seePods } from './advice.js';
import type { Entry } from './entry.js';

const seeClaims = runCommand('See the claims', () => 'kubectl get nodeclaims -o wide');
const seePools = runCommand('See the limits and budgets', () => 'kubectl describe nodepools');
const checkKarpenter = say('Check that Karpenter runs, and read its log');

/** These concern the nodes of Karpenter and Auto Mode alone. */
export const KARPENTER = {
  NoNodeClaim: {
    meaning: "The Node has Karpenter's label, but no NodeClaim owns it and names its instance.",
    advice: [seeClaims],
    notifies: true,
  },
  NodeProtected: {
    meaning:
      'Someone has annotated the Node `karpenter.sh/do-not-disrupt` or `karpenter.sh/do-not-repair`.',
    waitsFor: 'a protecting annotation to go',
    advice: [
      runCommand(
        'Remove it',
        ({ node }) =>
          `kubectl annotate node ${node} karpenter.sh/do-not-disrupt- karpenter.sh/do-not-repair-`,
      ),
    ],
    notifies: true,
    overridable: true,
  },
  NodePoolBudget: {
    meaning: 'Its NodePool has an active disruption budget of 0, for every reason or `Unhealthy`.',
    waitsFor: "the NodePool's budget to allow a disruption",
    advice: [seePools, say("List that budget's reasons, so that it leaves repairs out")],
    notifies: true,
  },
  NotOnAutoMode: {
    meaning: 'An Auto Mode node can be neither rebooted nor restarted. The step is skipped.',
    advice: [say("Add replace to the rule's remediation"), seeNode],
    skips: true,
  },
  StaticPoolFull: {
    meaning:
      'A static NodePool has no room for the pods. Its NodeClaim would have to be deleted first, and Karpenter would drain the node.',
    waitsFor: "room for its pods, or a person's approval",
    advice: [
      say("Raise the NodePool's replicas"),
      runCommand('Or let Karpenter drain it', ({ target }) => `node-remediator approve ${target}`),
    ],
    asksApproval: true,
  },
  AwaitingRoom: {
    meaning: 'A placeholder pod has asked for a new node, which is not initialised yet.',
    waitsFor: 'Karpenter to launch a node',
    advice: [seeClaims],
  },
  NoRoom: {
    meaning:
      'No node came for the placeholder within `replace.timeout`. The node stays cordoned and holds no slot.',
    waitsFor: 'Karpenter to launch a node',
    advice: [seePools, checkKarpenter],
    overridable: true,
  },
  DeletingNodeClaim: {
    meaning: 'The NodeClaim is deleted, and Karpenter is terminating the machine.',
    waitsFor: 'Karpenter to terminate the machine',
    advice: [seeClaims],
  },
  SlowNodeClaim: {
    meaning: "The machine has outlasted its NodeClaim's deletion by `replace.timeout`.",
    waitsFor: 'Karpenter to terminate the machine',
    advice: [checkKarpenter, seePods],
  },
  AwaitingPods: {
    meaning: 'The old machine is gone, and its pods or its successor are still on their way.',
    waitsFor: 'its pods to be placed',
  },
  PodsNotPlaced: {
    meaning:
      'Pods are still pending `replace.timeout` after the old machine went. `cancel` ends the wait.',
    waitsFor: 'its pods to be placed',
    advice: [
      runCommand(
        'See them',
        () => 'kubectl get pods --all-namespaces --field-selector status.phase=Pending',
      ),
      seePools,
    ],
  },
} satisfies Record<string, Entry>;
