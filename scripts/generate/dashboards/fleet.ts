import { colorFrom, graph, newDashboard, nodeTable, orZero, repairSteps, stat } from './parts.js';

const inPhase = (phase: string) => `max(node_remediator_reports{phase="${phase}"})`;
const SICK = 'ALERTS{alertstate="firing", remediation!~"|record"}';
const NO_OR_YES = { 0: 'No', 1: 'Yes' };

const headline = () => [
  stat(
    'Sick',
    'Nodes with a firing alert that asks for more than a record.',
    orZero(`count(count by (node) (${SICK}))`),
  ).thresholds(colorFrom(1, 'orange')),
  stat('Waiting', 'Nodes whose repair is held back.', inPhase('Waiting')).thresholds(
    colorFrom(1, 'orange'),
  ),
  stat('Repairing', 'Repairs under way.', inPhase('Repairing')).thresholds(colorFrom(1, 'blue')),
  stat('Failed', 'Nodes that a repair did not cure. They need a person.', inPhase('Failed')),
  stat('Open breakers', 'Each one stops repairs.', 'max(node_remediator_breakers_open)'),
  stat(
    'Left detached',
    'Instances that run outside their Auto Scaling group with no repair under way.',
    'max(node_remediator_detached_instances{state="left"})',
  ),
  stat(
    'Paused',
    '`node-remediator pause` stops all repairs.',
    'max(node_remediator_paused)',
    NO_OR_YES,
  ),
  stat(
    'Dry run',
    'In a dry run nothing is touched.',
    'max(node_remediator_dry_run)',
    NO_OR_YES,
  ).thresholds(colorFrom(1, 'blue')),
];

const tables = () => [
  nodeTable(
    'Sick nodes',
    'Firing alerts, and the steps that each asks for.',
    `max by (node, problem, remediation) (${SICK})`,
  ),
  nodeTable(
    'Waiting, being repaired or failed',
    'Up to 100 nodes. `node-remediator explain NODE` tells the rest.',
    'max by (node, pool, owner, phase, reason) (node_remediator_node_state)',
  ),
];

const trends = () => [
  graph('Open problems', 'Nodes with each problem, recorded faults included.', {
    '{{problem}}': orZero('max by (problem) (node_remediator_open_problems)'),
  }),
  graph('Why nodes wait', 'docs/reference.md explains each reason.', {
    '{{reason}}': orZero('max by (reason) (node_remediator_waiting_reports)'),
  }),
  graph('Breakers', '1 while a breaker is open.', {
    '{{problem}} {{scope}} {{name}}': orZero(
      'max by (problem, scope, name) (node_remediator_breaker_open)',
    ),
  }),
  graph('Limits', 'Cordons in the last 24 hours against limits.maxPerDay, and slots in use.', {
    Cordons: 'max(node_remediator_daily_cordons)',
    'Daily limit': 'max(node_remediator_daily_cordon_limit)',
    '{{slot}} slots': 'max by (slot) (node_remediator_slots_in_use)',
  }),
  graph('Repairs ended', 'In the hour before each point, by outcome.', {
    '{{outcome}}': 'round(sum by (outcome) (increase(node_remediator_repairs_total[1h])))',
  }),
  graph('Steps ended', 'In the hour before each point.', {
    '{{step}} {{outcome}}': orZero(
      'round(sum by (step, outcome) (increase(node_remediator_steps_total[1h]))) > 0',
    ),
  }),
];

export function fleet() {
  const board = newDashboard('Fleet', 'What is sick, waiting, being repaired or failed.');
  for (const panel of [...headline(), ...tables(), ...trends()]) board.withPanel(panel);
  return board.annotation(repairSteps()).build();
}
