import { formatDuration, MINUTE } from '../../../support/duration.js';
import { FAULTS } from '../promql/recorded.js';
import type { Tolerance } from './policy.js';

/** As in rules/readiness.yaml. */
export const NOT_READY = `max by (node) (
  label_replace(
    (
      kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"}
      or on (node, exported_node) (
        last_over_time(kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"}[100s])
        and on () up{job="kube-state-metrics"} == 0
      )
    )
    unless on (node, exported_node) (
      last_over_time(kube_node_created{job="kube-state-metrics"}[100s]) > scalar(min_over_time(vector(time())[10m:10s]))
      unless on (node, exported_node)
      max by (node, exported_node) (last_over_time(kube_node_created{job="kube-state-metrics"}[100s]))
        == max by (node, exported_node) (last_over_time(node_remediator:joined[10m]))
    ),
    "node", "$1", "exported_node", "(.+)"
  )
) == 0
`;

/** The stock patterns count a container at its own limit as OOMKilling. */
const UNLESS_STOCK =
  'and ignoring (reason, pace) problem_counter{reason="PodsOOMKilling", job="node-problem-detector"}';

export function inMinutes(duration: number): string {
  return duration % MINUTE === 0 ? `${duration / MINUTE}m` : formatDuration(duration);
}

export function toleranceQuery({ scores, threshold, window }: Tolerance): string {
  const [first, second] = scores;
  if (first && !second) {
    const times = Math.ceil(threshold / first.score);
    return `${faultCount(first.reason, window, 'node, exported_node')} >= ${times}\n`;
  }
  // `+` would drop a node that lacks one of the counters.
  const terms = scores.map(
    ({ reason, score }) =>
      `${score} * ${faultCount(reason, window, 'node, exported_node, reason')}`,
  );
  const body = terms.join('\nor\n').replace(/^/gm, '  ');
  return `sum by (node, exported_node) (\n${body}\n) >= ${threshold}\n`;
}

/** As in rules/faults.yaml. */
function faultCount(reason: string, window: number, by: string): string {
  const faults = `${FAULTS}{reason=${JSON.stringify(reason)}}`;
  const count = `${faults} - min_over_time(${faults}[${inMinutes(window)}])`;
  if (reason !== 'OOMKilling') return `max by (${by}) (${count})`;
  return `max by (${by}) (\n  ${count}\n  ${UNLESS_STOCK}\n)`;
}
