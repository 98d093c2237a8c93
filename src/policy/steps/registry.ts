// Every step that a `remediation` label may name. It imports nothing, so that any layer can read it.

/** `repair/steps/index.ts` has the code of each. Reports store these names, so none ever changes. */
export type StageName =
  | 'Notifying'
  | 'Holding'
  | 'SendingCommand'
  | 'AwaitingCommand'
  | 'StartingAction'
  | 'AwaitingAction'
  | 'Isolating'
  | 'FreeingDevices'
  | 'CheckingPermission'
  | 'Cordoning'
  | 'AwaitingJobs'
  | 'Detaching'
  | 'ConfirmingDetach'
  | 'AwaitingSuccessor'
  | 'AwaitingRoom'
  | 'Draining'
  | 'AwaitingVolumes'
  | 'AwaitingLoadBalancers'
  | 'KeepingEvidence'
  | 'RunningHooks'
  | 'Rebooting'
  | 'AwaitingBoot'
  | 'Terminating'
  | 'AwaitingTermination'
  | 'ReleasingPods'
  | 'DeletingNode'
  | 'AwaitingLateSuccessor'
  | 'AwaitingPods'
  | 'Verifying'
  | 'Proving';

export type StageNames = readonly [StageName, ...StageName[]];

export type Step = string;

export interface StepEntry {
  /** A step goes beyond those of a lower rank. Steps of one rank cure different things. */
  rank: number;
  /** How far it goes with the node. Each takes in those before it, and all but the first need a slot. */
  reach: 'none' | 'touches' | 'cordons' | 'drains';
  /** `held`: it cures nothing, and waits for the problem to clear. */
  node: 'held' | 'returns' | 'ends';
  /** It evicts pods without a cordon, so the window and the daily cap hold it too. */
  evicts?: true;
  /** What it needs of the machine. Where that is lacking, the ladder passes over it. */
  needs?: 'ssm' | 'running' | 'kubelet';
  /** The EC2 call for which a dry run asks before the cordon. */
  permission?: 'reboot' | 'terminate';
  /** The key of `verify` that says how long the problem has to clear. Absent: `timeout`. */
  timeout?: 'restartTimeout';
  /** Its failure halts the pool for every problem, and not only for its own. */
  halts?: true;
  stages: StageNames;
  /** The stages on a node that has a NodeClaim, where they differ. */
  claimStages?: StageNames;
}

const BEFORE_DRAIN = ['CheckingPermission', 'Cordoning', 'AwaitingJobs'] as const;

const REMOVAL = [
  'AwaitingRoom',
  'Draining',
  'AwaitingVolumes',
  'AwaitingLoadBalancers',
  'KeepingEvidence',
  'RunningHooks',
  'Terminating',
  'AwaitingTermination',
  'ReleasingPods',
  'DeletingNode',
] as const;

/** The name of such a step is the value of the SSM document's `action`. */
const RESTART: StepEntry = {
  rank: 5,
  reach: 'touches',
  node: 'returns',
  needs: 'ssm',
  timeout: 'restartTimeout',
  stages: ['SendingCommand', 'AwaitingCommand', 'Verifying', 'Proving'],
};

export const CANARY = 'canary';
export const ISOLATE_GPU = 'isolate-gpu';

/** As much of an action's definition as decides its entry. */
interface Definition {
  drain: boolean;
  ssm?: object;
}

/** Nobody knows what an action cures, so it ranks with the restarts. */
function entryOfAction({ drain, ssm }: Definition): StepEntry {
  const stages = ['StartingAction', 'AwaitingAction', 'Verifying', 'Proving'] as const;
  const entry = {
    rank: RESTART.rank,
    node: 'returns',
    needs: ssm ? 'running' : 'kubelet',
  } as const;
  if (!drain) return { ...entry, reach: 'touches', stages };
  return {
    ...entry,
    reach: 'drains',
    halts: true,
    stages: [...BEFORE_DRAIN, 'AwaitingRoom', 'Draining', 'AwaitingLoadBalancers', ...stages],
  };
}

