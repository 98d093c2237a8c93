import { Counter, Histogram, type Registry } from 'prom-client';
import { stepsThat, type Step } from '../policy/steps/registry.js';

export const PREFIX = 'node_remediator_';

const REPAIR_OUTCOMES = ['Repaired', 'Failed', 'Cancelled', 'Superseded', 'DryRun'];
const SKIP_REASONS = [
  'Malformed',
  'NoNode',
  'NoRemediation',
  'UnknownStep',
  'BadSelector',
  'OtherCluster',
  'NoData',
  'UnknownNode',
  'OlderThanNode',
];
const STEP_OUTCOMES = ['Succeeded', 'Failed', 'Skipped', 'Stopped'];

/** What each replica counts. Every label value comes from our own code, never from an alert. */
export class Counters {
  private readonly webhooks: Counter;
  private readonly webhookDuration: Histogram;
  private readonly alerts: Counter;
  private readonly skipped: Counter;
  private readonly truncated: Counter;
  private readonly kubernetes: Counter;
  private readonly aws: Counter;
  private readonly repairs: Counter;
  private readonly repairDuration: Histogram;
  private readonly steps: Counter;
  private readonly refusals: Counter;
  private readonly notices: Counter;
  private readonly errors: Counter;

  constructor(readonly registry: Registry) {
    const registers = [registry];
    const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
      new Counter({ name: `${PREFIX}${name}_total`, help, labelNames, registers });
    const histogram = (name: string, help: string, buckets: number[]): Histogram =>
      new Histogram({ name: `${PREFIX}${name}_seconds`, help, buckets, registers });

    this.webhooks = counter('webhook_requests', 'Webhook calls, by status code.', 'code');
    this.webhookDuration = histogram(
      'webhook_duration',
      'Time to answer a webhook.',
      [0.01, 0.05, 0.25, 1, 5, 30],
    );
    this.alerts = counter('alerts', 'Alerts accepted, by what they changed.', 'result');
    this.skipped = counter('alerts_skipped', 'Alerts that could not be used.', 'reason');
    this.truncated = counter('alerts_truncated', 'Alerts that Alertmanager cut from a webhook.');
    this.kubernetes = counter('kubernetes_requests', 'Requests to the API server.', 'verb', 'code');
    this.aws = counter('aws_requests', 'Requests to AWS.', 'operation', 'result');
    this.repairs = counter('repairs', 'Repairs that have ended.', 'outcome');
    this.repairDuration = histogram(
      'repair_duration',
      "From a repair's start to its end.",
      [10, 60, 180, 600, 1800, 3600],
    );
    this.steps = counter('steps', 'Steps that have ended.', 'step', 'outcome');
    this.refusals = counter('refusals', 'Times that a guard held an alert back.', 'reason');
    this.notices = counter('notices', 'Attempts to publish a notice.', 'result');
    this.errors = counter('reconcile_errors', 'Visits to a report that failed and were retried.');
    this.startAtZero();
  }

  /** `increase()` cannot see a series' first step. */
  private startAtZero(): void {
    for (const code of [200, 400, 401, 413, 503]) this.webhooks.inc({ code }, 0);
    for (const result of ['recorded', 'unchanged', 'heartbeat']) this.alerts.inc({ result }, 0);
    for (const reason of SKIP_REASONS) this.skipped.inc({ reason }, 0);
    for (const result of ['sent', 'failed']) this.notices.inc({ result }, 0);
    for (const result of ['ok', 'busy', 'denied', 'unknown'])
      this.aws.inc({ operation: 'DescribeAutoScalingGroups', result }, 0);
    for (const outcome of REPAIR_OUTCOMES) this.repairs.inc({ outcome }, 0);
    for (const step of stepsThat((each) => each !== 'record')) {
      for (const outcome of STEP_OUTCOMES) this.steps.inc({ step, outcome }, 0);
    }
  }

  webhookAnswered(code: number, seconds: number): void {
    this.webhooks.inc({ code });
    this.webhookDuration.observe(seconds);
  }

  alertAccepted(result: string): void {
    this.alerts.inc({ result });
  }

  alertSkipped(reason: string): void {
    this.skipped.inc({ reason });
  }

  alertsTruncated(count: number): void {
    this.truncated.inc(count);
  }

  kubernetesAnswered(verb: string, code: number | string): void {
    this.kubernetes.inc({ verb, code });
  }

  awsAnswered(operation: string, result: string): void {
    this.aws.inc({ operation, result });
  }

  refused(reason: string): void {
    this.refusals.inc({ reason });
  }

  stepEnded(step: Step, outcome: string): void {
    this.steps.inc({ step, outcome });
  }

  repairEnded(outcome: string, seconds: number): void {
    this.repairs.inc({ outcome });
    if (outcome !== 'DryRun') this.repairDuration.observe(seconds);
  }

  noticeTried(result: string): void {
    this.notices.inc({ result });
  }

  reconcileFailed(): void {
    this.errors.inc();
  }
}
