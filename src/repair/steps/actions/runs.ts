// The record of each run of an action, from before its start until nothing of it is left.
import { CloudError } from '../../../cloud/port.js';
import { isRefusal } from '../../../cluster/port.js';
import { actionNamed, type Action } from '../../../config/actions.js';
import { runningStep } from '../../../policy/state.js';
import { shortHash, type ActionRun, type Call, type Status } from '../../../reports/schema.js';
import { deadline, toMillis, type Millis } from '../../../support/clock.js';
import { formatDuration, HOUR, MINUTE, SECOND } from '../../../support/duration.js';
import { describeError } from '../../../support/errors.js';
import { oneLine, showTime } from '../../../support/text.js';
import type { Pass } from '../../runtime/pass.js';
import { NotLeading } from '../../runtime/services.js';
import type { Wait } from '../types.js';
import { documentRunner } from './document.js';
import { evictionRunner } from './eviction.js';
import { isStopping, jobRunner } from './job.js';
import type { Result, Runner, Task } from './runner.js';

const RUNNERS = { Job: jobRunner, Document: documentRunner, Eviction: evictionRunner };

/** More than one step and the hooks that follow it can have. */
const MOST_RUNS = 12;
const MOST_STARTS = 5;
const POLL = 2 * SECOND;
const RETRY = 30 * SECOND;
/** For one whose definition has been removed while it runs. */
const DEFAULT_TIMEOUT = 10 * MINUTE;
/** The next step waits this long for an action that was ended to stop. */
const STOP_PATIENCE = MINUTE;

export const runnerOf = ({ kind }: ActionRun): Runner => RUNNERS[kind];

/** An action runs once in each of these: a step, the wait before it, a failure and a quarantine. */
function scopeOf(status: Status): string | undefined {
  const { repair, failure, waiting } = status;
  if (!repair) return failure && !failure.clearedAt ? failure.at : waiting?.since;
  if (repair.ending) return undefined;
  return `${repair.id}/${runningStep(status)?.step ?? repair.steps.length}`;
}

/** The node is in doubt again: a check that runs is stopped, and one that has passed no longer counts. */
export function forgetChecks({ status }: Pass): void {
  const scope = scopeOf(status);
  for (const entry of status.actions ?? [])
    if (entry.as === 'beforeUncordon' && entry.scope === scope) entry.scope = '';
}

export function findRun(
  { status }: Pass,
  name: string,
  as: ActionRun['as'],
): ActionRun | undefined {
  const scope = scopeOf(status);
  return status.actions?.find(
    (each) => each.scope === scope && each.name === name && each.as === as,
  );
}

function kindOf({ ssm, evictPod }: Action): ActionRun['kind'] {
  return ssm ? 'Document' : evictPod ? 'Eviction' : 'Job';
}

/** The entry for this run. A new one is not on the report yet. */
export function runFor(pass: Pass, name: string, as: ActionRun['as'], action: Action): ActionRun {
  const scope = scopeOf(pass.status) ?? '';
  const id = `${name}-${shortHash([pass.name, scope, as, pass.now].join())}`;
  return findRun(pass, name, as) ?? { id, name, as, kind: kindOf(action), scope };
}

/** Why a run cannot start, if that shows beforehand. Its definition may have changed since a lost start. */
export function checkRun(task: Task): Promise<string | undefined> {
  task.entry.kind = kindOf(task.action);
  return runnerOf(task.entry).check(task);
}

/** A check that is made again takes its forgotten run's place, or those would push out all others. */
export function noteRun({ status }: Pass, entry: ActionRun): void {
  const others = status.actions?.filter(({ id }) => id !== entry.id) ?? [];
  const closed = others.filter(({ open }) => !open);
  const spare =
    closed.find(({ name, scope }) => name === entry.name && !scope) ??
    (others.length >= MOST_RUNS ? closed[0] : undefined);
  status.actions = [...others.filter((each) => each !== spare), entry];
}

