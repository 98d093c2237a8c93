import { randomUUID } from 'node:crypto';
import { parse } from 'yaml';
import { receiverConfig, renderChart } from '../../scripts/generate/chart/render.js';
import { toAlertmanagerConfig } from '../../scripts/generate/chart/without-operator.js';
import { type LabOptions, runProgram, startGround } from './index.js';
import { installChart } from './installation.js';
import { type AlertmanagerServer, startPrometheus, takeOverAlertmanager } from './monitoring.js';
import { type Cleanup, startPart } from './process.js';
import { NAMESPACE, type Receivers, startReceivers } from './receivers.js';
import { watchReports } from './reports.js';
import { FLOORS, scale, scaleConfig, scaleRoute, scaleRules, SPEED } from './scale.js';
import { startScrapeJobs } from './scrape.js';
import { allOf, waitFor } from './wait.js';
import { startWorkspace } from './workspace.js';

interface Member {
  name: string;
  pools: LabOptions['pools'];
  config: object;
  receivers: Receivers;
  token: string;
}

async function startCluster(cleanup: Cleanup, { name, pools, config, receivers, token }: Member) {
  const monitoring = { clusterLabels: { cluster: name }, minRuleInterval: '30s' };
  const values = { monitoring, config: { cluster: name, ...config } };
  const chart = renderChart({ values, namespace: NAMESPACE });
  const ground = await startGround(cleanup, { pools, controllers: false });
  const { controlPlane, cloud, fleet, kube } = ground;
  const settings = {
    config: scaleConfig(receiverConfig(chart), SPEED),
    kubeconfig: await installChart(controlPlane, chart),
    token,
    env: cloud.env,
  };
  await receivers.start(settings);
  const jobs = cleanup.add(await startScrapeJobs({ chart, fleet, receivers, speed: SPEED }));
  // As the cluster's agent would write them, with its external label.
  const scrapeConfigs = jobs.configs.map((job) => ({
    ...job,
    job_name: `${name}/${job.job_name}`,
    relabel_configs: [
      { target_label: 'job', replacement: job.job_name },
      ...job.relabel_configs,
      { target_label: 'cluster', replacement: name },
    ],
  }));
  const ruleFile = chart.find(({ metadata }) => metadata.name === 'node-remediator-rules')!;
  return {
    ...ground,
    ...(await watchReports(kube)),
    name,
    chart,
    settings,
    receivers,
    scrapeConfigs,
    rules: scaleRules(parse(ruleFile.data!['rules.yaml']), SPEED),
    run: (args: string[], env = {}) =>
      runProgram(args, { ...cloud.env, KUBECONFIG: controlPlane.kubeconfig, ...env }),
  };
}

/**
 * Two clusters with the same node names, under one Prometheus and one Alertmanager. The webhook of
 * `east` is sent both clusters' alerts. No route leads to `west`, which pulls with SigV4.
 */
export function startCentralLab(
  server: AlertmanagerServer,
  { pools, config }: Pick<Member, 'pools' | 'config'>,
) {
  return startPart(async (cleanup) => {
    const [eastern, western] = [
      cleanup.add(await startReceivers()),
      cleanup.add(await startReceivers()),
    ];
    const token = randomUUID();
    const routing = toAlertmanagerConfig(renderChart(), {
      url: `${eastern.url}/webhook`,
      authorization: { credentials: token },
    });
    const alertmanager = await takeOverAlertmanager(server, {
      ...routing,
      route: scaleRoute(routing.route, SPEED),
    });
    const workspace = cleanup.add(
      await startWorkspace({
        alertmanager: () => alertmanager.url,
        prometheus: () => prometheus.url,
        region: 'cn-north-1',
        credentials: { accessKeyId: 'lab', secretAccessKey: 'lab' },
      }),
    );
    const [east, west] = await allOf([
      startCluster(cleanup, {
        name: 'east',
        pools,
        config: { ...config, alertmanager: { url: alertmanager.url } },
        receivers: eastern,
        token,
      }),
      startCluster(cleanup, {
        name: 'west',
        pools,
        config: {
          ...config,
          alertmanager: { url: workspace.alertmanagerUrl, pull: true, sigv4: true },
        },
        receivers: western,
        token: randomUUID(),
      }),
    ]);
    const prometheus = cleanup.add(
      await startPrometheus({
        scrapeConfigs: [...east.scrapeConfigs, ...west.scrapeConfigs],
        rules: { groups: [...east.rules.groups, ...west.rules.groups] },
        alertmanager: alertmanager.address,
        evaluationInterval: scale('30s', SPEED, FLOORS.evaluation),
        resendDelay: scale('1m', SPEED),
      }),
    );
    await waitFor('every detector to be scraped, and both heartbeats to be taken in', async () => {
      const nodes = await prometheus.query('count by (cluster, node) (problem_counter)');
      const beats = await prometheus.query('node_remediator_alerts_total{result="heartbeat"} > 0');
      return nodes.length >= east.fleet.nodes.size + west.fleet.nodes.size && beats.length === 2;
    });
    return { east, west, alertmanager, prometheus, workspace };
  });
}
