import { HEARTBEAT_ALERT, nodeLabelOf } from '../alertmanager/port.js';
import { parseLadder, touchesNode, type Step } from '../policy/steps/registry.js';
import { toTimestamp, type Millis } from '../support/clock.js';
import { formatDuration, HOUR, MINUTE, parseDuration } from '../support/duration.js';
import { parseSelector, type Labels } from '../support/selector.js';
import { oneLine } from '../support/text.js';
import { isSet } from './alerts.js';
import type { Delivery } from './episodes.js';
import { shortHash } from './schema.js';
import type { Demand } from './spec.js';

/** One alert, from a webhook or from Alertmanager's list. It fires unless it says otherwise. */
export interface RawAlert {
  status?: 'firing' | 'resolved';
  labels: Labels;
  annotations?: Labels | null;
  startsAt: Millis;
  endsAt?: Millis | null;
  fingerprint?: string;
}

export type Defect =
  | 'Malformed'
  | 'NoNode'
  | 'NoRemediation'
  | 'UnknownStep'
  | 'BadSelector'
  | 'OtherCluster'
  | 'NoData';

export type Reading =
  | { kind: 'delivery'; delivery: Delivery }
  | { kind: 'heartbeat'; firing: boolean; labels: Labels }
  | { kind: 'unusable'; defect: Defect; detail: string };

const NODE_NAME = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;
/** Grafana raises these with a rule's own labels when it cannot evaluate that rule. */
const FAILED_EVALUATIONS = ['DatasourceNoData', 'DatasourceError'];
const GPU_UUID = /^GPU-[\w-]{1,64}$/;
const MAX_CLOCK_SKEW = 15 * MINUTE;
const MAX_LADDER_LENGTH = 1024;
const MAX_SELECTOR_LENGTH = 1024;
const MAX_CONDITION_LENGTH = 317;
const MAX_LABEL_BYTES = 2048;
/** A repair keeps its slot while it settles. */
const MAX_SETTLE = HOUR;

export function readDelivery(alert: RawAlert, now: Millis): Reading {
  const { labels } = alert;
  if (labels.alertname === HEARTBEAT_ALERT)
    return { kind: 'heartbeat', firing: alert.status !== 'resolved', labels };
  const title = oneLine(labels.alertname ?? 'the alert', 100);
  if (FAILED_EVALUATIONS.includes(title))
    return unusable('NoData', `${title}: Grafana cannot evaluate ${labels.rulename ?? 'a rule'}`);

  const nodeName = labels[nodeLabelOf(labels)];
  if (!nodeName) return unusable('NoNode', `${title} has no node label`);
  if (!NODE_NAME.test(nodeName)) return unusable('NoNode', `"${nodeName}" is no node name`);
  if (!labels.remediation) return unusable('NoRemediation', `${title} has no remediation label`);
  if (labels.remediation.length > MAX_LADDER_LENGTH)
    return unusable('UnknownStep', `too many steps in ${title}`);
  const steps = parseLadder(labels.remediation);
  if ('unknownStep' in steps) return unusable('UnknownStep', `"${steps.unknownStep}" in ${title}`);
  const selector = labels.node_selector ?? '';
  if (selector.length > MAX_SELECTOR_LENGTH || !parseSelector(selector)) {
    return unusable('BadSelector', `"${selector}" in ${title}`);
  }
  if (alert.startsAt > now + MAX_CLOCK_SKEW)
    return unusable('Malformed', `${title} starts in the future`);

  const endsAt =
    alert.endsAt && alert.endsAt > 0 ? Math.min(alert.endsAt, now + MAX_CLOCK_SKEW) : now;
  const delivery: Delivery = {
    nodeName,
    demand: readDemand(alert, steps.ladder),
    fingerprint: alert.fingerprint ?? shortHash(JSON.stringify(Object.entries(labels).sort())),
    startsAt: toTimestamp(alert.startsAt),
    endsAt: alert.status === 'resolved' ? toTimestamp(Math.max(endsAt, alert.startsAt)) : undefined,
    gpu: GPU_UUID.exec(labels.gpu_uuid ?? '')?.[0],
  };
  return { kind: 'delivery', delivery };
}

export function unusable(defect: Defect, detail: string): Reading {
  return { kind: 'unusable', defect, detail: oneLine(detail, 300) };
}

function readDemand({ labels, annotations }: RawAlert, steps: Step[]): Demand {
  const alertname = oneLine(labels.alertname ?? '', 100);
  const rule = {
    alertname,
    problem: oneLine(labels.problem ?? '', 100) || alertname || 'Unknown',
    // Every alert is recorded, so beside other steps `record` adds nothing.
    ladder: steps.length > 1 ? steps.filter((step) => step !== 'record') : steps,
    dryRun: isSet(labels.dry_run) || undefined,
    needsApproval: isSet(labels.approval) || undefined,
    nodeSelector: labels.node_selector,
  };
  return {
    key: shortHash(JSON.stringify(rule)),
    ...rule,
    summary: oneLine(annotations?.description ?? annotations?.summary ?? '', 300),
    settle: steps.some(touchesNode) ? readSettle(annotations?.settle ?? '') : undefined,
    condition: oneLine(annotations?.condition ?? '', MAX_CONDITION_LENGTH) || undefined,
    quarantine: /^true$/i.test(labels.quarantine ?? '') || undefined,
    labels: steps.some(touchesNode) ? shortestLabels(labels) : undefined,
  };
}

function readSettle(text: string): string | undefined {
  const span = parseDuration(text.trim());
  return span ? formatDuration(Math.min(span, MAX_SETTLE)) : undefined;
}

/** Labels are kept whole or not at all, since they are matched against Alertmanager's. */
function shortestLabels(labels: Labels): Record<string, string> {
  let room = MAX_LABEL_BYTES;
  const kept = Object.entries(labels)
    .filter(([name, value]) => name.length + value.length <= room)
    .map((label) => ({ label, size: Buffer.byteLength(JSON.stringify(label)) }))
    .sort((a, b) => a.size - b.size)
    .filter(({ size }) => (room -= size) >= 0);
  return Object.fromEntries(kept.map(({ label }) => label));
}
