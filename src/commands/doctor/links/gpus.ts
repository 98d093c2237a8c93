import { listSome, plural } from '../../../support/text.js';
import { broken, type Finding, ok, warning } from '../finding.js';
import type { Inspection } from '../inspection.js';
import { believedJob, otherJobs } from '../jobs.js';
import { nodeOf } from './detector.js';

/** It exists only after an error, so the temperature shows that the exporter is scraped. */
export const XID = 'DCGM_FI_DEV_XID_ERRORS';
export const TEMPERATURE = 'DCGM_FI_DEV_GPU_TEMP';
const WITH_GPUS =
  'count by (node, exported_node) (kube_node_status_capacity{resource="nvidia_com_gpu"} > 0)';

export async function checkGpus(inspection: Inspection): Promise<Finding> {
  const prometheus = await inspection.prometheus();
  if (!prometheus.rules.some(({ query }) => query.includes(XID))) {
    return ok('no loaded rule reads dcgm-exporter');
  }
  const job = believedJob(prometheus, XID);
  const series = await prometheus.series(
    `count by (node, exported_node, hostname, Hostname) (${TEMPERATURE}{${job}} or ${XID}{${job}})`,
  );
  if (series.length === 0) {
    const value = 'monitoring.gpuExporterJob';
    const unread = await otherJobs(prometheus, TEMPERATURE, { job, value });
    if (unread) return unread;
  }
  const named = new Set(
    series.flatMap((labels) => nodeOf(labels) ?? labels.hostname ?? labels.Hostname ?? []),
  );
  const nodes = await inspection.nodes();
  const covered = nodes.filter(({ name }) => named.has(name));
  if (series.length > 0 && covered.length === 0) {
    return broken(
      "neither the node nor the hostname label of dcgm-exporter's series names a Node, so GPU alerts repair nothing",
      "In dcgm-exporter's ServiceMonitor, relabel __meta_kubernetes_pod_node_name to node.",
    );
  }

  const withGpus = new Set((await prometheus.series(WITH_GPUS)).map(nodeOf));
  const missing = nodes
    .filter(({ name, ready }) => ready === 'True' && withGpus.has(name) && !named.has(name))
    .map(({ name }) => name);
  if (missing.length === 0) {
    return covered.length === 0
      ? ok('no Ready node offers an NVIDIA GPU')
      : ok(`dcgm-exporter is scraped on ${plural(covered.length, 'node')}`);
  }
  const detail = `Prometheus has no ${TEMPERATURE} for ${listSome(missing)}, so GPU faults there go unseen`;
  if (covered.length > 0) {
    return warning(detail, 'Check that dcgm-exporter tolerates their taints, and is up there.');
  }
  return broken(
    detail,
    'Install dcgm-exporter with its default counters, and give its ServiceMonitor the ' +
      'labels that Prometheus selects by: serviceMonitor.additionalLabels.release in its values.',
  );
}
