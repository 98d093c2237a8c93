import type { Labels } from '../../../support/selector.js';
import { listSome, plural } from '../../../support/text.js';
import { needsDetector } from '../../rules/promql/detector.js';
import { broken, type Finding, ok, warning } from '../finding.js';
import type { Inspection } from '../inspection.js';
import { believedJob, otherJobs } from '../jobs.js';

const CONDITIONS = 'kube_node_status_condition';

/** As the webhook reads an alert. */
export function nodeOf(labels: Labels): string | undefined {
  return [labels.exported_node, labels.node].find(Boolean);
}

export async function checkDetector(inspection: Inspection): Promise<Finding> {
  const prometheus = await inspection.prometheus();
  const { rules, remediating } = prometheus;
  if (remediating.length > 0 && !remediating.some(({ query }) => needsDetector(query, rules)))
    return ok('no loaded rule needs node-problem-detector');
  const job = believedJob(prometheus, 'problem_counter');
  const series = await prometheus.series(
    `count by (node, exported_node) (problem_counter{${job}})`,
  );
  if (series.length === 0) {
    const value = 'monitoring.detector.job';
    const unread = await otherJobs(prometheus, 'problem_counter', { job, value });
    if (unread) return unread;
    const detail = `${prometheus.endpoint.name} has no problem_counter, so no detector is scraped`;
    const fix =
      'Install node-problem-detector with deploy/detector/values.yaml, in the namespace ' +
      'monitoring.detector.namespace, and check that Prometheus ' +
      'selects the PodMonitor node-remediator-detector (monitoring.labels in the values). ' +
      'To do without it, set monitoring.detector.installed to false.';
    return broken(detail, fix);
  }

  const labelled = new Set(series.flatMap((labels) => nodeOf(labels) ?? []));
  const covered = (await inspection.nodes()).filter(({ name }) => labelled.has(name));
  if (covered.length === 0) {
    return broken(
      labelled.size === 0
        ? 'problem_counter has no node label, so its alerts name no node'
        : `the node label of problem_counter names no Node: ${listSome([...labelled])}`,
      'In its scrape job, relabel __meta_kubernetes_pod_node_name to node.',
    );
  }
  const classifying = await prometheus.series(
    `count by (node, exported_node) (problem_counter{reason="PodsOOMKilling", ${job}})`,
  );
  const ours = new Set(classifying.map(nodeOf));
  const stock = covered.map(({ name }) => name).filter((name) => !ours.has(name));
  if (stock.length > 0) {
    return broken(
      `the detector on ${listSome(stock)} has the stock patterns, which miss faults and cannot ` +
        "tell a node's OOM kills from a container's",
      'Give node-problem-detector the monitors of deploy/detector/values.yaml.',
    );
  }
  const missing = (await inspection.nodesInScope())
    .filter(
      ({ name, ready, osImage }) =>
        ready === 'True' && !/windows/i.test(osImage) && !labelled.has(name),
    )
    .map(({ name }) => name);
  if (missing.length === 0)
    return ok(`scraped on ${plural(covered.length, 'node')}, with a node label`);
  return warning(
    `no detector is scraped on ${listSome(missing)}`,
    "Check that the detector's DaemonSet tolerates their taints, and that its pods there are up.",
  );
}

export async function checkNodeStates(inspection: Inspection): Promise<Finding> {
  const prometheus = await inspection.prometheus();
  const job = believedJob(prometheus, CONDITIONS);
  const query = `count by (node, exported_node) (${CONDITIONS}{condition="Ready", ${job}})`;
  const named = new Set((await prometheus.series(query)).map(nodeOf));
  if (named.size === 0) {
    const value = 'monitoring.stateMetricsJob';
    const unread = await otherJobs(prometheus, CONDITIONS, { job, value });
    if (unread) return unread;
  }
  const covered = (await inspection.nodes()).filter(({ name }) => named.has(name));
  if (covered.length > 0)
    return ok(`kube-state-metrics reports on ${plural(covered.length, 'node')}`);
  return broken(
    "Prometheus has no kube_node_status_condition for this cluster's nodes, so no dead node is noticed",
    'Install kube-state-metrics, and have Prometheus scrape it with honor_labels.',
  );
}
