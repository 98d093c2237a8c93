import type { Instance } from '../../../cloud/port.js';
import type { Node } from '../../../cluster/model.js';
import type { Config } from '../../../config/schema.js';
import {
  alertOf,
  configOf,
  firstStatus,
  markAlert,
  openAlerts,
  type Facts,
} from '../../../policy/facts.js';
import type { Survey } from '../../../policy/fleet/survey.js';
import { countStep } from '../../../policy/guards/caps.js';
import { askGuards } from '../../../policy/guards/table.js';
import {
  firstRunnable,
  reached,
  waitingPlans,
  whyCannotRun,
  type Plan,
} from '../../../policy/ladder.js';
import { episodeOf, noteProblem, type ProblemEvent } from '../../../policy/problems.js';
import type { ReasonMessage } from '../../../policy/reasons/index.js';
import {
  endsNode,
  holdsNode,
  isRestart,
  rankOf,
  runsAction,
  touchesNode,
} from '../../../policy/steps/registry.js';
import { asksForRepair } from '../../../reports/alerts.js';
import { mergeDeliveries } from '../../../reports/merge.js';
import type { Failure } from '../../../reports/problem.js';
import { reportOn } from '../../../reports/recorder.js';
import type { Report } from '../../../reports/schema.js';
import type { Demand, Spec } from '../../../reports/spec.js';
import type { Status } from '../../../reports/status.js';
import { deadline, toTimestamp, type Clock, type Millis } from '../../../support/clock.js';
import { NOT_READY } from '../import/queries.js';
import type { Episode } from './episodes.js';
import { refusal, weightier, type Verdict } from './verdict.js';

/** Prometheus cannot tell what EC2 said, and a sound machine is the one that is given a restart first. */
const SOUND: Instance = { state: 'running', impaired: false, managed: false };

/** One machine's past, judged by the receiver's ladder, guards and reducer. Steps take no time. */
export class MachineReplay implements Facts {
  readonly verdicts = new Map<Episode, Verdict>();
  /** By the alert's key: those that fire, and that no step has cured. */
  readonly open = new Map<string, Episode>();
  readonly name: string;
  readonly config: Config;
  readonly status: Status;
  spec: Spec;
  wakeAt = Infinity;
  /** When a step last brought the node back, or replaced it. */
  revivedAt = -Infinity;

  constructor(
    node: Node,
    config: Config,
    private readonly clock: Pick<Clock, 'now'>,
  ) {
    this.config = configOf(node, config);
    const { metadata, spec } = reportOn(node, config);
    [this.name, this.spec, this.status] = [metadata.name, spec, firstStatus(this.now)];
  }

  get now(): Millis {
    return this.clock.now();
  }

  get report(): Report {
    return { metadata: { name: this.name }, spec: this.spec, status: this.status };
  }

  get isReplaced(): boolean {
    return this.status.nodeGoneAt !== undefined;
  }

  fire(episode: Episode): void {
    const reason = this.isReplaced ? 'already replaced' : 'the rule only notifies';
    this.verdicts.set(episode, { outcome: this.isReplaced ? 'Skipped' : 'Notify', reason });
    if (this.isReplaced) return;
    this.open.set(episode.demand.key, episode);
    this.spec = mergeDeliveries(this.report, [episode], this.now, this.config);
  }

  resolve(episode: Episode): void {
    if (this.open.get(episode.demand.key) !== episode) return;
    this.open.delete(episode.demand.key);
    const resolution = { ...episode, endsAt: toTimestamp(this.now) };
    this.spec = mergeDeliveries(this.report, [resolution], this.now, this.config);
  }

  /** Takes one step. False if there is none to take. */
  move(node: Node, fleet: Survey): boolean {
    const { name, spec, status, config, now } = this;
    this.wakeAt = Infinity;
    if (status.failure && this.endFailure(status.failure)) return true;
    for (const waiting of waitingPlans(this)) {
      const plan = waiting.dryRun ? firstRunnable(waiting, node) : waiting;
      if (this.isHeld(plan)) continue;
      const question = { name, spec, status, config, now, plan, node, fleet, instance: SOUND };
      const objection = askGuards('begin', question);
      if (!objection || objection.verdict === 'fail') {
        this.take(plan, node, objection);
        return true;
      }
      this.wakeAt = Math.min(this.wakeAt, objection.until ?? Infinity);
      this.judge(plan.cause, refusal(objection, question));
    }
    return false;
  }

