import { basename } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { ofKind, receiverConfig, renderChart } from '../../scripts/generate/chart/render.js';
import { rulesOf } from '../../scripts/generate/chart/rule-sets.js';
import { toRuleFile } from '../../scripts/generate/chart/without-operator.js';
import { dashboardQueries } from '../../scripts/generate/dashboards/queries.js';
import { selectorsIn } from '../../src/commands/rules/promql/expression.js';
import { parsePromql } from '../../src/commands/rules/promql/parse.js';
import { parseConfig } from '../../src/config/load.js';
import { parseDuration } from '../../src/support/duration.js';
import { checkPaths } from '../commands/rules/support.js';
import { documents, filesIn, read } from '../rules/shipped/files.js';
import { EVERYTHING } from './everything.js';
import { find, run, scratchFolder } from './support.js';

const { optionalRules, tolerances } = EVERYTHING;
const render = (monitoring, values = {}) =>
  renderChart({ values: { optionalRules, monitoring, ...values } });
const configOf = (chart) => parseConfig(receiverConfig(chart), 'config.yaml');

describe('monitoring.clusterLabels', () => {
  const clusterLabels = { cluster: 'shop', region: 'eu.1' };
  const chart = render({ clusterLabels }, { tolerances });
  const plain = render({ detector: { enabled: false } }, { tolerances });
  const queriesOf = (chart) =>
    [...rulesOf(toRuleFile(chart)), ...dashboardQueries({ node: 'a', chart })].map(
      ({ expr }) => expr,
    );

  test('is on every selector of every rule and dashboard, and changes nothing else', () => {
    const scoped = queriesOf(chart);
    for (const query of scoped) {
      for (const { matchers } of selectorsIn(parsePromql(query))) {
        const given = matchers.map(({ label, operator, value }) => label + operator + value);
        expect(given.slice(0, 2), query).toEqual(['cluster=shop', 'region=eu.1']);
      }
    }
    const SCOPE =
      /\{cluster="shop", region="eu\.1"\}|cluster="shop", region="eu\.1", |cluster, region, /g;
    expect(scoped.map((query) => query.replace(SCOPE, ''))).toEqual(queriesOf(plain));
    expect(scoped.length).toBeGreaterThan(100);
  });

  test('sets alerts.match and the routes', () => {
    expect(configOf(chart).alerts.match.text).toBe('cluster=shop,region=eu.1');
    for (const { spec } of ofKind(chart, 'AlertmanagerConfig')) {
      expect(spec.route.matchers).toContainEqual({ name: 'region', matchType: '=', value: 'eu.1' });
    }
  });

  test('gives the same rules as a file, in which `rules check` finds nothing', () => {
    const text = find(chart, 'ConfigMap', 'node-remediator-rules').data['rules.yaml'];
    const byName = ({ groups }) => groups.toSorted((a, b) => a.name.localeCompare(b.name));
    expect(byName(parse(text))).toEqual(byName(toRuleFile(chart)));
    expect(checkPaths([scratchFolder().write('rules.yaml', text)]).findings).toEqual([]);
  });

  test("shares no group, rule object or dashboard with another cluster's, and links to its own", () => {
    const dashboardsOf = (chart) =>
      chart
        .filter(({ metadata }) => metadata.name.endsWith('-dashboard'))
        .map(({ data }) => JSON.parse(Object.values(data)[0]));
    const namesOf = (chart) => [
      ...toRuleFile(chart).groups.map(({ name }) => name),
      ...ofKind(chart, 'PrometheusRule').map(({ metadata }) => metadata.name),
      ...dashboardsOf(chart).flatMap(({ uid, title, links }) => [uid, title, links[0].tags.join()]),
    ];
    const theirs = namesOf(render({ clusterLabels: { ...clusterLabels, cluster: 'cart' } }));
    expect(namesOf(chart).filter((name) => theirs.includes(name))).toEqual([]);

    const dashboards = dashboardsOf(chart);
    const linked = new Set(JSON.stringify(dashboards).match(/(?<=\/d\/)[\w-]+/g));
    expect([...linked]).toEqual([dashboards.find(({ title }) => title.includes('/ Node')).uid]);
    for (const { uid, tags, links } of dashboards) {
      expect(uid.length).toBeLessThanOrEqual(40);
      expect(links[0].tags).toEqual(tags);
    }
  });

  test('passes every rule test beside another cluster whose nodes have the same names', () => {
    const folder = scratchFolder();
    const { groups } = toRuleFile(render({ clusterLabels: { cluster: 'shop' } }));
    const within = (cluster, series) =>
      `${series}${series.includes('{') ? '' : '{}'}`.replace('{', `{cluster="${cluster}",`);
    const paths = filesIn('rules/tests').map((path, index) => {
      const { rule_files, tests, group_eval_order, ...rest } = parse(read(path));
      const scoped = (name) => groups.find((group) => group.name.startsWith(`${name}-`));
      const loaded = documents
        .filter(({ path }) => rule_files.includes('*.yaml') || rule_files.includes(basename(path)))
        .flatMap(({ document }) => document.spec.groups.map(({ name }) => scoped(name)));
      const cases = tests.map((each, at) => ({
        ...each,
        input_series: [
          ...each.input_series.map((one) => ({ ...one, series: within('shop', one.series) })),
          // The next case's story, told of the other cluster.
          ...tests[(at + 1) % tests.length].input_series.map((one) => ({
            ...one,
            series: within('cart', one.series),
          })),
        ],
        promql_expr_test: each.promql_expr_test.map((check) => ({
          ...check,
          exp_samples: check.exp_samples.map((sample) => ({
            ...sample,
            labels: sample.labels.startsWith('ALERTS')
              ? within('shop', sample.labels)
              : sample.labels,
          })),
        })),
      }));
      const rules = folder.writeYaml(`rules-${index}.yaml`, { groups: loaded });
      return folder.writeYaml(`test-${index}.yaml`, {
        ...rest,
        rule_files: [rules],
        group_eval_order: group_eval_order?.map((name) => scoped(name).name),
        tests: cases,
      });
    });
    expect(run('promtool', ['test', 'rules', ...paths]).match(/SUCCESS/g)).toHaveLength(
      paths.length,
    );
  });
});

