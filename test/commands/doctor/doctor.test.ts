import { describe, expect, onTestFinished, test } from 'vitest';
import { runDoctor } from '../../../src/commands/doctor/command.js';
import { freePort, serve } from '../../lab/network.js';
import { captureConsole, cluster, REPORTS, wireNode } from '../support.js';

const PROMETHEUS = '/api/v1/namespaces/monitoring/pods/prometheus-0:9090/proxy/prom';
const ALERTMANAGER = '/api/v1/namespaces/monitoring/pods/alertmanager-0:9093/proxy';
const RECEIVERS = '/api/v1/namespaces/node-remediator/pods';
const CONFIG = '/api/v1/namespaces/node-remediator/configmaps/node-remediator';
const SERVICE = '/api/v1/namespaces/monitoring/services/alertmanager-operated';
const REVIEWS = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
const NOW = 1_800_000_000;

const pod = (namespace, name, container, status = {}) => ({
  metadata: { namespace, name },
  spec: { nodeName: 'system-1', serviceAccountName: 'platform', containers: [container] },
  status: {
    phase: 'Running',
    podIP: '127.0.0.1',
    conditions: [{ type: 'Ready', status: 'True' }],
    ...status,
  },
});
const receiver = (env, status) =>
  pod(
    'node-remediator',
    'receiver-1',
    { name: 'receiver', env: Object.entries(env).map(([name, value]) => ({ name, value })) },
    status,
  );
const ENV = {
  AWS_EC2_METADATA_DISABLED: 'true',
  SNS_TOPIC_ARN: 'arn:aws-cn:sns:cn-north-1:111122223333:repairs',
};

/** One sample a minute, ending now. */
const counter = (name, labels, ...values) => ({
  metric: { __name__: `node_remediator_${name}_total`, ...labels },
  values: values.map((value, index) => [NOW - 60 * (values.length - 1 - index), String(value)]),
});
const beats = (...values) => [
  counter('alerts', { result: 'heartbeat' }, ...values),
  counter('webhook_requests', { code: '200' }, ...values),
];
const refusals = (...values) => counter('webhook_requests', { code: '401' }, ...values);
const RULES = [
  { name: 'NodeNotReady', labels: { remediation: 'replace' }, query: 'problem_gauge' },
  { name: 'NodeRemediatorHeartbeat', state: 'firing' },
];
const routing = (route) => ({
  config: {
    original: JSON.stringify({
      route: {
        receiver: 'default',
        routes: [{ receiver: 'ops/node-remediator/x', repeat_interval: '5m', ...route }],
      },
      receivers: [{ name: 'ops/node-remediator/x', webhook_configs: [{}] }],
    }),
  },
});

/** kube-prometheus-stack as seen through the API server's proxy, which a lab on loopback lacks. */
async function diagnose({ counters = beats(0, 1, 2), rules = RULES, options = {}, ...paths } = {}) {
  const { stdout } = captureConsole();
  const result = (query) => {
    if (query === 'time()') return [NOW, String(NOW)];
    return query.includes('__name__')
      ? counters
      : [{ metric: { node: 'exporter', exported_node: 'web-1' } }];
  };
  const servers = {
    prometheus: { name: 'prometheus', args: ['--web.external-url=https://example.com/prom/'] },
    alertmanager: { name: 'alertmanager' },
  };
  const mock = await cluster({
    '/version': {},
    '/api/v1/nodes': [wireNode('web-1', '1', { 'npd-node-replace-enabled': 'true' })],
    '/api/v1/pods': ({ query }) => {
      const name = query.labelSelector.split('=')[1];
      return servers[name] ? [pod('monitoring', `${name}-0`, servers[name])] : [];
    },
    [RECEIVERS]: [receiver({ ...ENV, AWS_ROLE_ARN: 'role' })],
    [CONFIG]: {
      data: {
        'config.yaml': 'alertmanager: { url: "http://alertmanager-operated.monitoring.svc:9093" }',
      },
    },
    [SERVICE]: {},
    '/apis/scheduling.k8s.io/v1/priorityclasses/node-remediator-placeholder': {
      preemptionPolicy: 'Never',
    },
    [REVIEWS]: ({ body }) => ({
      status: { allowed: body.spec.user.endsWith(':node-remediator:platform') },
    }),
    [`${PROMETHEUS}/api/v1/rules`]: { data: { groups: [{ rules }] } },
    [`${PROMETHEUS}/api/v1/query`]: ({ query }) => ({ data: { result: result(query.query) } }),
    [`${PROMETHEUS}/api/v1/alertmanagers`]: { data: { activeAlertmanagers: [{}] } },
    [`${ALERTMANAGER}/api/v2/status`]: routing({}),
    [`${ALERTMANAGER}/api/v2/alerts`]: [
      { labels: { cluster: 'shop' }, status: { state: 'active' } },
    ],
    ...paths,
  });
  const code = await runDoctor({
    kubeconfig: mock.kubeconfig,
    aws: false,
    output: 'json',
    ...options,
  });
  if (options.output === null) return { code, text: stdout() };
  const { links, firstBroken } = JSON.parse(stdout());
  const having = (verdict) =>
    links.filter((each) => each.verdict === verdict).map(({ link }) => link);
  return {
    ...mock,
    ...Object.fromEntries(links.map((each) => [each.link, each])),
    code,
    firstBroken,
    having,
  };
}

