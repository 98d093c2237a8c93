import type { Machine } from './machine.js';
import type { StoredPod } from './workloads.js';
import { EPOCH, type VirtualClock } from './clock.js';

/** Something that the receiver did to a node or its instance, as the world saw it happen. */
export interface Action {
  at: number;
  kind:
    | 'cordon'
    | 'uncordon'
    | 'label'
    | 'unlabel'
    | 'annotate'
    | 'unannotate'
    | 'taint'
    | 'untaint'
    | 'evict'
    /** A pod is taken from its ReplicaSet, and given back. */
    | 'surge'
    | 'unsurge'
    | 'deleteNode'
    | 'command'
    /** One of the owner's actions starts, as a step or as a hook. */
    | 'action'
    | 'hook'
    /** A card gets its taint rule, and loses it. */
    | 'withdraw'
    | 'unwithdraw'
    | 'reboot'
    | 'tag'
    | 'untag'
    | 'detach'
    | 'terminate'
    | 'deleteClaim'
    /** A placeholder is made for the machine's pods, and deleted. */
    | 'reserve'
    | 'unreserve';
  machine: Machine;
  /** The key, the card, or the name of the pod, command or action. */
  detail?: string;
  value?: string;
  pod?: StoredPod;
  immediately?: boolean;
}

export interface Entry {
  at: number;
  actor: string;
  text: string;
  /** Single calls and log lines, which a short timeline leaves out. */
  minor: boolean;
}

export function elapsed(time: number) {
  const hours = Math.floor((time - EPOCH) / 3_600_000);
  return `${hours}:${new Date(time - EPOCH).toISOString().slice(14, 23)}`;
}

export class Timeline {
  entries: Entry[] = [];
  actions: Action[] = [];
  onEntry: ((entry: Entry) => void)[] = [];
  /** Called just before the action takes effect. */
  onAction: ((action: Action) => void)[] = [];

  constructor(
    private clock: VirtualClock,
    public verbose: boolean,
  ) {}

  note(actor: string, text: string, minor = false) {
    const entry = { at: this.clock.now(), actor, text, minor };
    this.entries.push(entry);
    for (const listener of this.onEntry) listener(entry);
  }

  act(kind: Action['kind'], machine: Machine, detail?: string, more: Partial<Action> = {}) {
    const action = { at: this.clock.now(), kind, machine, detail, ...more };
    this.note('receiver', `${kind} ${machine.name}${detail ? ` ${detail}` : ''}`);
    for (const listener of this.onAction) listener(action);
    this.actions.push(action);
  }

  format({ last = Infinity, about = undefined as RegExp | undefined, minor = this.verbose } = {}) {
    return this.entries
      .filter((entry) => (minor || !entry.minor) && (!about || about.test(entry.text)))
      .slice(-last)
      .map(({ at, actor, text }) => `${elapsed(at)}  ${actor.padEnd(12)} ${text}`)
      .join('\n');
  }
}
