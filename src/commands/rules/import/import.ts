import { stringify } from 'yaml';
import { parseLeniently } from '../../../files/lenient.js';
import { located } from '../../../files/tree.js';
import type { Labels } from '../../../support/selector.js';
import { readPolicy } from './formats.js';
import type { Policy, Response, Tolerance } from './policy.js';
import { inMinutes, NOT_READY, toleranceQuery } from './queries.js';

export interface Target {
  name: string;
  namespace: string;
  labels: Labels;
  /** The scrape jobs, where they are not the shipped rules' own. */
  detectorJob?: string;
  stateMetricsJob?: string;
}

interface Alert {
  alert: string;
  expr: string;
  for?: string;
  labels: Record<string, string | undefined>;
  annotations: Labels;
}

const SHIPPED_RULES =
  'the shipped rules act too, whatever this policy allows; switch off NodeOOMKilling, ' +
  'NodeKernelOops and NodeNotReady where the imported rules replace them';

/** Turns an npd-node-replace configuration into a PrometheusRule. */
export function importPolicy(
  text: string,
  file: string,
  target: Target,
): { yaml: string; warnings: string[] } {
  const policy = readPolicy(parseLeniently(text, file), file);
  const alerts = [
    ...policy.tolerances.map((tolerance) => toleranceAlert(tolerance, target)),
    ...notReadyAlerts(policy, target),
  ].map((alert) => ({ ...alert, expr: withJobs(alert.expr, target) }));
  const document = {
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'PrometheusRule',
    metadata: {
      name: target.name,
      namespace: target.namespace,
      labels: { 'app.kubernetes.io/part-of': 'node-remediator', ...target.labels },
    },
    spec: { groups: [{ name: target.name, interval: '15s', rules: uniquelyNamed(alerts) }] },
  };
  const warnings = policy.warnings
    .toSorted((one, other) => one.line - other.line)
    .map((warning) => located(warning, warning.message));
  return {
    // Kubernetes reads YAML 1.1, in which a bare `on` or `no` is not text.
    yaml: stringify(document, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false }),
    warnings: [...warnings, SHIPPED_RULES],
  };
}

function withJobs(query: string, { detectorJob, stateMetricsJob }: Target): string {
  return query.replace(
    /(?<=job=)"(node-problem-detector|kube-state-metrics)"/g,
    (_, shipped: string) =>
      JSON.stringify((shipped === 'kube-state-metrics' ? stateMetricsJob : detectorJob) ?? shipped),
  );
}

function toleranceAlert(tolerance: Tolerance, target: Target): Alert {
  const { name, problem, scores, window } = tolerance;
  const reasons = scores.map(({ reason }) => reason).join(', ');
  const measure = scores.length > 1 ? `The score for ${reasons}` : `The count of ${reasons}`;
  return {
    alert: alertName(name),
    expr: toleranceQuery(tolerance),
    labels: labelsFor(problem, tolerance, target),
    annotations: {
      summary: 'The node has more faults than its tolerance.',
      description: `${measure} reached {{ $value }} within ${inMinutes(window)}.`,
    },
  };
}

function notReadyAlerts({ notReadyGrace, notReadyResponses }: Policy, target: Target): Alert[] {
  if (notReadyGrace === undefined) return [];
  const responses: Response[] =
    notReadyResponses.length > 0 ? notReadyResponses : [{ ladder: ['replace'] }];
  return responses.map((response) => ({
    alert: alertName('NotReady'),
    expr: NOT_READY,
    for: inMinutes(notReadyGrace),
    labels: labelsFor('NotReady', response, target),
    annotations: {
      summary: 'The node is not Ready.',
      description: 'The Ready condition of {{ $labels.node }} is False or Unknown.',
    },
  }));
}

function labelsFor(problem: string, response: Response, target: Target): Alert['labels'] {
  return {
    namespace: target.namespace,
    severity: 'warning',
    problem,
    remediation: response.ladder.join(','),
    node_selector: response.nodeSelector,
    dry_run: response.dryRun ? 'true' : undefined,
  };
}

function alertName(words: string): string {
  const parts = words.split(/[^A-Za-z0-9]+/);
  return `Imported${parts.map((part) => part.charAt(0).toUpperCase() + part.slice(1)).join('')}`;
}

function uniquelyNamed(alerts: Alert[]): Alert[] {
  return alerts.map((each, index) => {
    const before = alerts.slice(0, index).filter(({ alert }) => alert === each.alert).length;
    return before === 0 ? each : { ...each, alert: `${each.alert}_${before + 1}` };
  });
}