describe('with no flag', () => {
  test('it finds the servers, passes only what it sees, and writes nothing but reviews', async () => {
    const { code, having, writes } = await diagnose();
    expect([code, having('broken'), having('warning')]).toEqual([0, [], []]);
    expect(having('not checked')).toEqual(['silences', 'iam', 'topic']);
    expect(new Set(writes().map(({ path }) => path))).toEqual(new Set([REVIEWS]));
  });

  test('a proxy that is closed leaves links unchecked, and --strict fails for it', async () => {
    const result = await diagnose({
      [`${PROMETHEUS}/api/v1/rules`]: 403,
      options: { strict: true },
    });
    expect([result.code, result.firstBroken]).toEqual([1, undefined]);
    expect(result.having('not checked')).toEqual(
      expect.arrayContaining(['detector', 'rules', 'route', 'delivery']),
    );
    expect(result.rules.fix).toMatch(
      /port-forward prometheus-0 9090.*--prometheus http:\/\/localhost:9090\/prom/,
    );
  });

  test('the text ends with the first broken link and its fix', async () => {
    const { code, text } = await diagnose({ rules: [], [SERVICE]: 404, options: { output: null } });
    expect(code).toBe(1);
    expect(text).toMatch(/^BROKEN +silences .*\n +Fix: /m);
    expect(text).toMatch(/\nThe first broken link is rules. Give the PrometheusRules.*$/);
  });
});

const route = (change) => ({ [`${ALERTMANAGER}/api/v2/status`]: routing(change) });
const crashing = {
  conditions: [],
  containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }],
};
const denial = (result, ...values) =>
  counter('aws_requests', { operation: 'DetachInstances', result }, ...values);
const notices = (result, ...values) => counter('notices', { result }, ...values);

const withUnknownCheck = (ready) => {
  const conditions = [
    { type: 'Ready', status: ready },
    { type: 'NTPProblem', status: 'Unknown', message: 'cannot ask systemd' },
  ];
  return { '/api/v1/nodes': [{ ...wireNode('web-1', '1'), status: { conditions } }] };
};
const COUNTING = { name: 'A', labels: { remediation: 'reboot' }, query: 'node_remediator:faults' };
const recording = (health) => ({ name: 'node_remediator:faults', health, lastError: 'too many' });

/** Both nodes have a GPU, and dcgm-exporter's series have these labels. */
const withGpus = (...exported) => ({
  rules: [...RULES, { name: 'node_remediator:gpu_xid', query: 'DCGM_FI_DEV_XID_ERRORS' }],
  '/api/v1/nodes': [wireNode('web-1', '1'), wireNode('web-2', '2')],
  [`${PROMETHEUS}/api/v1/query`]: ({ query }) => {
    const series = query.query.includes('DCGM') ? exported : [{ node: 'web-1' }, { node: 'web-2' }];
    return { data: { result: series.map((metric) => ({ metric })) } };
  },
});

const configured = (config) => ({ [CONFIG]: { data: { 'config.yaml': JSON.stringify(config) } } });
const SHOP = configured({ alerts: { match: 'cluster=shop' } });
const pulling = (receiver = '') =>
  configured({ alertmanager: { url: 'http://am', pull: true, receiver } });
const heartbeatsOf = (...clusters) => ({
  [`${ALERTMANAGER}/api/v2/alerts`]: clusters.map((cluster) => ({
    labels: { cluster },
    status: { state: 'active' },
  })),
});

