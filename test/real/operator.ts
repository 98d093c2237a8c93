import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { parse, parseAllDocuments } from 'yaml';
import { CHART } from '../../scripts/generate/chart/render.js';
import { run } from '../deploy/support.js';
import type { ControlPlane } from '../lab/control-plane.js';
import { MONITORING, startDiscovery } from '../lab/discovery.js';
import type { Installation, Site } from '../lab/installation.js';
import type { KubeObject } from '../lab/kube.js';
import { answers, freePort, LOOPBACK } from '../lab/network.js';
import { type Cleanup, type Folder, startProcess } from '../lab/process.js';
import { NAMESPACE } from '../lab/receivers.js';
import { fitJobs, STATE_METRICS_MONITOR } from '../lab/scrape.js';
import { tool } from '../lab/tools.js';
import { waitFor } from '../lab/wait.js';
import { realCrds, realProgram } from './programs.js';

const CRDS =
  'prometheuses alertmanagers prometheusrules servicemonitors podmonitors probes scrapeconfigs alertmanagerconfigs'.split(
    ' ',
  );

/** Not the chart's guess, so that it has to look. */
const SELECTOR = { matchLabels: { release: 'stack' } };

/** As kube-prometheus-stack has them, but for the lab's versions and with no pods. */
function stackObjects() {
  const server = (kind: 'Prometheus' | 'Alertmanager', selected: string[]) => ({
    apiVersion: 'monitoring.coreos.com/v1',
    kind,
    metadata: { name: 'main', namespace: MONITORING },
    spec: {
      replicas: 0,
      version: `v${/version ([\d.]+)/.exec(run(kind.toLowerCase(), ['--version']))![1]}`,
      ...Object.fromEntries(
        selected.flatMap((each) => [
          [`${each}Selector`, SELECTOR],
          [`${each}NamespaceSelector`, {}],
        ]),
      ),
      ...(kind === 'Prometheus' && {
        alerting: { alertmanagers: [{ name: 'alertmanager-operated', port: 'web' }] },
      }),
    },
  });
  const metadata = { ...STATE_METRICS_MONITOR.metadata, labels: SELECTOR.matchLabels };
  return [
    server('Prometheus', ['rule', 'serviceMonitor', 'podMonitor', 'scrapeConfig']),
    server('Alertmanager', ['alertmanagerConfig']),
    { ...STATE_METRICS_MONITOR, metadata },
  ];
}

async function startOperator(cleanup: Cleanup, folder: Folder, controlPlane: ControlPlane) {
  const { kube, kubectl, kubeconfig } = controlPlane;
  const crds = realCrds('LAB_OPERATOR');
  const files = CRDS.map(
    (name) => `--filename=${join(crds, `monitoring.coreos.com_${name}.yaml`)}`,
  );
  await kubectl(['create', ...files]);
  await kube.create('/api/v1/namespaces', { metadata: { name: MONITORING } });
  await waitFor("the operator's kinds", () => controlPlane.apply(stackObjects()));
  const address = `${LOOPBACK}:${await freePort()}`;
  const command = [realProgram('LAB_OPERATOR'), `--web.listen-address=${address}`];
  const env = { KUBECONFIG: kubeconfig };
  const operator = cleanup.add(startProcess({ name: 'operator', folder, command, env }));
  await operator.ready(() => answers(`http://${address}/healthz`));
  return operator;
}

/** The files that the pods of Prometheus and Alertmanager would mount. */
async function readWritten({ kube }: ControlPlane) {
  const base = `/api/v1/namespaces/${MONITORING}`;
  const unpack = async (secret: string, file: string) => {
    const { data } = await kube.get(`${base}/secrets/${secret}`);
    return gunzipSync(Buffer.from(data[file], 'base64')).toString();
  };
  const prometheus = await unpack('prometheus-main', 'prometheus.yaml.gz');
  const ruleFiles = (await kube.list(`${base}/configmaps`))
    .filter(({ metadata }) => metadata.name.startsWith('prometheus-main-rulefiles-'))
    .flatMap(({ data = {} }) => Object.values<string>(data));
  return {
    // The pod's config-reloader fills these in.
    prometheus: parse(
      prometheus.replaceAll('$(SHARD)', '0').replaceAll('$(POD_NAME)', 'prometheus-main-0'),
    ),
    routing: parse(await unpack('alertmanager-main-generated', 'alertmanager.yaml.gz')),
    ruleFiles: ruleFiles.map((text) => parse(text)),
  };
}

