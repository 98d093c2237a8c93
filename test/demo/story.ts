export interface Act {
  title: string;
  node: string;
  problem: string;
  step: 'reboot' | 'replace';
  fault: 'out of memory' | 'panic' | 'death' | 'oops';
  times: number;
}

export const ACTS: Act[] = [
  {
    title: 'Two OOM kills in 30 minutes: reboot',
    node: 'web-1',
    problem: 'OOMKilling',
    step: 'reboot',
    fault: 'out of memory',
    times: 2,
  },
  {
    title: 'Three kernel panics in an hour: replace',
    node: 'web-2',
    problem: 'UnplannedReboots',
    step: 'replace',
    fault: 'panic',
    times: 3,
  },
  {
    title: 'NotReady for 3 minutes: replace',
    node: 'web-3',
    problem: 'NotReady',
    step: 'replace',
    fault: 'death',
    times: 1,
  },
  {
    title: "Three kernel oopses on Karpenter's node in a full pool: make room, then replace",
    node: 'batch-1',
    problem: 'KernelOops',
    step: 'replace',
    fault: 'oops',
    times: 3,
  },
];

export const POOL_SIZE = 4;
/** It has one node, whose one pod may run in no other pool. */
export const NODE_POOL = 'batch';
export const CONFIG = { cluster: 'demo', karpenter: { enabled: true } };

/** Where the story plays: the lab, or the in-memory cluster. */
export interface Stage {
  /** Narrates the act, and throws unless the machine really got its repair. */
  play(act: Act): Promise<void>;
  reports(): Promise<string>;
  notices(): { subject: string; message: string }[];
  /** Opens it to a visitor, and gives what `--keep` prints. Absent if there is nothing to keep. */
  open?(): Promise<string[]>;
  stop(): Promise<void>;
}

const MARGIN = ' '.repeat(21);

/** Wraps at 100 columns. */
export function say(seconds: number, actor: string, text: string) {
  const clock = `${Math.floor(seconds / 60)}:${`${Math.floor(seconds % 60)}`.padStart(2, '0')}`;
  const lines = text.match(/\S.{0,78}(?=\s|$)|\S+/g) ?? [];
  console.log(`${clock.padStart(6)}  ${actor.padEnd(12)} ${lines.join(`\n${MARGIN}`)}`);
}
