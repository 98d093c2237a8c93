import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { NodeChange } from '../../../src/cluster/model.js';
import type { Action } from '../../sim/world/timeline.js';
import { applyPatch, patchBetween } from './patch.js';

export const STORED = join(import.meta.dirname, '..', 'stored');

/** One thing that a version of the receiver did. A recording is a file with one on each line. */
export interface Write extends Pick<Action, 'at' | 'detail' | 'immediately'> {
  kind: Action['kind'] | 'spec' | 'status' | 'notice' | 'finalizers';
  node?: string;
  /** The report's name. */
  report?: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as that version had it
  value?: any;
  /** In a file, in place of `value`: how it differs from that report's last spec or status. */
  patch?: object;
}

export interface Recording {
  version: string;
  story: string;
  writes: Write[];
}

/** The node that each story is about. */
export const NODE = 'web-1';

export function readRecordings(): Recording[] {
  const versions = readdirSync(STORED, { withFileTypes: true }).filter((each) =>
    each.isDirectory(),
  );
  return versions.flatMap(({ name: version }) =>
    readdirSync(join(STORED, version)).map((file) => {
      const lines = readFileSync(join(STORED, version, file), 'utf8')
        .trim()
        .split('\n');
      const writes = expand(lines.map((line) => JSON.parse(line)));
      return { version, story: basename(file, '.jsonl'), writes };
    }),
  );
}

/** Most of a report stays the same from one write to the next. */
export function compact(writes: Write[]) {
  const latest = new Map<string, object>();
  return writes.map(({ value, ...write }): Write => {
    if (!write.report) return value === undefined ? write : { ...write, value };
    const before = latest.get(write.kind + write.report);
    latest.set(write.kind + write.report, value);
    return before ? { ...write, patch: patchBetween(before, value) } : { ...write, value };
  });
}

export function expand(writes: Write[]) {
  const latest = new Map<string, object>();
  return writes.map(({ patch, ...write }): Write => {
    if (patch) write.value = applyPatch(latest.get(write.kind + write.report), patch);
    if (write.report) latest.set(write.kind + write.report, write.value);
    return write;
  });
}

/** What had been done at each moment at which the version could have been stopped. */
export function momentsOf(writes: Write[]) {
  const times = new Set(writes.map(({ at }) => at));
  return [...times].map((time) => writes.filter(({ at }) => at <= time));
}

/**
 * Returns a filter that passes a moment only if none before it left the same kind of report after
 * the same kind of write. Most stories share most of their way.
 */
export function unlikeEarlier() {
  const seen = new Set<string>();
  const fieldsOf = (part: object) => Object.keys(part ?? {}).sort();
  return (done: Write[]) => {
    const { spec, status = {} } = reportAfter(done);
    const { repair, reason, history } = status;
    const parts = ['owner', 'failure', 'detached', 'room', 'fence', 'request', 'notices'];
    const kind = JSON.stringify([
      [done.at(-1).kind, stageAfter(done), reason, repair?.ending?.reason, history?.length],
      [spec?.requests, repair?.steps.at(-1)].map(fieldsOf),
      parts.filter((part) => status[part]),
    ]);
    return !seen.has(kind) && seen.add(kind);
  };
}

export function reportAfter(writes: Write[]) {
  const last = (part) => writes.findLast(({ kind, node }) => kind === part && node === NODE);
  return { name: last('spec')?.report, spec: last('spec')?.value, status: last('status')?.value };
}

/** The running step and its stage, as `reboot Draining`. */
export function stageAfter(writes: Write[]) {
  const run = reportAfter(writes).status?.repair?.steps.at(-1);
  return run && !run.endedAt ? `${run.step} ${run.stage}` : undefined;
}

/** Undefined for a write that is no cordon, label or annotation. */
export function markOf({ kind, detail, value = null }: Write): NodeChange | undefined {
  if (kind.endsWith('cordon')) return { unschedulable: kind === 'cordon' };
  if (kind.endsWith('label')) return { labels: { [detail]: value } };
  if (kind.endsWith('annotate')) return { annotations: { [detail]: value } };
  return undefined;
}