test("config.alerts.match alone leaves the rules as they are, since a cluster's own Prometheus has no such label", () => {
  const chart = render({}, { config: { alerts: { match: 'cluster=shop' } } });
  expect(toRuleFile(chart)).toEqual(toRuleFile(render({})));
});

test('monitoring.minRuleInterval slows only faster groups, whose alerts settle for longer', () => {
  const [before, after] = [{}, { minRuleInterval: '30s' }].map((each) => toRuleFile(render(each)));
  expect(after.groups.map(({ interval }) => parseDuration(interval))).toEqual(
    before.groups.map(({ interval }) => Math.max(30_000, parseDuration(interval))),
  );
  const settle = (name) => rulesOf(after).find(({ alert }) => alert === name).annotations.settle;
  expect(['NodeOOMKilling', 'NodeNotReady', 'NodeKernelNotReady'].map(settle)).toEqual([
    '110s',
    '310s',
    '6m30s',
  ]);
});

test('with pull there is no route to the webhook', () => {
  const chart = render({}, { config: { alertmanager: { pull: true } } });
  expect(ofKind(chart, 'AlertmanagerConfig')).toEqual([]);
  expect(configOf(chart).alertmanager.pull).toBe(true);
});

describe('a secret', () => {
  const podOf = (chart) => find(chart, 'Deployment').spec.template.spec;

  test('in the URL moves to a Secret', () => {
    const chart = render(
      {},
      { config: { alertmanager: { url: 'https://me:s%40same@am.example/x' } } },
    );
    expect(JSON.stringify(chart)).not.toContain('s%40same');
    expect(configOf(chart).alertmanager.url).toBe('https://am.example/x');
    const { env } = podOf(chart).containers[0];
    const { name, key } = env.find(({ name }) => name === 'ALERTMANAGER_LOGIN').valueFrom
      .secretKeyRef;
    expect(atob(find(chart, 'Secret', name).data[key])).toBe('me:s%40same');
  });

  test('of monitoring.tokenSecret is mounted where the configuration looks', () => {
    const chart = render({ tokenSecret: 'mimir' });
    const { volumes, containers } = podOf(chart);
    const volume = volumes.find(({ secret }) => secret?.secretName === 'mimir');
    const { mountPath } = containers[0].volumeMounts.find(({ name }) => name === volume.name);
    expect(configOf(chart).alertmanager.tokenFile).toBe(`${mountPath}/token`);
  });
});

test.each([
  ['a quote in a label', { clusterLabels: { cluster: 'a"b' } }, {}, /clusterLabels/],
  ['a label that alerts need', { clusterLabels: { node: 'a' } }, {}, /cannot have node/],
  [
    'two ways to match',
    { clusterLabels: { cluster: 'a' } },
    { config: { alerts: { match: 'cluster=b' } } },
    /leave that out/,
  ],
  ['a floor that would starve the heartbeat', { minRuleInterval: '5m' }, {}, /at most 1m/],
  [
    'a secret in a header',
    {},
    { config: { alertmanager: { headers: { 'X-Api-Key': 'sesame' } } } },
    /secret into a ConfigMap/,
  ],
  [
    'a window that pull would ignore',
    {},
    { routing: EVERYTHING.routing, config: { alertmanager: { pull: true } } },
    /at any time/,
  ],
])('the chart refuses %s', (_, monitoring, values, message) => {
  expect(() => render(monitoring, values)).toThrow(message);
});
