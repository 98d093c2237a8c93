import type { Node } from '../cluster/model.js';
import type { Config } from '../config/schema.js';
import { appliesTo, asksForRepair, NOT_READY, settleOf } from '../reports/alerts.js';
import type { Alert, Demand } from '../reports/schema.js';
import { distinct } from '../support/collections.js';
import { isOpen, type Facts } from './facts.js';
import { entryOf, type Step } from './steps/registry.js';

// What counts as evidence that a problem lasts.

/** A record's window may slide on long after a cure, and a rule on trial holds up no real repair. */
export function bearsOn(demand: Demand, problem: string, node: Node | undefined): boolean {
  const isForNode = !node || appliesTo(demand, node.labels);
  return demand.problem === problem && asksForRepair(demand) && !demand.dryRun && isForNode;
}

/** The Node itself says that it is Ready. */
export function isDisproved({ problem }: { problem: string }, node: Node): boolean {
  return problem === NOT_READY && node.ready === 'True';
}

/** Its rule names a condition that the Node does not have. Any pod can export a series. */
export function lacksCondition({ condition }: Demand, node: Node): boolean {
  return condition !== undefined && !node.trueConditions.includes(condition);
}

/** A detector that dies takes its alerts with it, and leaves its condition as it was. */
export function reportsProblem(node: Node | undefined, problem: string): boolean {
  // For a condition such as KernelReady, True means well.
  return !problem.endsWith('Ready') && node?.trueConditions.includes(problem) === true;
}

export function alertsAbout({ spec }: Facts, problem: string, node?: Node): Alert[] {
  return spec.alerts.filter((alert) => bearsOn(alert, problem, node));
}

export function settleFor(facts: Facts, problem: string): number {
  return settleOf(alertsAbout(facts, problem), facts.config.verify.settle);
}

/** How long the problem has to clear after this step. */
export function verifyTimeout(step: Step, { verify }: Pick<Config, 'verify'>): number {
  return Math.min(verify[entryOf(step).timeout ?? 'timeout'], verify.timeout);
}

/** The cards that the problem's firing alerts name. */
export function badCards(facts: Facts, problem: string): string[] {
  const alerts = alertsAbout(facts, problem).filter((alert) => isOpen(facts, alert));
  return cardsIn(alerts.flatMap(({ sources }) => sources).filter(({ resolvedAt }) => !resolvedAt));
}

/** Whether one of those is still in service. */
export function hasCardsToIsolate(facts: Facts, problem: string): boolean {
  return badCards(facts, problem).some((card) => !facts.status.isolation?.cards.includes(card));
}

/** The cards that a step is for. Its drain may have taken the exporter, and so the alert, away. */
export function cardsOf(facts: Facts, problem: string): string[] {
  const { isolation } = facts.status;
  const withdrawn = isolation?.problem === problem ? isolation.cards : [];
  const cards = distinct([...withdrawn, ...badCards(facts, problem)]);
  return cards.length > 0
    ? cards
    : cardsIn(alertsAbout(facts, problem).flatMap(({ sources }) => sources));
}

function cardsIn(sources: Alert['sources']): string[] {
  return distinct(sources.map(({ gpu }) => gpu)).sort();
}
