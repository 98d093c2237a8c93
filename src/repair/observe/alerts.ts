import { nodeLabelOf, type AlertQuery, type ListedAlert } from '../../alertmanager/port.js';
import { alertOf, fingerprintsOf, isOpen, markAlert, openAlerts } from '../../policy/facts.js';
import { ALERTMANAGER_POLL } from '../../policy/guards/answers.js';
import type { AlertAnswer } from '../../policy/guards/types.js';
import { REQUESTED } from '../../policy/ladder.js';
import {
  alertsAbout,
  bearsOn,
  isDisproved,
  lacksCondition,
  reportsProblem,
} from '../../policy/verdict.js';
import { asksForRepair, lastSeenFiring, NOT_READY } from '../../reports/alerts.js';
import { readDelivery } from '../../reports/reading.js';
import type { Alert, Demand } from '../../reports/schema.js';
import { toMillis } from '../../support/clock.js';
import { groupBy } from '../../support/collections.js';
import { describeError } from '../../support/errors.js';
import type { Labels } from '../../support/selector.js';
import type { Pass } from '../runtime/pass.js';
import { withLostSilences } from './held.js';

/** Undefined without `alertmanager.url`. */
type Answer = AlertAnswer | undefined;

const FIRING = { state: 'firing' } as const;

/** What the listed alert asks for, if it is about this report's node. */
function demandIn(pass: Pass, listed: ListedAlert): Demand | undefined {
  const reading = readDelivery(listed, pass.now);
  const isOurs = reading.kind === 'delivery' && reading.delivery.nodeName === pass.spec.nodeName;
  return isOurs ? reading.delivery.demand : undefined;
}

function hasLabels(listed: ListedAlert, labels: Labels): boolean {
  return Object.entries(labels).every(([name, value]) => listed.labels[name] === value);
}

/** `about` are the stored alerts whose resolution, if it was never delivered, this would show. */
async function lookUp(pass: Pass, query: AlertQuery, about: Alert[]): Promise<Answer> {
  const askedAt = pass.timestamp();
  try {
    const answer = await pass.services.alertmanager?.lookUp(query);
    const gone = answer && 'trusted' in answer && answer.trusted ? about : [];
    for (const alert of gone)
      if (isReported(pass, alert)) markAlert(pass, alert.key, { goneAt: askedAt });
    return answer;
  } catch (error) {
    return unreachable(error);
  }
}

function unreachable(error: unknown): AlertAnswer {
  return { state: 'unreachable', error: describeError(error) };
}

function isReported({ status }: Pass, alert: Alert): boolean {
  return lastSeenFiring(alert, status) !== undefined;
}

export function isFiring(answer: Answer): boolean {
  return answer?.state === 'firing' || (answer?.state === 'suppressed' && answer.firing);
}

/** Whoever has the token can claim any labels, so the node is ours to name. */
function labelsFor({ spec }: Pass, labels: Labels = {}): Labels {
  return { ...labels, [nodeLabelOf(labels)]: spec.nodeName };
}

/** Notes a resolution that was never delivered. */
export async function askAlertmanager(pass: Pass, cause: Demand): Promise<Answer> {
  // A person's request has no alert, which could be silenced or gone.
  if (cause.requestedAt) return undefined;
  const alert = alertOf(pass, cause.key);
  const { repair } = pass.status;
  const earlier = repair?.cause.key === cause.key ? repair.fingerprints : [];
  const fingerprints = [...fingerprintsOf(alert), ...earlier];
  const labels = labelsFor(pass, alert?.labels ?? cause.labels);
  // A fingerprint can be borrowed, so Alertmanager's own copy must ask for the very same thing.
  const isCopy = (listed: ListedAlert): boolean =>
    demandIn(pass, listed)?.key === cause.key &&
    (fingerprints.includes(listed.fingerprint) || hasLabels(listed, labels));
  const copies = [labels];
  const collect = (listed: ListedAlert): boolean =>
    isCopy(listed) && copies.push(listed.labels) > 0;
  const found = await lookUp(
    pass,
    { labels, isCopy: collect },
    alert && !cause.unalerted ? [alert] : [],
  );
  // It is never there, so only a silence can speak against it: a known one, if Alertmanager is gone too.
  const isGone = found?.state === 'unreachable' && cause.unalerted === 'alertmanager';
  const answer = isGone || (cause.unalerted && found?.state === 'absent') ? FIRING : found;
  if (!answer || answer.state === 'unreachable') return answer;
  return withLostSilences(pass, answer, copies, isGone).catch(unreachable);
}