const ENDINGS: Record<Result['result'], string> = {
  Succeeded: 'succeeded',
  Failed: 'failed',
  TimedOut: 'did not end',
  Unavailable: 'could not be run',
  Skipped: 'was skipped',
  Stopped: 'was stopped',
};

export function endRun(pass: Pass, entry: ActionRun, { result, why }: Result): void {
  const limit = result === 'TimedOut' ? ` within ${formatDuration(timeoutOf(pass, entry))}` : '';
  const message = `${entry.name} ${ENDINGS[result]}${limit}${why ? `: ${why}` : ''}`;
  Object.assign(entry, {
    result,
    endedAt: pass.timestamp(),
    message: oneLine(message, 400).replace(/\.?$/, '.'),
  });
  noteRun(pass, entry);
}

export function timeoutOf({ config }: Pass, { name }: Pick<ActionRun, 'name'>): number {
  return actionNamed(config, name)?.timeout ?? DEFAULT_TIMEOUT;
}

/** Follows a run that has been started. Undefined once it has its result, and has stopped. */
export async function watchRun(
  pass: Pass,
  entry: ActionRun,
  call: Call,
): Promise<Wait | 'absent' | undefined> {
  const timeout = timeoutOf(pass, entry);
  const ends = deadline(call.sentAt, timeout);
  if (!entry.result) {
    let found = await runnerOf(entry).look(pass, entry, call, pass.now >= ends);
    if (found === 'absent') found = judgeLostStart(pass, entry, call, timeout);
    if (found === 'absent') return found;
    if (found === 'running') return running(pass, entry, call, ends);
    endRun(pass, entry, found);
    await clearRuns(pass);
  }
  const mayRun =
    entry.result === 'TimedOut' && pass.now < deadline(entry.endedAt ?? '', STOP_PATIENCE);
  const isRunning = mayRun && (entry.open ?? (await isStopping(pass, entry)));
  return isRunning ? running(pass, entry, call, ends) : undefined;
}

/** A start that had no effect is made again at once, and then a few times within the timeout. */
function judgeLostStart(
  { now }: Pass,
  { message }: ActionRun,
  { sends, sentAt }: Call,
  timeout: number,
): Result | 'running' | 'absent' {
  if (sends >= MOST_STARTS)
    return { result: 'Unavailable', why: message ?? `${sends} tries to start it had no effect` };
  return sends > 1 && now < deadline(sentAt, timeout / MOST_STARTS) ? 'running' : 'absent';
}

function running({ now }: Pass, { name, as }: ActionRun, call: Call, ends: Millis): Wait {
  const role = as === 'step' ? '' : `, of hooks.${as},`;
  const message = `${name}${role} is running, and has until ${showTime(ends)}.`;
  const until = now + Math.min(POLL, SECOND / 4 + now - toMillis(call.sentAt));
  return { kind: 'wait', reason: 'RunningAction', message, until };
}

/** Removes what is left of the runs that have ended, and stops those that nothing waits for any more. */
export async function clearRuns(pass: Pass): Promise<void> {
  const scope = scopeOf(pass.status);
  const due = pass.status.actions?.filter(
    (each) => each.open && (each.result ?? each.scope !== scope),
  );
  for (const entry of due ?? []) {
    if (!entry.result) endRun(pass, entry, { result: 'Stopped' });
    // Stored first: once its Job is gone, nothing else shows that it ran.
    await pass.save();
    try {
      if (await runnerOf(entry).clear(pass, entry)) entry.open = undefined;
      else pass.wakeBy(pass.now + RETRY);
    } catch (error) {
      if (error instanceof NotLeading) throw error;
      // The permission may have gone with the definition. A Job then goes with the report.
      if (isDefinite(error) && pass.now >= deadline(entry.endedAt ?? '', HOUR))
        entry.open = undefined;
      else pass.wakeBy(pass.now + RETRY);
      pass.services.log.warn({ action: entry.id, error: describeError(error) }, 'could not clear');
    }
  }
}

/** Kubernetes or AWS has said no, which an outage never does. */
export function isDefinite(error: unknown): boolean {
  return error instanceof CloudError ? error.isRefusal : isRefusal(error);
}
