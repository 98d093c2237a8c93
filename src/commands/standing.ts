import type { Config } from '../config/schema.js';
import { factsOf, openAlerts } from '../policy/facts.js';
import { isServed } from '../policy/problems.js';
import { endsNode, runsAction } from '../policy/steps/registry.js';
import { asksForRepair } from '../reports/alerts.js';
import type { Report } from '../reports/schema.js';
import type { Alert } from '../reports/spec.js';
import type { StepRun } from '../reports/step-run.js';
import type { Millis } from '../support/clock.js';
import { distinct } from '../support/collections.js';

// Where a node stands, as far as its report shows.

export interface Moment {
  now: Millis;
  config: Config;
}

export function openProblems(report: Report, { now, config }: Moment): string[] {
  const alerts = [...openAlerts(factsOf(report, config, now)), ...(report.status?.held ?? [])];
  return distinct(alerts.map(({ problem }) => problem));
}

/** Open alerts that start no repair, because their episode has had one or was cancelled. */
export function servedAlerts(report: Report, { now, config }: Moment): Alert[] {
  const facts = factsOf(report, config, now);
  return openAlerts(facts).filter((alert) => asksForRepair(alert) && isServed(facts, alert));
}

export function describeSent({ step }: StepRun): string {
  if (runsAction(step)) return `The action ${step} has been started and cannot be called back.`;
  return `The ${endsNode(step) ? 'termination' : step} has been sent and cannot be called back.`;
}
