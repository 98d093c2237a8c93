import type { LiveNode, Node } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import type { Objection, Ruling } from '../../policy/guards/types.js';
import type { Plan } from '../../policy/ladder.js';
import type { Reason, ReasonMessage } from '../../policy/reasons/index.js';
import type { StageName, Step } from '../../policy/steps/registry.js';
import type { Supply } from '../../reports/room.js';
import type { Calls, Repair, StepRun } from '../../reports/schema.js';
import type { Millis } from '../../support/clock.js';
import { SECOND } from '../../support/duration.js';
import type { Interest, Pass } from '../runtime/pass.js';
import type { Services } from '../runtime/services.js';

/** A call that must not be made twice. The runner records the intent, then makes it. */
export interface Send {
  kind: 'send';
  /** Its record on the run. */
  name: keyof Calls;
  subject?: string;
  /** Shown while the call is made. */
  reason: Reason;
  /** For the Node Event. */
  description: string;
  /** Notes more of the intent, which is stored with the call's record. */
  intend?(): void;
  /** A text that it returns is kept as the call's `answer`. */
  call(): Promise<unknown>;
  /** What a refusal by AWS means, if not that the repair has failed for good. */
  onRefusal?(message: string): Outcome;
}

export interface Wait extends ReasonMessage, Pick<Objection, 'approval'> {
  kind: 'wait';
  until: Millis;
  on?: Interest;
  /** Lets other repairs have the slot. With a headline, people are told of that once. */
  aside?: { for: 'Pods' | 'Outcome'; headline?: string; detail?: string };
}

export type Outcome =
  /** To the next stage, or the one named. With a verdict the step has worked, once none is left. */
  | { kind: 'advance'; to?: StageName; verdict?: ReasonMessage }
  | Wait
  /** The stage gave up its slot, and is to run again once it has one. */
  | { kind: 'resume' }
  /**
   * - `succeed`: it has worked, and the stages that are left are not needed.
   * - `escalate`, `skip`: the next step may be tried. This one did not work, or could not be run.
   * - `fail`: no other step would fare better.
   * - `cancel`: somebody or something else has the matter in hand.
   * - `suspend`: the guards must be asked again, and the step starts over once they agree.
   */
  | ({ kind: 'succeed' | 'escalate' | 'skip' | 'fail' | 'cancel' | 'suspend' } & ReasonMessage)
  | Send;

export const ADVANCE: Outcome = { kind: 'advance' };

export const cancel = (why: ReasonMessage): Outcome => ({ ...why, kind: 'cancel' });

export const suspend = (why: ReasonMessage): Outcome => ({ ...why, kind: 'suspend' });

export const INSTANCE_GONE = cancel({
  reason: 'NodeGone',
  message: 'The instance was terminated by someone else, or by its group or Karpenter.',
});

export interface Context {
  pass: Pass;
  services: Services;
  config: Config;
  repair: Repair;
  /** A stage notes what it has done in its own part of `run.progress`; the runner stores it. */
  run: StepRun;
  now: Millis;
}

export interface NodeContext extends Context {
  node: LiveNode;
}

/** Any stage may be run again after a crash, so each looks before it acts. */
export type Stage = {
  /** It watches what a call has begun, so nothing can call it off. */
  committed?: true;
  /** Where this is false, the step passes over it. */
  applies?(pass: Pass): boolean;
  /** Takes back what it set up beyond the Node. Run as a repair ends, and until nothing is left. */
  undo?(pass: Pass): Promise<void>;
} & (
  | { outlivesNode?: false; run(context: NodeContext): Promise<Outcome> | Outcome }
  | { outlivesNode: true; run(context: Context): Promise<Outcome> | Outcome }
);

export type Stages = Partial<Record<StageName, Stage>>;

/** What launches and removes a node's machine. */
export interface Owner {
  /** Why the step may not run on this machine. Asked on admission, and again before a reboot. */
  objection(pass: Pass, step: Step): Promise<Ruling>;
  /** What a replacement would cost that a person must agree to, or put right, first. */
  lossObjection(pass: Pass, node: Node, plan: Plan): Promise<Ruling>;
  /** Whether a replacement has a new node launched whatever the pods need. */
  hasSuccessorFirst(pass: Pass, node: Node): Promise<boolean>;
  /** What would answer a pod that fits nowhere. */
  supply(pass: Pass): Promise<Supply>;
  /** False if the machine is off on purpose, or is not this owner's. Its pods are then left alone. */
  expectsRunning(pass: Pass): Promise<boolean>;
  /** Whether it may have cordoned the node too, which cannot be seen under our own cordon. */
  needsCordon(pass: Pass): Promise<boolean>;
}

/**
 * A call that does not show this long after its intent did not arrive. It covers the deadlines of
 * the write and the call, and the time by which AWS's reads lag its writes.
 */
export const CONSISTENT_AFTER = 90 * SECOND;

export const unavailable = (message: string): Outcome => ({
  kind: 'skip',
  reason: 'StepUnavailable',
  message,
});
