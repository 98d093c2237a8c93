import * as v1 from '@kubernetes-models/prometheus-operator/monitoring.coreos.com/v1';
import * as v1alpha1 from '@kubernetes-models/prometheus-operator/monitoring.coreos.com/v1alpha1';
import { describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import {
  CHART,
  isOperatorObject,
  ofKind,
  receiverConfig,
  renderChart,
} from '../../scripts/generate/chart/render.js';
import { readSource } from '../../scripts/generate/repository.js';
import { configSchema } from '../../src/config/schema.js';
import { matches } from '../../src/support/selector.js';
import { EVERYTHING } from './everything.js';
import { find, run } from './support.js';

const defaults = renderChart();
const everything = renderChart({ values: EVERYTHING, namespace: 'repair' });
const podOf = (objects) => find(objects, 'Deployment').spec.template;
const envOf = (objects) =>
  Object.fromEntries(podOf(objects).spec.containers[0].env.map(({ name, value }) => [name, value]));

test("passes Helm's linter, and has the package's version", () => {
  expect(run('helm', ['lint', '--strict', CHART])).toContain('0 chart(s) failed');
  const { version } = JSON.parse(readSource('package.json'));
  expect(parse(readSource('deploy/chart/Chart.yaml'))).toMatchObject({
    version,
    appVersion: version,
  });
});

describe("the operator's objects", () => {
  const objects = everything.filter(isOperatorObject);

  test("fit the operator's schemas", () => {
    expect(new Set(objects.map(({ kind }) => kind))).toEqual(
      new Set([
        'PrometheusRule',
        'AlertmanagerConfig',
        'ServiceMonitor',
        'PodMonitor',
        'ScrapeConfig',
      ]),
    );
    for (const object of objects) {
      const Model = (object.apiVersion.endsWith('/v1') ? v1 : v1alpha1)[object.kind];
      expect(() => new Model(object).validate(), object.metadata.name).not.toThrow();
    }
  });

  test('all carry the labels that kube-prometheus-stack selects by', () => {
    for (const { metadata } of defaults.filter(isOperatorObject)) {
      expect(metadata.labels).toMatchObject({ release: 'kube-prometheus-stack' });
    }
    for (const { metadata } of objects) {
      expect(metadata.labels).toMatchObject({ release: 'metrics', team: 'platform' });
    }
  });

  test('can be left out, and then the values must say where Alertmanager is', () => {
    const values = { monitoring: { operator: false }, probers: { enabled: true } };
    expect(() => renderChart({ values })).toThrow(/config\.alertmanager\.url/);

    const config = { alertmanager: { url: '' } };
    const plain = renderChart({ values: { ...values, config } });
    expect(plain.filter(isOperatorObject)).toEqual([]);
    expect(parse(receiverConfig(plain)).alertmanager).toEqual(config.alertmanager);
  });
});

test('selectors reach the receiver and never a prober', () => {
  const prober = find(everything, 'DaemonSet', 'node-remediator-prober').spec.template;
  for (const selector of [
    find(everything, 'Service').spec.selector,
    find(everything, 'PodDisruptionBudget').spec.selector.matchLabels,
    find(everything, 'NetworkPolicy').spec.podSelector.matchLabels,
  ]) {
    expect(podOf(everything).metadata.labels).toMatchObject(selector);
    expect(prober.metadata.labels).not.toMatchObject(selector);
  }
  expect(find(everything, 'Service').metadata.labels).toMatchObject(
    find(everything, 'ServiceMonitor').spec.selector.matchLabels,
  );
});

describe('the configuration', () => {
  test('is one that the receiver accepts, pointing at Alertmanager', () => {
    expect(configSchema.parse(parse(receiverConfig(everything)))).toMatchObject({
      cluster: 'shop: "east"',
      limits: { maxConcurrent: 2, minInterval: 0 },
      alertmanager: { url: 'http://alertmanager-operated.observe.svc:9093' },
    });
  });

  test('keeps an empty alertmanager.url, and rolls the pods when it changes', () => {
    const without = renderChart({ values: { config: { alertmanager: { url: '' } } } });
    expect(parse(receiverConfig(without)).alertmanager).toEqual({ url: '' });
    expect(podOf(without).metadata.annotations).not.toEqual(podOf(defaults).metadata.annotations);
  });
});

describe('the labels for a node that takes monitoring with it', () => {
  const labelsWith = (values) =>
    configSchema.parse(parse(receiverConfig(renderChart({ values })))).notReadyLabels;
  const { maintenanceWindow } = EVERYTHING.routing;

  test("are NodeNotReady's, with what the values change", () => {
    const NodeNotReady = { remediation: 'reboot, replace', labels: { approval: 'required' } };
    const monitoring = { clusterLabels: { cluster: 'shop' } };
    expect(
      labelsWith({ rules: { NodeNotReady }, monitoring, routing: { maintenanceWindow } }),
    ).toEqual({
      alertname: 'NodeNotReady',
      namespace: 'node-remediator',
      severity: 'warning',
      problem: 'NotReady',
      remediation: 'reboot,replace',
      approval: 'required',
      cluster: 'shop',
    });
  });

  test.each([
    { rules: { NodeNotReady: { enabled: false } } },
    { rules: { NodeNotReady: { for: '11m' } } },
    { routing: { maintenanceWindow, urgentProblems: ['KubeletUnhealthy'] } },
    { config: { notReadyLabels: {} } },
  ])('are none with %j', (values) => {
    expect(labelsWith(values)).toEqual({});
  });
});

test.each([
  [{ config: { pools: { gpu: { drain: { timeout: 30 } } } } }, 'timeout'],
  [{ routing: { urgentProblems: ['.*'] } }, 'urgentProblems'],
  [{ config: { limits: { maxConcurent: 2 } } }, 'maxConcurent'],
  [{ config: { drain: { timeout: 30 } } }, 'timeout'],
  [{ config: { dryRun: 'maybe' } }, 'dryRun'],
  [{ dryRun: true }, 'dryRun'],
  [{ aws: { snsTopicArn: 'my-topic' } }, 'snsTopicArn'],
  [{ routing: { maintenanceWindow: [{ weekday: ['monday'] }] } }, 'weekday'],
])('refuses %j', (values, culprit) => {
  expect(() => renderChart({ values })).toThrow(culprit);
});

describe('the receiver', () => {
  test('runs twice, unprivileged, with nothing that Fargate refuses', () => {
    const { spec } = podOf(defaults);
    expect(find(defaults, 'Deployment').spec.replicas).toBe(2);
    expect(spec.containers[0].securityContext).toMatchObject({
      runAsNonRoot: true,
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
    });
    expect(JSON.stringify(spec)).not.toMatch(/host(Path|Port|Network)|requiredDuringScheduling/);
  });

  test.each([
    ['npd-node-replace-enabled=true', { 'npd-node-replace-enabled': 'true' }, {}],
    ['example.com/repair', { 'example.com/repair': 'x' }, {}],
    ['!fragile', {}, { fragile: 'yes' }],
    ['zone in (a,b), tier != db', { zone: 'a' }, { zone: 'a', tier: 'db' }],
  ])('prefers nodes that are not opted in by %s', (optIn, optedIn, spared) => {
    const { affinity } = podOf(renderChart({ values: { config: { nodes: { optIn } } } })).spec;
    const prefers = (labels) =>
      affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution.some(({ preference }) =>
        matches(preference.matchExpressions, labels),
      );
    expect([prefers(optedIn), prefers(spared)]).toEqual([false, true]);
  });

  test("takes its region from the topic, and never falls back to the node's role", () => {
    expect(envOf(everything)).toMatchObject({
      AWS_REGION: 'cn-northwest-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    });
  });

  test('can use an existing service account and token', () => {
    const objects = renderChart({
      values: {
        serviceAccount: { create: false, name: 'ours' },
        token: { existingSecret: 'sealed' },
      },
    });
    expect([...ofKind(objects, 'ServiceAccount'), ...ofKind(objects, 'Secret')]).toEqual([]);
    expect(podOf(objects).spec.serviceAccountName).toBe('ours');
    const subjects = objects.flatMap((object) => object.subjects ?? []);
    expect(subjects.map(({ name }) => name)).toEqual(['ours', 'ours', 'ours']);
    expect(JSON.stringify(objects)).not.toContain('node-remediator-token');
  });
});

test("every image's registry can be changed", () => {
  const images = [...JSON.stringify(everything).matchAll(/"image":"([^"/]*)/g)];
  expect(images.map(([, registry]) => registry)).toEqual(['mirror.example', 'mirror.example']);
});

test('the probers listen where the receiver tells Prometheus to ask', () => {
  const [prober] = find(everything, 'DaemonSet', 'node-remediator-prober').spec.template.spec
    .containers;
  expect(prober.args).toContain('--web.listen-address=:9200');
  const { modules } = parse(
    find(everything, 'ConfigMap', 'node-remediator-prober').data['blackbox.yaml'],
  );
  const scrape = find(everything, 'ScrapeConfig', 'node-remediator-peers').spec;
  expect(Object.keys(modules)).toEqual(scrape.params.module);
  expect(scrape.httpSDConfigs[0].url).toBe('http://node-remediator.repair.svc:8080/probes');
});

test('each render makes a new token, and the plain manifests hold none', () => {
  const [first, second] = [defaults, everything].map(
    (objects) => ofKind(objects, 'Secret')[0].data.token,
  );
  expect(atob(first)).toMatch(/^\w{48}$/);
  expect(first).not.toBe(second);
  const kinds = parseAllDocuments(readSource('deploy/manifests/receiver.yaml')).map((each) =>
    each.get('kind'),
  );
  expect(kinds).toEqual(expect.arrayContaining(['CustomResourceDefinition', 'Deployment']));
  expect(kinds).not.toContain('Secret');
});
