import { runCommand, say, seeBudgets, seePods } from './advice.js';
import type { Entry } from './entry.js';

/** The node's pods stand in the way. */
export const DRAINS = {
  EvictionBlocked: {
    meaning:
      'A budget or a protected pod holds the drain up. After two minutes, other repairs get the slot.',
    waitsFor: 'a disruption budget to allow an eviction',
    advice: [
      seeBudgets,
      say('Move the pod by hand, add a replica, loosen its budget, or set config.drain.surge'),
    ],
    stalls: true,
    sparesPool: true,
  },
  EvictionFailed: {
    meaning:
      'An admission webhook refuses an eviction, or the API server throttles or fails it. The message has their words.',
    waitsFor: 'the API server to take an eviction',
    advice: [
      seePods,
      runCommand('See the webhooks', 'kubectl get validatingwebhookconfigurations'),
    ],
    stalls: true,
    sparesPool: true,
  },
  AwaitingJobs: {
    meaning: 'Protected Jobs still run on the node. It stays cordoned and holds no slot.',
    waitsFor: 'protected Jobs to finish',
    advice: [seePods],
    overridable: true,
    tolerated: true,
  },
  OverlappingBudgets: {
    meaning: 'Two budgets select one pod, and Kubernetes never evicts such a pod.',
    waitsFor: 'each pod to have one budget at most',
    advice: [seeBudgets],
    notifies: true,
    stalls: true,
  },
  LastDnsPods: {
    meaning: "The node runs the cluster's last Ready CoreDNS pods.",
    waitsFor: 'CoreDNS to be Ready on another node',
    advice: [
      runCommand(
        'See where it runs, and scale it up',
        'kubectl --namespace kube-system get pods --selector k8s-app=kube-dns -o wide',
      ),
    ],
    notifies: true,
    stalls: true,
  },
  DoNotDisrupt: {
    meaning:
      'The node or one of its pods is annotated `karpenter.sh/do-not-disrupt`, or a pod `cluster-autoscaler.kubernetes.io/safe-to-evict: "false"`.',
    waitsFor: 'a protecting annotation to go',
    advice: [
      runCommand(
        'Remove it from the pod or Node that the message names',
        'kubectl annotate --namespace NAMESPACE pod POD karpenter.sh/do-not-disrupt- cluster-autoscaler.kubernetes.io/safe-to-evict-',
      ),
    ],
    notifies: true,
    overridable: true,
    stalls: true,
  },
  UnsafeEviction: {
    meaning:
      'No controller would recreate one of its pods, or one would lose an `emptyDir` while `drain.emptyDirPods` is `wait`.',
    waitsFor: 'a pod that would be lost to go',
    advice: [seePods, say('Delete it, or change the setting that the message names')],
    notifies: true,
    overridable: true,
    stalls: true,
  },
  NowhereToGo: {
    meaning:
      'One of its pods is pinned to the node, or fits on no other while `drain.unplaceablePods` is `wait`.',
    waitsFor: 'room for its pods on other nodes',
    advice: [seePods, say('Add a node that fits them, or change config.drain.unplaceablePods')],
    notifies: true,
    overridable: true,
    stalls: true,
    quarantines: true,
  },
  NoRoom: {
    meaning: 'No room could be had for its pods, and they would be down for more than a reboot.',
    waitsFor: "room for its pods, or a person's approval",
    advice: [
      say('Add a node, or find out why the autoscaler launches none'),
      runCommand('Or go on without room', ({ target }) => `node-remediator approve ${target}`),
    ],
    asksApproval: true,
    overridable: true,
    quarantines: true,
  },
} satisfies Record<string, Entry>;
