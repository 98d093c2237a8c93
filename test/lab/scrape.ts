import { type Discovery, metaLabel, MONITORING, type Scene, startDiscovery } from './discovery.js';
import type { KubeObject } from './kube.js';
import { FLOORS, scale } from './scale.js';

/** kube-prometheus-stack's interval, for the exporters that are not ours. */
const STACK_INTERVAL = '30s';

export const STATE_METRICS_MONITOR = {
  apiVersion: 'monitoring.coreos.com/v1',
  kind: 'ServiceMonitor',
  metadata: { name: 'kube-state-metrics', namespace: MONITORING },
  spec: {
    selector: { matchLabels: { 'app.kubernetes.io/name': 'kube-state-metrics' } },
    endpoints: [{ port: 'http', interval: STACK_INTERVAL, honorLabels: true }],
  },
};

/** The operator's camelCase in Prometheus' snake_case. */
function relabelConfigs(relabelings: object[] = []) {
  const snake = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return relabelings.map((rule) =>
    Object.fromEntries(Object.entries(rule).map(([key, value]) => [snake(key), value])),
  );
}

const keep = (fact: string, regex: unknown) => ({
  action: 'keep',
  source_labels: [metaLabel(fact)],
  regex,
});
const copy = (fact: string, target_label: string) => ({
  source_labels: [metaLabel(fact)],
  target_label,
});

function monitorJob({ kind, metadata, spec }: KubeObject, discovery: Discovery) {
  const ofPods = kind === 'PodMonitor';
  const [endpoint] = ofPods ? spec.podMetricsEndpoints : spec.endpoints;
  const { any, matchNames = [metadata.namespace] } = spec.namespaceSelector ?? {};
  const id = `${metadata.namespace}/${metadata.name}`;
  return {
    job_name: `${ofPods ? 'podMonitor' : 'serviceMonitor'}/${id}/0`,
    http_sd_configs: discovery.of(ofPods ? 'pod' : 'endpoints', any ? [] : matchNames),
    scrape_interval: endpoint.interval,
    honor_labels: endpoint.honorLabels,
    relabel_configs: [
      ...Object.entries(spec.selector.matchLabels).map(([key, value]) =>
        keep(`${ofPods ? 'pod' : 'service'}_label_${key}`, value),
      ),
      keep('pod_container_port_name', endpoint.port),
      copy('namespace', 'namespace'),
      copy('service_name', 'service'),
      copy('pod_name', 'pod'),
      copy('pod_container_name', 'container'),
      ofPods ? { target_label: 'job', replacement: id } : copy('service_name', 'job'),
      { target_label: 'endpoint', replacement: endpoint.port },
      ...relabelConfigs(endpoint.relabelings),
    ],
    metric_relabel_configs: relabelConfigs(endpoint.metricRelabelings),
  };
}

function scrapeConfigJob({ metadata, spec }: KubeObject) {
  const [{ url, refreshInterval }] = spec.httpSDConfigs;
  return {
    job_name: `scrapeConfig/${metadata.namespace}/${metadata.name}`,
    http_sd_configs: [{ url, refresh_interval: refreshInterval }],
    metrics_path: spec.metricsPath,
    params: spec.params,
    scrape_interval: spec.scrapeInterval,
    scrape_timeout: spec.scrapeTimeout,
    relabel_configs: relabelConfigs(spec.relabelings),
    metric_relabel_configs: relabelConfigs(spec.metricRelabelings),
  };
}

/** Puts jobs on the lab's clock and its receivers' address, and adds node_exporter's and the kubelets'. */
export function fitJobs(jobs: KubeObject[], discovery: Discovery, { receivers, speed }: Scene) {
  const scaled = (text?: string) => text && scale(text, speed, FLOORS.scrape);
  const stack = (['node-exporter', 'kubelet'] as const).map((job_name) => ({
    job_name,
    http_sd_configs: discovery.of(job_name),
    scrape_interval: STACK_INTERVAL,
    relabel_configs: [],
  }));
  return [...jobs, ...stack].map((job: KubeObject): KubeObject => ({
    ...job,
    scrape_interval: scaled(job.scrape_interval),
    scrape_timeout: scaled(job.scrape_timeout),
    http_sd_configs: job.http_sd_configs.map(({ url, refresh_interval }: KubeObject) => ({
      url: receivers.inPlaceOfService(url),
      refresh_interval: scaled(refresh_interval),
    })),
  }));
}

/** The scrape jobs that the operator would make of the chart's objects, and their discovery. */
export async function startScrapeJobs(scene: Scene) {
  const discovery = await startDiscovery(scene);
  const jobs = [...scene.chart, STATE_METRICS_MONITOR].flatMap((object): KubeObject[] => {
    if (object.kind === 'ScrapeConfig') return [scrapeConfigJob(object)];
    return /^(Service|Pod)Monitor$/.test(object.kind) ? [monitorJob(object, discovery)] : [];
  });
  return { configs: fitJobs(jobs, discovery, scene), stop: discovery.stop };
}
