// A problem's entry says where it stands on its ladder. Only `reduce` changes one.
import type { Alert, Attempt, Failure, Problem, Report, Status } from '../reports/schema.js';
import { isPending } from '../reports/requests.js';
import { deadline, toMillis } from '../support/clock.js';
import { onsetOf, type Facts } from './facts.js';
import { settleFor } from './verdict.js';

/** By the alert's key, the start of its latest episode. */
type Episodes = Record<string, string>;
type Episode = Pick<Alert, 'key' | 'problem' | 'startsAt' | 'unbrokenSince'>;

export type ProblemEvent =
  /** A repair began, and goes on from that step. `afresh`: no earlier cure counts. */
  | { type: 'Begun'; afresh: boolean; after: Attempt | undefined }
  | { type: 'Tried'; attempt: Attempt }
  | { type: 'Cordon'; cordon: Problem['cordon'] }
  | { type: 'Cured'; at: string; episodes: Episodes }
  /** It is back after a cure. */
  | { type: 'Returned' }
  /** With `pending`, another alert's repair goes on from here. */
  | { type: 'Failed'; reason: string; episodes: Episodes; pending?: Failure }
  /** The repair that went on from its failure is over. */
  | { type: 'Concluded' }
  /** A failed problem has gone away. */
  | { type: 'Cleared' }
  /** The node has left the scope. */
  | { type: 'Dropped'; episodes: Episodes }
  | { type: 'Vetoed'; episodes: Episodes }
  | { type: 'Retried' };

export function reduce(problem: Problem, event: ProblemEvent): Problem {
  const { name, state, cordon } = problem;
  // An episode that was only thought to be cured is served again.
  const served = state === 'Cured' ? undefined : problem.episodes;
  const episodes = 'episodes' in event ? { ...problem.episodes, ...event.episodes } : served;
  const lifted = cordon && 'Lifted';
  switch (event.type) {
    case 'Begun': {
      const past = event.afresh
        ? { curedAt: undefined, cordon: cordon === 'Placed' ? cordon : undefined }
        : {};
      return { ...problem, ...past, state: 'Open', episodes, tried: event.after };
    }
    case 'Tried':
      return { ...problem, tried: event.attempt };
    case 'Cordon':
      return { ...problem, cordon: event.cordon };
    case 'Cured': {
      // A person's no outlasts the step that it came too late for.
      const next = state === 'Vetoed' ? state : 'Cured';
      return { ...problem, state: next, episodes, curedAt: event.at, cordon: lifted };
    }
    case 'Returned':
      return { ...problem, state: 'Open', episodes };
    case 'Failed': {
      const pendingFailure = event.pending ?? problem.pendingFailure;
      return { ...problem, state: 'Failed', episodes, reason: event.reason, pendingFailure };
    }
    case 'Concluded':
      return { ...problem, pendingFailure: undefined };
    case 'Cleared':
      return { ...problem, cordon: lifted };
    case 'Dropped':
      return { ...problem, episodes };
    case 'Vetoed':
      return { ...problem, state: 'Vetoed', episodes };
    case 'Retried':
      return { name, state: 'Open', cordon };
  }
}

export function problemOf(status: Status | undefined, name: string): Problem {
  return status?.problems?.find((each) => each.name === name) ?? { name, state: 'Open' };
}

export function noteProblem({ status }: Facts, name: string, event: ProblemEvent): void {
  const others = status.problems?.filter((each) => each.name !== name) ?? [];
  status.problems = [...others, reduce(problemOf(status, name), event)].sort((a, b) =>
    a.name.localeCompare(b.name),
  );
}

export function episodeOf(alert: Pick<Alert, 'key' | 'startsAt'> | undefined): Episodes {
  return alert ? { [alert.key]: alert.startsAt } : {};
}

/** Whether the alert's latest episode has had its repair, or is to get none. */
export function isServed({ status }: Pick<Facts, 'status'>, episode: Episode): boolean {
  const { key, problem, startsAt, unbrokenSince } = episode;
  const { state, episodes } = problemOf(status, problem);
  // A person's no, or a failure, lasts until the problem has really been away.
  return (state === 'Cured' ? startsAt : (unbrokenSince ?? startsAt)) <= (episodes?.[key] ?? '');
}

/** Whether the episode began within `limits.escalationWindow` of its problem's cure. */
export function isRelapse({ status, config }: Facts, alert: Alert): boolean {
  const { curedAt } = problemOf(status, alert.problem);
  const window = config.limits.escalationWindow;
  // A maintenance window can hold an alert back for days, so its own start counts if that is earlier.
  const beganAt = Math.min(toMillis(onsetOf(alert)), toMillis(alert.startsAt));
  return curedAt !== undefined && window > 0 && beganAt - toMillis(curedAt) < window;
}

/** The step from which this episode's ladder goes on, unless it starts afresh. */
export function lastTried(facts: Facts, alert: Alert): Attempt | undefined {
  const { tried, state, curedAt = '' } = problemOf(facts.status, alert.problem);
  if (!tried || isRelapse(facts, alert)) return tried;
  // A step that did not work is remembered for as long as one that only seemed to.
  const wasInVain = state === 'Open' && tried.sentAt !== undefined && !tried.unjudged;
  const until = deadline(tried.endedAt, wasInVain ? facts.config.limits.escalationWindow : 0);
  const beganAt = toMillis(alert.unbrokenSince ?? onsetOf(alert));
  return tried.endedAt > curedAt && beganAt <= until ? tried : undefined;
}

/** The alert's first step, if that has cured another problem since the alert began. */
export function coveringStep(facts: Facts, alert: Alert): Attempt | undefined {
  const { earlierStarts = [], lastEndedAt = '', startsAt } = alert;
  const covers = ({ step, sentAt = '', endedAt }: Attempt): boolean => {
    // A reboot makes the detector's series stale, so a problem that survives it has a new episode.
    const wasFiring = lastEndedAt > sentAt && earlierStarts.some((start) => start < sentAt);
    const isBackAtOnce = toMillis(startsAt) < toMillis(endedAt) + settleFor(facts, alert.problem);
    return step === alert.ladder[0] && (sentAt > startsAt || (wasFiring && isBackAtOnce));
  };
  return facts.status.problems
    ?.filter(({ name }) => name !== alert.problem)
    .flatMap(({ tried, curedAt }) => (tried && tried.endedAt === curedAt ? tried : []))
    .find(covers);
}

/** A person has cancelled it, though perhaps too late for the step that runs. */
export function isBeingCancelled(report: Pick<Report, 'spec' | 'status'>): boolean {
  const problem = report.status?.repair?.cause.problem ?? '';
  return isPending(report, 'cancel') || problemOf(report.status, problem).state === 'Vetoed';
}

export function isPlacedFor(status: Status, problem: string): boolean {
  return problemOf(status, problem).cordon === 'Placed';
}