/** Asks for the problem under any ladder, once for each label by which its rules name the node. */
function askAboutProblem(pass: Pass, problem: string, alerts: Alert[]): Promise<Answer[]> {
  const isCopy = (listed: ListedAlert): boolean => {
    const demand = demandIn(pass, listed);
    if (demand) return bearsOn(demand, problem, pass.node);
    // One that we once took may name an action that has been removed since. Its problem is not over.
    return alerts.some(({ labels }) => labels && hasLabels(listed, labels));
  };
  const byLabel: Map<string, Alert[]> = groupBy(alerts, ({ labels = {} }) => nodeLabelOf(labels));
  if (byLabel.size === 0) byLabel.set('node', []);
  return Promise.all(
    [...byLabel].map(([name, about]) =>
      lookUp(pass, { labels: { [name]: pass.spec.nodeName }, isCopy }, about),
    ),
  );
}

/** The report remembers that there is a heartbeat, which a replica started in an outage cannot know. */
function isMonitoringSteady(pass: Pass): boolean {
  const { status, services } = pass;
  if (services.monitoring?.hasHeard()) status.heartbeatHeardAt ??= pass.timestamp();
  const heardAt = status.heartbeatHeardAt ? toMillis(status.heartbeatHeardAt) : undefined;
  return services.monitoring?.isSteady(heardAt) ?? true;
}

/** A silenced alert is no longer delivered, so only its resolution or the Node can say that it is over. */
function mayBeSilenced(pass: Pass, alert: Alert): boolean {
  const { node } = pass;
  if (!node || isDisproved(alert, node) || lacksCondition(alert, node)) return false;
  return isReported(pass, alert);
}

/** `unknown` justifies nothing: neither a stronger step nor an uncordon. */
type Judgement = 'cleared' | 'firing' | 'unknown';

export async function judgeProblem(pass: Pass, problem: string): Promise<Judgement> {
  const { cause } = pass.status.repair ?? {};
  if (cause?.requestedAt && cause.problem === problem) return 'cleared';
  const isSteady = isMonitoringSteady(pass);
  if (reportsProblem(pass.node, problem)) return 'firing';
  const alerts = alertsAbout(pass, problem, pass.node);
  if (!pass.services.alertmanager) {
    pass.wakeAtExpiry(alerts);
    if (alerts.some((alert) => isOpen(pass, alert))) return 'firing';
    return alerts.some((alert) => mayBeSilenced(pass, alert)) ? 'unknown' : 'cleared';
  }

  // A delivered resolution may be one Prometheus replica's alone.
  const answers = await askAboutProblem(pass, problem, alerts);
  pass.wakeBy(pass.now + ALERTMANAGER_POLL);
  if (answers.some(isFiring)) return 'firing';
  const isInDoubt =
    answers.some((answer) => answer?.state === 'unreachable') ||
    alerts.some((alert) => isReported(pass, alert));
  // When Prometheus dies, Alertmanager resolves its alerts.
  return isSteady && !isInDoubt ? 'cleared' : 'unknown';
}

/**
 * With nobody to ask, a NotReady alert on a Ready node counts as over until it is delivered again.
 * Were its resolution lost, it would otherwise turn a later blip into a replacement.
 */
export async function dropDisprovedAlerts(pass: Pass): Promise<void> {
  if (pass.services.alertmanager || pass.node?.ready !== 'True') return;
  const disproved = pass.spec.alerts.filter(
    (alert) => alert.problem === NOT_READY && asksForRepair(alert) && isOpen(pass, alert),
  );
  const goneAt = pass.timestamp();
  if (disproved.length === 0 || (await pass.readNode())?.ready !== 'True') return;
  for (const alert of disproved) markAlert(pass, alert.key, { goneAt });
}

export function forgetDroppedAlerts({ spec, status }: Pass): void {
  const known = [...spec.alerts, ...(status.held ?? [])];
  const inUse = [REQUESTED, status.repair?.cause.problem, status.failure?.problem];
  status.alerts &&= status.alerts.filter(({ key }) => known.some((alert) => alert.key === key));
  status.problems &&= status.problems.filter(
    ({ name, cordon, pendingFailure }) =>
      pendingFailure ??
      (cordon === 'Placed' ||
        inUse.includes(name) ||
        known.some(({ problem }) => problem === name)),
  );
}

/** An open alert that the list lacks would count toward a breaker until it expired. */
export async function dropUnlistedAlerts(pass: Pass): Promise<void> {
  const listing = pass.services.alertList?.of(pass.spec.nodeName);
  if (!listing) return;
  for (const alert of openAlerts(pass).filter(asksForRepair)) {
    const isNewer = (lastSeenFiring(alert, pass.status) ?? 0) >= listing.askedAt;
    const isListed = listing.alerts.some(({ demand }) => demand.key === alert.key);
    if (!isNewer && !isListed) await askAlertmanager(pass, alert);
  }
}