/** One repair rule, on a server that has two clusters. `heat` has the labels of that metric's series. */
const withRule = (query, heat = [{ node: 'web-1' }], labels = {}, ...rules) => ({
  rules: [{ name: 'Hot', query, labels: { remediation: 'reboot', ...labels } }, ...rules],
  [`${PROMETHEUS}/api/v1/query`]: ({ query: { query } }) => {
    const answers = [
      [/^count by \(cluster\)/, [{ cluster: 'shop' }, { cluster: 'cart' }]],
      [/heat/, heat],
      [/absent_metric|reason="Typo"/, []],
      [/problem_counter\{cluster="shop"/, []],
      [/./, [{ node: 'web-1' }]],
    ];
    const [, series] = answers.find(([pattern]) => pattern.test(query));
    return { data: { result: series.map((metric) => ({ metric })) } };
  },
});
const OURS = { cluster: 'shop' };

test.each([
  ['series', 'ok', /1 repair rule exist/, withRule('heat > 80 or absent_metric')],
  ['series', 'ok', /exist/, withRule('heat unless absent_metric')],
  [
    'series',
    'warning',
    /Hot cannot fire now: there is no series absent_metric/,
    withRule('heat and absent_metric'),
  ],
  [
    'series',
    'warning',
    /problem_counter\{reason="Typo"\}/,
    withRule('node_remediator:faults{reason="Typo"} > 1'),
  ],
  [
    'series',
    'warning',
    /absent_metric/,
    withRule('my:sum > 1', [], {}, { name: 'my:sum', query: 'absent_metric or my:sum' }),
  ],
  ['series', 'broken', /no series of Hot has a node label/, withRule('heat > 80', [{}])],
  ['series', 'broken', /names a Node/, withRule('heat > 80', [{ node: '10.0.0.1:9100' }])],
  ['series', 'ok', /exist/, withRule('label_replace(heat, "node", "$1", "host", "(.+)")', [{}])],
  ['series', 'broken', /Hot drops the label node/, withRule('max(heat) > 80')],
  ['series', 'not checked', /no repair rule whose query/, withRule('heat default 0')],
  ['series', 'broken', /drops the label cluster/, { ...SHOP, ...withRule('max by (node) (heat)') }],
  ['series', 'ok', /exist/, { ...SHOP, ...withRule('max by (cluster, node) (heat)') }],
  [
    'series',
    'broken',
    /reads every cluster's heat/,
    { ...SHOP, ...withRule('heat', undefined, OURS) },
  ],
  ['series', 'ok', /exist/, { ...SHOP, ...withRule('heat{cluster="shop"}', undefined, OURS) }],
  [
    'rules',
    'broken',
    /loaded no rule/,
    { ...SHOP, ...withRule('heat', undefined, { cluster: 'cart' }) },
  ],
  ['detector', 'broken', /no problem_counter/, { ...SHOP, ...withRule('problem_counter') }],
  ['detector', 'ok', /scraped on 1 node/, SHOP],
  ['alerting', 'broken', /clusters cart, shop, so no repair starts/, heartbeatsOf('shop', 'cart')],
  ['alerting', 'ok', /reaches/, { ...SHOP, ...heartbeatsOf('shop', 'cart') }],
  ['alerting', 'broken', /matches alerts.match/, { ...SHOP, ...heartbeatsOf('cart') }],
  ['alerting', 'ok', /reaches/, { [`${PROMETHEUS}/api/v1/alertmanagers`]: 404 }],
  [
    'route',
    'not checked',
    /does not show its routes/,
    { [`${ALERTMANAGER}/api/v2/status`]: { config: {} } },
  ],
  ['route', 'ok', /are pulled/, { ...pulling(), ...route({ matchers: ['a="b"'] }) }],
  ['route', 'broken', /no route takes NodeNotReady to repairs/, pulling('repairs')],
  [
    'route',
    'broken',
    /pulled at any time/,
    { ...pulling('ops/node-remediator/x'), ...route({ active_time_intervals: ['night'] }) },
  ],
  ['checks', 'warning', /NTPProblem on web-1 says "cannot ask systemd"/, withUnknownCheck('True')],
  ['checks', 'ok', /no Ready node/, withUnknownCheck('Unknown')],
  ['gpus', 'ok', /on 2 nodes/, withGpus({ Hostname: 'web-1' }, { Hostname: 'x', node: 'web-2' })],
  ['gpus', 'warning', /no DCGM_FI_DEV_GPU_TEMP for web-2/, withGpus({ Hostname: 'web-1' })],
  ['gpus', 'broken', /no DCGM_FI_DEV_GPU_TEMP for web-1/, withGpus()],
  ['gpus', 'broken', /hostname label/, withGpus({ Hostname: 'dcgm-exporter-x7' })],
  ['rules', 'broken', /no loaded rule records node_remediator:faults/, { rules: [COUNTING] }],
  ['rules', 'broken', /faults fails to evaluate/, { rules: [COUNTING, recording('err')] }],
  ['rules', 'ok', /2 rules/, { rules: [...RULES, COUNTING, recording('ok')] }],
  ['installation', 'broken', /no CustomResourceDefinition/, { [REPORTS]: 404 }],
  [
    'installation',
    'broken',
    /dryRun/,
    { [CONFIG]: { data: { 'config.yaml': 'dryRun: perhaps' } } },
  ],
  ['installation', 'not checked', /suppose defaults/, { [CONFIG]: 403 }],
  [
    'rules',
    'broken',
    /unknown step "rebot"/,
    { rules: [{ name: 'A', labels: { remediation: 'rebot' } }] },
  ],
  [
    'rules',
    'broken',
    /many-to-many/,
    { rules: [{ ...RULES[0], health: 'err', lastError: 'many-to-many' }] },
  ],
  [
    'alerting',
    'broken',
    /knows no Alertmanager/,
    { [`${PROMETHEUS}/api/v1/alertmanagers`]: { data: {} } },
  ],
  ['route', 'ok', /^1 rule and the heartbeat can reach/, route({ matchers: ['cluster="shop"'] })],
  [
    'route',
    'broken',
    /no route takes NodeNotReady/,
    route({ match_re: { alertname: '.*Heartbeat' } }),
  ],
  ['route', 'warning', /repeat_interval is 4h/, route({ repeat_interval: undefined })],
  ['rbac', 'not checked', /403/, { [REVIEWS]: 403 }],
  ['receiver', 'broken', /CrashLoopBackOff/, { [RECEIVERS]: [receiver(ENV, crashing)] }],
  ['delivery', 'broken', /no heartbeat has reached/, { counters: beats(...Array(20).fill(7)) }],
  ['delivery', 'ok', /^8 heartbeats/, { counters: beats(0, 7, 1) }],
  ['delivery', 'broken', /refused 9 calls/, { counters: [...beats(0, 1, 1), refusals(0, 0, 9)] }],
  ['delivery', 'warning', /but also 9 calls/, { counters: [...beats(0, 0, 1), refusals(0, 9, 9)] }],
  ['delivery', 'warning', /but also 1 call/, { counters: [...beats(0, 1, 1), refusals(0, 0, 1)] }],
  [
    'silences',
    'broken',
    /monitoring\/alertmanager-operated, which does not exist/,
    { [SERVICE]: 404 },
  ],
  ['iam', 'broken', /no AWS credentials were given/, { [RECEIVERS]: [receiver(ENV)] }],
  ['iam', 'broken', /denied the receiver DetachInstances/, { counters: [denial('denied', 0, 1)] }],
  [
    'iam',
    'broken',
    /denied the receiver DescribeNodegroup/,
    {
      counters: [
        counter('aws_requests', { operation: 'DescribeNodegroup', result: 'denied' }, 0, 1),
      ],
    },
  ],
  [
    'iam',
    'broken',
    /denied the receiver DescribeTargetGroups/,
    {
      counters: [
        counter('aws_requests', { operation: 'DescribeTargetGroups', result: 'denied' }, 0, 1),
      ],
    },
  ],
  ['iam', 'not checked', /no-aws/, { counters: [denial('denied', 1, 1), denial('ok', 0, 1)] }],
  ['topic', 'warning', /only logged/, { [RECEIVERS]: [receiver({})] }],
  ['topic', 'broken', /not the ARN/, { [RECEIVERS]: [receiver({ SNS_TOPIC_ARN: 'repairs' })] }],
  [
    'topic',
    'broken',
    /last 2 attempts/,
    { counters: [notices('sent', 1, 1), notices('failed', 0, 2)] },
  ],
  [
    'topic',
    'ok',
    /published 1 notice/,
    { counters: [notices('sent', 0, 1), notices('failed', 2, 2)] },
  ],
  ['switches', 'warning', /paused until/, { [`${CONFIG}-pause`]: { data: {} } }],
  [
    'switches',
    'warning',
    /dryRun is on/,
    { [CONFIG]: { data: { 'config.yaml': 'dryRun: true' } } },
  ],
  ['placement', 'not checked', /no pod of Prometheus or Alertmanager/, { '/api/v1/pods': [] }],
])('%s is %s: %s', async (link, verdict, words, change) => {
  expect((await diagnose(change))[link]).toMatchObject({
    verdict,
    detail: expect.stringMatching(words),
  });
});

test("without Prometheus' record, it reads the replicas' own counters", async () => {
  const page =
    'node_remediator_build_info{version="1"} 1\nnode_remediator_webhook_requests_total{code="401"} 12\n';
  const metrics = `${RECEIVERS}/receiver-1:8080/proxy/metrics`;
  const { delivery } = await diagnose({
    counters: [],
    [metrics]: ({ response }) => response.end(page),
  });
  expect(delivery.detail).toContain(
    'refused 12 calls with a wrong token since the receiver started',
  );
});

test('a server that is down breaks the first link that needs it, and hides the rest', async () => {
  const prometheus = `http://127.0.0.1:${await freePort()}`;
  const unready = [pod('monitoring', 'prometheus-0', { name: 'prometheus' }, crashing)];
  const named = await diagnose({ options: { prometheus } });
  expect([named.code, named.having('broken')]).toEqual([1, ['detector']]);
  expect(named.rules).toMatchObject({
    verdict: 'not checked',
    detail: expect.stringContaining('ECONNREFUSED'),
  });
  expect((await diagnose({ '/api/v1/pods': unready })).detector).toMatchObject({
    verdict: 'broken',
    detail: 'no pod of Prometheus is ready: prometheus-0 (CrashLoopBackOff)',
  });
});

test("outside the receiver's pod, it sends nothing to the address in the configuration", async () => {
  const asked = [];
  const server = await serve((request, response) => response.end(String(asked.push(request.url))));
  onTestFinished(server.stop);
  const alertmanager = { url: server.url, pull: true, headers: { 'X-Key': '${PATH}' } };
  const { alerting } = await diagnose(configured({ alertmanager }));
  expect([alerting.verdict, asked]).toEqual(['ok', []]);
});

describe('a long history', () => {
  const report = (nodeName, reason) => ({
    metadata: { name: nodeName },
    spec: { nodeName, nodeUID: nodeName, alerts: [] },
    status: {
      phase: 'Waiting',
      reason,
      message: 'No answer.',
      since: '2027-01-01T00:00:00.000Z',
      format: 2,
      revision: 1,
    },
  });
  const twoPages = {
    [REPORTS]: ({ query }) =>
      query.continue
        ? {
            metadata: { resourceVersion: '1' },
            items: [report('web-2', 'AlertmanagerUnreachable')],
          }
        : {
            metadata: { resourceVersion: '1', continue: 'next' },
            items: [report('web-1', 'Paused')],
          },
  };

  test('is not read to find that the CRD is there', async () => {
    const { installation, calls } = await diagnose({ ...twoPages, ...configured({}) });
    expect(installation.verdict).toBe('ok');
    expect(calls.filter(({ path }) => path === REPORTS)).toHaveLength(1);
  });

  test('is searched to its end for a node that waits for Alertmanager', async () => {
    const { silences } = await diagnose(twoPages);
    expect(silences).toMatchObject({ verdict: 'broken', detail: 'web-2 waits. No answer.' });
  });
});

test('a flag that is no URL is refused by name', async () => {
  await expect(diagnose({ options: { alertmanager: 'localhost:9093' } })).rejects.toThrow(
    /^--alertmanager: expected a URL/,
  );
});

describe('a rule that names an action', () => {
  const rules = [{ ...RULES[0], labels: { remediation: 'isolate-gpu,flush' } }, RULES[1]];
  const flush = 'actions: { flush: { job: { podTemplate: flush } } }';

  test('is sound if the configuration has it, and then its needs are checked', async () => {
    const result = await diagnose({
      rules,
      [CONFIG]: { data: { 'config.yaml': flush } },
      [REVIEWS]: ({ body }) => ({
        status: { allowed: body.spec.resourceAttributes.resource !== 'devicetaintrules' },
      }),
    });
    expect(result.rules.verdict).toBe('ok');
    expect(result.rbac.detail).toMatch(/may not list devicetaintrules/);
    expect(result.actions.detail).toBe('flush: there is no PodTemplate node-remediator/flush');
  });

  test('is not judged where the configuration cannot be read', async () => {
    const result = await diagnose({
      rules: [{ ...RULES[0], labels: { remediation: 'purge' } }, RULES[1]],
      [CONFIG]: 403,
    });
    expect(result.having('not checked')).toEqual(expect.arrayContaining(['rules', 'actions']));
    expect(result.code).toBe(0);
  });
});
