import { afterAll, beforeAll, expect, test } from 'vitest';
import { renderChart } from '../../../scripts/generate/chart/render.js';
import { rulesOf } from '../../../scripts/generate/chart/rule-sets.js';
import { toRuleFile } from '../../../scripts/generate/chart/without-operator.js';
import { checkDetector, checkNodeStates } from '../../../src/commands/doctor/links/detector.js';
import { checkGpus } from '../../../src/commands/doctor/links/gpus.js';
import { checkSeries } from '../../../src/commands/doctor/links/series.js';
import { Prometheus } from '../../../src/commands/doctor/prometheus.js';
import { MINUTE } from '../../../src/support/duration.js';
import { fetchJson } from '../../lab/network.js';
import { prometheusWith } from '../rules/backtest/history.js';

const START = Date.parse('2025-03-01T00:00:00Z');
/** Each case has its own minute of one Prometheus, further apart than a query looks back. */
const APART = 10;
const NODES = ['a', 'b'].map((name) => ({ name, ready: 'True', osImage: 'Linux' }));

const stock = (node, job = 'node-problem-detector') => [
  `problem_counter{job="${job}",node="${node}",reason="OOMKilling"}`,
];
const ours = (node, job = 'node-problem-detector') => [
  ...stock(node, job),
  `problem_counter{job="${job}",node="${node}",reason="PodsOOMKilling"}`,
];
const ready = (job) => [`kube_node_status_condition{job="${job}",node="a",condition="Ready"}`];
const gpu = (labels) => [
  'kube_node_status_capacity{job="kube-state-metrics",node="a",resource="nvidia_com_gpu"}',
  `DCGM_FI_DEV_GPU_TEMP{${labels}}`,
];
const HEALTHY_GPU = gpu('job="dcgm-exporter",hostname="a"');
const PODS = ['up', 'kube_pod_start_time'].map((name) => `${name}{job="kube-state-metrics"}`);

const CASES = [
  [checkDetector, 'ok', /on 2 nodes/, [...ours('a'), ...ours('b')]],
  [checkDetector, 'broken', /on b has the stock patterns/, [...ours('a'), ...stock('b')]],
  [checkDetector, 'broken', /job npd, .*job="node-problem-detector"/, ours('a', 'npd')],
  [checkDetector, 'warning', /no detector .* on b/, [...ours('a'), ...stock('b', 'tenant')]],
  [checkNodeStates, 'ok', /on 1 node/, ready('kube-state-metrics')],
  [checkNodeStates, 'broken', /job ksm, .*job="kube-state-metrics"/, ready('ksm')],
  [checkGpus, 'ok', /on 1 node/, HEALTHY_GPU],
  [checkGpus, 'ok', /on 1 node/, gpu('job="nvidia-dcgm-exporter",Hostname="a"')],
  [checkGpus, 'broken', /job gpus, /, gpu('job="gpus",hostname="a"')],
  [checkSeries, 'ok', /2 repair rules exist/, HEALTHY_GPU, /gpu_|GPU/],
  [checkDetector, 'broken', /no problem_counter/, []],
  [checkDetector, 'ok', /no loaded rule needs/, [], /gpu_|GPU|FDPressure|NotReady/],
  [checkSeries, 'ok', /1 repair rule exist/, [...PODS, 'up{job="kubelet"}'], /pods_|NoPods/],
  [checkSeries, 'warning', /no series up\{job="kubelet"\}/, PODS, /pods_|NoPods/],
];

let server, rules;
beforeAll(async () => {
  const chart = renderChart({
    values: { optionalRules: ['nvidia'], rules: { NodeStartsNoPods: { remediation: 'reboot' } } },
  });
  rules = rulesOf(toRuleFile(chart)).map(({ alert, record, expr, labels }) => ({
    name: alert ?? record,
    query: expr,
    labels,
  }));
  const history = Object.fromEntries(
    CASES.flatMap(([, , , series]) => series).map((each) => [
      each,
      (minute) => (CASES[minute / APART]?.[3].includes(each) ? 1 : undefined),
    ]),
  );
  server = await prometheusWith(history, START, CASES.length * APART);
});
afterAll(() => server?.stop());

test.each(CASES.map((each, index) => [each[0].name, each[1], each[2], index]))(
  'with the shipped rules, %s says %s: %s',
  async (_, verdict, words, index) => {
    const [check, , , , only = /./] = CASES[index];
    const time = (START + index * APART * MINUTE) / 1000;
    const loaded = { data: { groups: [{ rules: rules.filter(({ name }) => only.test(name)) }] } };
    const get = async (path, schema) =>
      schema.parse(
        path === '/api/v1/rules' ? loaded : await fetchJson(`${server.url}${path}&time=${time}`),
      );
    const inspection = {
      prometheus: () => Prometheus.open({ name: 'Prometheus', get }, []),
      nodes: async () => NODES,
      nodesInScope: async () => NODES,
    };

    expect(await check(inspection)).toMatchObject({
      verdict,
      detail: expect.stringMatching(words),
    });
  },
);