/** The operator passes over an object that it does not like, and tells only its log. */
function requireAll(chart: KubeObject[], written: Awaited<ReturnType<typeof readWritten>>) {
  const count = (...kinds: string[]) => chart.filter(({ kind }) => kinds.includes(kind)).length;
  const monitors = count('ServiceMonitor', 'PodMonitor', 'ScrapeConfig');
  const missing = Object.entries({
    rules: written.ruleFiles.length < count('PrometheusRule'),
    routes: (written.routing.route.routes ?? []).length < count('AlertmanagerConfig'),
    // One job is kube-state-metrics'.
    jobs: written.prometheus.scrape_configs.length - 1 < monitors,
  }).filter(([, isMissing]) => isMissing);
  if (missing.length > 0) throw new Error(`It lacks ${missing.map(([what]) => what).join(', ')}`);
}

/** The real operator, and the real Helm to give it the chart. */
export async function startRealStack(cleanup: Cleanup, site: Site) {
  const { controlPlane, receivers } = site;
  const folder = cleanup.folder('operator');
  const operator = await startOperator(cleanup, folder, controlPlane);

  async function helm(...args: string[]) {
    const env = { HOME: folder.path, KUBECONFIG: controlPlane.kubeconfig };
    const options = { env, maxBuffer: Infinity };
    return (await promisify(execFile)(tool('helm'), [`--namespace=${NAMESPACE}`, ...args], options))
      .stdout;
  }

  /** Changes addresses, discovery and the scrapes' intervals, and nothing else. */
  async function fitToLab(chart, { prometheus, routing, ruleFiles }): Promise<Installation> {
    const scene = { ...site, chart };
    const discovery = cleanup.add(await startDiscovery(scene));
    const jobs = prometheus.scrape_configs.map(
      ({ kubernetes_sd_configs: [wanted] = [], ...job }) =>
        wanted
          ? { ...job, http_sd_configs: discovery.of(wanted.role, wanted.namespaces?.names) }
          : job,
    );
    for (const webhook of routing.receivers.flatMap((each) => each.webhook_configs ?? [])) {
      webhook.url = receivers.inPlaceOfService(webhook.url);
    }
    const secret = `/api/v1/namespaces/${NAMESPACE}/secrets/node-remediator-token`;
    return {
      chart,
      token: atob((await controlPlane.kube.get(secret)).data.token),
      routing,
      rules: { groups: ruleFiles.flatMap(({ groups }) => groups) },
      prometheus: {
        scrapeConfigs: fitJobs(jobs, discovery, scene),
        externalLabels: prometheus.global.external_labels,
        alertRelabelings: prometheus.alerting.alert_relabel_configs,
      },
      admitReceiver: () => controlPlane.kubeconfigFor(NAMESPACE, 'node-remediator'),
    };
  }

  /** Resolves once the operator has taken every object, and its routing passes `isCurrent`. */
  async function release(
    verb: 'install' | 'upgrade',
    values: object,
    isCurrent: (routing: KubeObject) => unknown = () => true,
  ) {
    const file = folder.write('values.json', JSON.stringify(values));
    const flags = [`--values=${file}`, ...(verb === 'install' ? ['--create-namespace'] : [])];
    await helm(verb, 'node-remediator', CHART, ...flags);
    const manifest = parseAllDocuments(await helm('get', 'manifest', 'node-remediator'));
    const chart = manifest.map((document) => document.toJS()).filter(Boolean);
    const written = await waitFor(
      'the operator to write its files',
      async () => {
        const files = await readWritten(controlPlane);
        requireAll(chart, files);
        return isCurrent(files.routing) && files;
      },
      { interval: 500, explain: () => operator.log().slice(-3000) },
    );
    return fitToLab(chart, written);
  }

  return { release };
}