  private endFailure(failure: Failure): boolean {
    if (openAlerts(this).some(({ problem }) => problem === failure.problem)) return false;
    const isNews = !failure.clearedAt;
    failure.clearedAt ??= toTimestamp(this.now);
    this.wakeAt = deadline(failure.at, this.config.limits.failedHold);
    if (this.now >= this.wakeAt) this.status.failure = undefined;
    return isNews || !this.status.failure;
  }

  /** The step after a `notify`, `cordon` or `drain` waits for the problem to clear by itself. */
  private isHeld({ after, isRelapse }: Plan): boolean {
    if (!after || isRelapse || !holdsNode(after.step)) return false;
    const until = deadline(after.judgedFrom, this.config.verify.timeout);
    if (this.now < until) this.wakeAt = Math.min(this.wakeAt, until);
    return this.now < until;
  }

  private take(plan: Plan, node: Node, hopeless: ReasonMessage | undefined): void {
    const { step, dryRun, cause, after } = plan;
    const at = toTimestamp(this.now);
    const alert = alertOf(this, cause.key);
    const episodes = episodeOf(alert);
    const note = (event: ProblemEvent): void => noteProblem(this, cause.problem, event);
    const unable = whyCannotRun(step, node);
    if (hopeless) {
      const reason = plan.exhausted
        ? 'the problem came back, and no step is left'
        : hopeless.reason;
      this.judge(cause, { outcome: 'Failed', reason });
    } else if (unable) {
      this.judge(cause, { outcome: 'Skipped', reason: `${step} cannot run there` });
    } else if (touchesNode(step)) {
      this.judge(cause, { outcome: dryRun ? 'DryRun' : 'Repair', step, at: this.now });
      countStep(this, plan, node);
      if (!dryRun) this.status.lastSlotFreedAt = at;
    }
    if (dryRun) return markAlert(this, cause.key, { rehearsed: alert?.startsAt });

    note({ type: 'Begun', afresh: !plan.isRelapse, after });
    if (hopeless) {
      note({ type: 'Failed', reason: hopeless.reason, episodes });
      this.status.failure = { ...hopeless, at, problem: cause.problem, step };
      return;
    }
    const cures = !unable && !holdsNode(step);
    note({ type: 'Tried', attempt: { ...reached(this, step), sentAt: cures ? at : undefined } });
    if (cures) {
      note({ type: 'Cured', at, episodes });
      this.cure(plan, node);
    } else if (step === cause.ladder.at(-1)) note({ type: 'Dropped', episodes });
  }

  /** A step counts as having worked, for its own alert and for those that ask for no more. */
  private cure({ step, cause }: Plan, node: Node): void {
    if (node.ready !== 'True') this.revivedAt = this.now;
    if (endsNode(step)) this.status.nodeGoneAt = toTimestamp(this.now);
    for (const episode of [...this.open.values()]) {
      const {
        key,
        problem,
        ladder: [first = step],
      } = episode.demand;
      const isNarrow = isRestart(step) || runsAction(step);
      const isCovered = isNarrow ? first === step : rankOf(first) <= rankOf(step);
      if (key !== cause.key && problem !== NOT_READY && !isCovered) continue;
      const restarted = runsAction(step) ? `${step} ran` : 'restarted';
      const done = isNarrow ? restarted : 'rebooted';
      const reason = endsNode(step) ? 'already replaced' : `${done} for ${cause.problem}`;
      if (asksForRepair(episode.demand)) this.judge(episode.demand, { outcome: 'Skipped', reason });
      this.resolve(episode);
    }
  }

  private judge({ key }: Demand, verdict: Verdict): void {
    const episode = this.open.get(key);
    if (episode) this.verdicts.set(episode, weightier(this.verdicts.get(episode), verdict));
  }
}
