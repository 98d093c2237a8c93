import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { CHART } from '../../scripts/generate/chart/render.js';
import { REPORTS, startControlPlane } from '../lab/control-plane.js';
import { waitFor } from '../lab/wait.js';
import { EVERYTHING } from './everything.js';
import { run, scratchFolder } from './support.js';

const GROUP = 'monitoring.coreos.com';
const OPERATOR_KINDS = [
  ['Prometheus', 'prometheuses', 'v1'],
  ['Alertmanager', 'alertmanagers', 'v1'],
  ['PrometheusRule', 'prometheusrules', 'v1'],
  ['ServiceMonitor', 'servicemonitors', 'v1'],
  ['PodMonitor', 'podmonitors', 'v1'],
  ['ScrapeConfig', 'scrapeconfigs', 'v1alpha1'],
  ['AlertmanagerConfig', 'alertmanagerconfigs', 'v1alpha1'],
];

/** Takes any content: chart.test.ts checks these objects against the operator's schemas. */
function standInCrd([kind, plural, name]) {
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

/** A kube-prometheus-stack whose release and namespace are not the chart's guesses. */
async function installStack({ apply, kubectl }) {
  await apply(OPERATOR_KINDS.map(standInCrd));
  await kubectl(['create', 'namespace', 'watchtower']);
  const object = (kind, spec) => ({
    apiVersion: `${GROUP}/v1`,
    kind,
    metadata: { name: 'main', namespace: 'watchtower' },
    spec,
  });
  await waitFor("the operator's kinds", () =>
    apply([
      object('Prometheus', { ruleSelector: { matchLabels: { release: 'kps' } } }),
      object('Alertmanager', {
        routePrefix: '/alerts/',
        alertmanagerConfigSelector: { matchLabels: { routes: 'main' } },
      }),
    ]),
  );
}

test('installs with default values, upgrades with the same token, and uninstalls', async () => {
  const cluster = await startControlPlane();
  onTestFinished(() => cluster.stop());
  await installStack(cluster);
  const folder = scratchFolder();
  const helm = (...args) =>
    run('helm', ['--namespace=repair', ...args], {
      HOME: folder.path,
      KUBECONFIG: cluster.kubeconfig,
    });
  const get = (api, plural, name) => cluster.kube.get(`${api}/namespaces/repair/${plural}/${name}`);
  const token = async () => (await get('/api/v1', 'secrets', 'node-remediator-token')).data.token;
  const config = async () =>
    parse((await get('/api/v1', 'configmaps', 'node-remediator')).data['config.yaml']);
  const kinds = [
    'deployments,daemonsets,services,serviceaccounts,configmaps,secrets,pdb,networkpolicies',
    'roles,rolebindings,clusterroles,clusterrolebindings,priorityclasses',
    'validatingadmissionpolicies,validatingadmissionpolicybindings',
    ...OPERATOR_KINDS.map(([, plural]) => plural),
  ].join();
  const ours = () =>
    cluster.kubectl(['get', kinds, '-A', '-o=name', '-l=app.kubernetes.io/name=node-remediator']);

  expect(helm('install', 'node-remediator', CHART, '--create-namespace')).toContain(
    'This is no dry run',
  );
  const firstToken = await token();
  expect((await config()).alertmanager.url).toBe(
    'http://alertmanager-operated.watchtower.svc:9093/alerts',
  );
  const rules = await get(`/apis/${GROUP}/v1`, 'prometheusrules', 'node-remediator-faults');
  expect(rules.metadata.labels.release).toBe('kps');
  const routing = await get(`/apis/${GROUP}/v1alpha1`, 'alertmanagerconfigs', 'node-remediator');
  expect(routing.metadata.labels.routes).toBe('main');

  expect(() => helm('install', 'second', CHART, '--namespace=default')).toThrow(
    /exists and cannot be imported/,
  );

  helm(
    'upgrade',
    'node-remediator',
    CHART,
    '--values',
    folder.writeYaml('values.yaml', EVERYTHING),
  );
  expect((await config()).limits.maxConcurrent).toBe(2);
  expect(await ours()).toContain('daemonset.apps/node-remediator-prober');
  expect(await token()).toBe(firstToken);

  expect(helm('upgrade', 'node-remediator', CHART, '--set=config.dryRun=true')).toContain(
    'This is a dry run',
  );

  helm('uninstall', 'node-remediator');
  expect(await ours()).toBe('');
  // The reports are the history, and outlive the release.
  expect((await cluster.kube.get(REPORTS)).items).toEqual([]);
});