export const STEPS: Record<Step, StepEntry> = {
  record: { rank: 0, reach: 'none', node: 'held', stages: ['Holding', 'Proving'] },
  notify: { rank: 1, reach: 'none', node: 'held', stages: ['Notifying', 'Holding', 'Proving'] },
  [ISOLATE_GPU]: {
    rank: 2,
    reach: 'touches',
    node: 'held',
    evicts: true,
    stages: ['Isolating', 'FreeingDevices', 'Holding', 'Proving'],
  },
  cordon: { rank: 3, reach: 'cordons', node: 'held', stages: ['Cordoning', 'Holding', 'Proving'] },
  drain: {
    rank: 4,
    reach: 'drains',
    node: 'held',
    halts: true,
    stages: ['Cordoning', 'AwaitingJobs', 'AwaitingRoom', 'Draining', 'Holding', 'Proving'],
  },
  'restart-kubelet': RESTART,
  'restart-runtime': RESTART,
  'restart-ntp': RESTART,
  'prune-sandboxes': RESTART,
  [CANARY]: entryOfAction({ drain: false }),
  reboot: {
    rank: 6,
    reach: 'drains',
    node: 'returns',
    needs: 'running',
    permission: 'reboot',
    halts: true,
    stages: [
      ...BEFORE_DRAIN,
      'AwaitingRoom',
      'Draining',
      'AwaitingLoadBalancers',
      'KeepingEvidence',
      'Rebooting',
      'AwaitingBoot',
      'Verifying',
      'Proving',
    ],
  },
  replace: {
    rank: 7,
    reach: 'drains',
    node: 'ends',
    permission: 'terminate',
    halts: true,
    // The detach makes the group launch a successor.
    stages: [
      ...BEFORE_DRAIN,
      'Detaching',
      'ConfirmingDetach',
      'AwaitingSuccessor',
      ...REMOVAL,
      'AwaitingLateSuccessor',
    ],
    // A deleted NodeClaim's grace period overrides every budget, so Karpenter is left an empty node.
    claimStages: [...BEFORE_DRAIN, ...REMOVAL, 'AwaitingPods'],
  },
};

const configured = new Set<Step>();

export function isBuiltIn(word: string): boolean {
  return isKnownStep(word) && !configured.has(word);
}

/** Makes these actions, and no others, steps like any other. A process has one configuration. */
export function registerActions(actions: Record<string, Definition>): void {
  for (const name of configured) Reflect.deleteProperty(STEPS, name);
  configured.clear();
  for (const [name, definition] of Object.entries(actions)) {
    STEPS[name] = entryOfAction(definition);
    configured.add(name);
  }
}

/** A stored report may name an action that is gone. It begins nowhere, and one that runs is seen out. */
const UNKNOWN: StepEntry = { ...entryOfAction({ drain: false }), rank: 0 };

export function isKnownStep(word: string): boolean {
  return Object.hasOwn(STEPS, word);
}

export function entryOf(step: Step): StepEntry {
  return (isKnownStep(step) ? STEPS[step] : undefined) ?? UNKNOWN;
}

export function stepsThat(holds: (step: Step) => boolean = () => true): Step[] {
  return Object.keys(STEPS).filter(holds);
}

export const touchesNode = (step: Step): boolean => entryOf(step).reach !== 'none';
export const drainsNode = (step: Step): boolean => entryOf(step).reach === 'drains';
export const cordonsNode = (step: Step): boolean =>
  drainsNode(step) || entryOf(step).reach === 'cordons';
export const disruptsNode = (step: Step): boolean =>
  cordonsNode(step) || entryOf(step).evicts === true;
export const runsAction = (step: Step): boolean => entryOf(step).stages.includes('StartingAction');
export const holdsNode = (step: Step): boolean => entryOf(step).node === 'held';
export const endsNode = (step: Step): boolean => entryOf(step).node === 'ends';
/** It cures without moving a pod. */
export const isRestart = (step: Step | undefined): boolean =>
  step !== undefined && entryOf(step).reach === 'touches' && !holdsNode(step);
export const rankOf = (step: Step): number => entryOf(step).rank;

/** One service's restart says nothing about another's. */
export function goesBeyond(step: Step, other: Step): boolean {
  return step !== other && rankOf(step) >= rankOf(other);
}

/** Reads a `remediation` label, or names the first word in it that is no step. */
export function parseLadder(label: string): { ladder: Step[] } | { unknownStep: string } {
  const words = label.split(',').map((word) => word.trim());
  const unknownStep = words.find((word) => !isKnownStep(word.toLowerCase()));
  if (unknownStep !== undefined) return { unknownStep };
  return { ladder: [...new Set(words.map((word) => word.toLowerCase()))] };
}

/**
 * Matches the `remediation` labels that disrupt nothing. The maintenance window holds all others, so a
 * step that this pattern has never heard of waits for it too.
 */
export function unwindowedPattern(): string {
  return `(?i)([ ,]|${stepsThat((step) => !disruptsNode(step)).join('|')})*`;
}

export const RESTARTS = stepsThat((step) => entryOf(step).needs === 'ssm');

/** What a step does, to stand before a node's name. */
export function describeDeed(step: Step): string {
  return runsAction(step) || step === ISOLATE_GPU ? `run ${step} on` : step;
}
