import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { renderChart } from '../../scripts/generate/chart/render.js';
import { readSource } from '../../scripts/generate/repository.js';
import { find, run, scratchFolder } from './support.js';

const config = parse(readSource('deploy/prometheus/prometheus.yaml'));
const job = (name) => config.scrape_configs.find(({ job_name }) => job_name === name);

test('promtool accepts the plain configuration and its rules', () => {
  const folder = scratchFolder();
  folder.write('rules.yaml', readSource('deploy/prometheus/rules.yaml'));
  // Debian builds promtool without Kubernetes discovery, and only a pod has its account's files.
  const inCluster = {
    kubernetes_sd_configs: undefined,
    authorization: undefined,
    tls_config: undefined,
  };
  const jobs = config.scrape_configs.map((each) => ({ ...each, ...inCluster }));
  const path = folder.writeYaml('prometheus.yaml', { ...config, scrape_configs: jobs });
  expect(run('promtool', ['check', 'config', path])).toMatch(/SUCCESS: [1-9]\d+ rules found/);
});

test('the plain jobs scrape as the chart has the operator scrape', () => {
  const objects = renderChart({ values: { probers: { enabled: true } } });
  const [detector] = find(objects, 'PodMonitor', 'node-remediator-detector').spec
    .podMetricsEndpoints;
  const nodeName = ['__meta_kubernetes_pod_node_name'];
  expect(detector.relabelings[0]).toMatchObject({ sourceLabels: nodeName, targetLabel: 'node' });
  expect(job('node-problem-detector')).toMatchObject({
    scrape_interval: detector.interval,
    relabel_configs: [{ regex: detector.port }, { source_labels: nodeName, target_label: 'node' }],
    metric_relabel_configs: detector.metricRelabelings,
    kubernetes_sd_configs: [{ namespaces: { names: ['kube-system'] } }],
  });

  const peers = find(objects, 'ScrapeConfig', 'node-remediator-peers').spec;
  expect(job('node-remediator-peers')).toMatchObject({
    scrape_interval: peers.scrapeInterval,
    scrape_timeout: peers.scrapeTimeout,
    metrics_path: peers.metricsPath,
    params: peers.params,
    http_sd_configs: [{ url: peers.httpSDConfigs[0].url }],
  });
});
