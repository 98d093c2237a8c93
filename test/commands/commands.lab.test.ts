import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { type Lab, startLab } from '../lab/index.js';
import { POD_ADDRESS } from '../lab/machines/kubelet.js';
import { startAlertmanager, startPrometheus } from '../lab/monitoring.js';
import { fetchJson, freePort } from '../lab/network.js';
import { createFolder } from '../lab/process.js';
import { PROGRAM } from '../lab/program.js';
import { waitFor } from '../lab/wait.js';
import { describeWords } from './words.cases.js';

const NAMESPACE = 'node-remediator';
const ROLE_BINDINGS = '/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings';

let lab: Lab;
let folder;
/** Started early, since a first scrape takes seconds. */
let withoutRules = [];

/** It scrapes kube-state-metrics, and the detector of web-1 with these labels. */
function startBarePrometheus(labels) {
  const { fleet } = lab;
  const job = (job_name, config) => ({ job_name, scrape_interval: '1s', static_configs: [config] });
  const detector = `${fleet.machine('web-1').ip}:${fleet.ports.detector}`;
  return startPrometheus({
    scrapeConfigs: [
      job('detector', { targets: [detector], labels }),
      job('states', { targets: [fleet.stateMetrics] }),
    ],
  });
}

/** A pod whose address is that of a server in the lab. */
async function standFor(url, { namespace, name, nodeName, labels, container }) {
  const { hostname, port } = new URL(url);
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const ports = [{ name: 'http', containerPort: Number(port) }];
  const containers = [{ image: 'lab', ports, ...container }];
  const spec = { nodeName, containers, serviceAccountName: 'node-remediator' };
  const annotations = { [POD_ADDRESS]: hostname };
  await lab.kube.create(pods, { metadata: { name, labels, annotations }, spec });
  await waitFor(
    `${name} to run`,
    async () => (await lab.kube.get(`${pods}/${name}`)).status.phase === 'Running',
  );
}

beforeAll(async () => {
  folder = createFolder('commands');
  lab = await startLab({
    pools: { web: { size: 2 }, system: { size: 1, optIn: false } },
    controllers: false,
    values: {
      rules: { NodeOOMKilling: { labels: { approval: 'required' } } },
      config: {
        limits: { newNodeGrace: '0s' },
        verify: { settle: '10s' },
        drain: { loadBalancerWait: '0s' },
      },
    },
  });
  await lab.kube.create(`/api/v1/namespaces/${NAMESPACE}/configmaps`, {
    metadata: { name: NAMESPACE },
    data: { 'config.yaml': lab.settings.config },
  });
  await lab.cloud.ask('sns', 'Subscribe', {
    TopicArn: lab.cloud.topicArn,
    Protocol: 'email',
    Endpoint: 'on-call@example.com',
  });
  const monitoring = ['prometheus', 'alertmanager'].map((name) =>
    standFor(lab[name].url, {
      namespace: 'default',
      name,
      nodeName: 'system-1',
      labels: { 'app.kubernetes.io/name': name },
      container: { name },
    }),
  );
  const receiver = standFor(lab.receivers.url, {
    namespace: NAMESPACE,
    name: 'receiver-1',
    nodeName: 'system-1',
    labels: { 'app.kubernetes.io/name': NAMESPACE, 'app.kubernetes.io/component': 'receiver' },
    container: { name: 'receiver', env: [{ name: 'SNS_TOPIC_ARN', value: lab.cloud.topicArn }] },
  });
  await Promise.all([...monitoring, receiver]);
  withoutRules = await Promise.all([{}, { node: 'web-1' }].map(startBarePrometheus));
});

afterAll(async () => {
  await Promise.all([lab, ...withoutRules].map((part) => part?.stop()));
  folder?.remove();
});

/** As `kubectl exec` would: with the receiver's service account, variables and configuration. */
function doctorInPod(args = [], { env = {}, config = lab.settings.config } = {}) {
  const file = folder.write(`${randomUUID()}.yaml`, config);
  const variables = {
    ...lab.cloud.env,
    KUBECONFIG: lab.settings.kubeconfig,
    POD_NAME: 'receiver-1',
    POD_NAMESPACE: NAMESPACE,
    WEBHOOK_TOKEN: lab.settings.token,
    ...env,
  };
  const command = [PROGRAM, 'doctor', '-o', 'json', '--config', file, ...args];
  return new Promise((resolve) =>
    execFile(process.execPath, command, { env: variables }, (error, stdout, stderr) =>
      resolve(diagnosis({ code: error?.code ?? 0, stdout, stderr })),
    ),
  );
}

const urls = () => ['--prometheus', lab.prometheus.url, '--alertmanager', lab.alertmanager.url];

async function doctor(...args) {
  return diagnosis(await lab.run('doctor', '-o', 'json', ...urls(), ...args));
}

function diagnosis({ code, stdout, stderr }) {
  const { links = [], firstBroken } = stdout ? JSON.parse(stdout) : {};
  return {
    code,
    stderr,
    firstBroken,
    links,
    ...Object.fromEntries(links.map((each) => [each.link, each])),
  };
}

function expectBroken(result, link, words) {
  expect(result, JSON.stringify(result.links) + result.stderr).toMatchObject({
    code: 1,
    firstBroken: link,
  });
  expect(`${result[link].detail} ${result[link].fix}`).toMatch(words);
}

const notOk = ({ links }) => links.filter(({ verdict }) => verdict !== 'ok');

describe('doctor', () => {
  test('passes every link of a sound lab from inside the pod, with no address given', async () => {
    const heartbeats = 'node_remediator_alerts_total{result="heartbeat"} > 0';
    await waitFor('a heartbeat', async () => (await lab.prometheus.query(heartbeats)).length);
    const result = await doctorInPod(['--send-notice', '--strict']);
    expect(notOk(result)).toEqual([]);
    expect(result).toMatchObject({ code: 0, links: { length: 21 } });
    expect(result.iam.detail).toContain("the receiver's credentials");
    expect(lab.cloud.notices.map(({ subject }) => subject)).toEqual(['[lab] Test notice']);
  });

  test('from outside, passes nothing that it cannot see, and changes nothing', async () => {
    const before = lab.cloud.calls.length;
    const result = await doctor('--receiver', lab.receivers.url);
    expect(result.code).toBe(0);
    expect(notOk(result).map(({ link, verdict }) => `${link}: ${verdict}`)).toEqual([
      'silences: not checked',
      'iam: not checked',
      'topic: not checked',
    ]);
    expect(result.iam.fix).toContain('kubectl -n node-remediator exec');
    const calls = lab.cloud.calls.slice(before).map(({ operation }) => operation);
    expect(calls).toEqual(['ListSubscriptionsByTopic']);
  });

  test('names a detector without a node label, and rules that are not loaded', async () => {
    const [unlabelled, ruleless] = await Promise.all(
      withoutRules.map(async (prometheus) => {
        await waitFor('both scrapes', async () => (await prometheus.query('up == 1')).length === 2);
        return doctor('--prometheus', prometheus.url, '--no-aws').finally(prometheus.stop);
      }),
    );
    expectBroken(unlabelled, 'detector', /no node label.*__meta_kubernetes_pod_node_name/);
    expectBroken(ruleless, 'rules', /no rule with a remediation label.*ruleSelector/);
    expect(ruleless.detector).toMatchObject({
      verdict: 'warning',
      detail: expect.stringContaining('web-2'),
    });
  });

  test('names an Alertmanager that Prometheus does not use, and a route for another namespace', async () => {
    const alertmanager = await startAlertmanager({
      route: {
        receiver: 'default',
        routes: [{ receiver: NAMESPACE, matchers: ['namespace="other"'] }],
      },
      receivers: [
        { name: 'default' },
        { name: NAMESPACE, webhook_configs: [{ url: `${lab.receivers.url}/webhook` }] },
      ],
    });
    onTestFinished(alertmanager.stop);
    const result = await doctor('--alertmanager', alertmanager.url, '--no-aws');
    expectBroken(result, 'alerting', /NodeRemediatorHeartbeat fires/);
    expect(result.route).toMatchObject({
      verdict: 'broken',
      fix: expect.stringContaining('namespace: node-remediator'),
    });
  });

  test('names a missing permission, from outside and inside', async () => {
    const { metadata, ...binding } = await lab.kube.get(`${ROLE_BINDINGS}/node-remediator-events`);
    await lab.kube.delete(`${ROLE_BINDINGS}/${metadata.name}`);
    const results = await Promise.all([doctor('--no-aws'), doctorInPod(['--no-aws'])]);
    await lab.kube.create(ROLE_BINDINGS, { ...binding, metadata: { name: metadata.name } });
    for (const result of results) expectBroken(result, 'rbac', /may not list events in default/);
  });

  test('names an IAM denial, without rebooting anything', async () => {
    onTestFinished(lab.cloud.inject({ kind: 'deny', operation: 'TerminateInstances' }));
    const [inside, outside] = await Promise.all([doctorInPod(), doctor('--own-credentials')]);
    expectBroken(inside, 'iam', /the receiver's credentials.*TerminateInstances.*ScopeTagKey/);
    expectBroken(outside, 'iam', /this shell's credentials.*TerminateInstances/);
    expect(lab.cloud.callsTo('RebootInstances')).toEqual([]);
    expect(lab.cloud.callsTo('TerminateInstances')).toEqual([]);
  });

  test('calls a role broken that cannot see load balancers', async () => {
    onTestFinished(lab.cloud.inject({ kind: 'deny', operation: 'DescribeTargetGroups' }));
    expectBroken(await doctorInPod(), 'iam', /DescribeTargetGroups/);
  });

  test('names a missing topic, and an Alertmanager that the receiver cannot reach', async () => {
    const config = `alertmanager: { url: 'http://127.0.0.1:${await freePort()}' }`;
    const [topic, silences] = await Promise.all([
      doctorInPod([], { env: { SNS_TOPIC_ARN: `${lab.cloud.topicArn}-typo` } }),
      doctorInPod(['--no-aws'], { config }),
    ]);
    expectBroken(topic, 'topic', /does not exist.*aws.snsTopicArn/);
    expectBroken(silences, 'silences', /ECONNREFUSED.*config.alertmanager.url/);
  });

  test('names the want of opted-in nodes, and warns of a lone Prometheus on one', async () => {
    const withOptIn = (file, optIn) =>
      doctor('--no-aws', '--config', folder.write(file, JSON.stringify({ nodes: { optIn } })));
    const [none, all] = await Promise.all([
      withOptIn('none.yaml', 'repair=yes'),
      withOptIn('all.yaml', 'eks.amazonaws.com/nodegroup'),
    ]);
    expect(all.placement).toMatchObject({
      verdict: 'warning',
      detail: expect.stringContaining('the only Prometheus in default runs on system-1'),
    });
    expectBroken(none, 'nodes', /3 not opted in.*kubectl label node NODE repair=yes/);
  });
});

describe('a repair steered by hand', () => {
  let kubeconfig, viewer;
  const run = (...args) => lab.run(...args, '--kubeconfig', kubeconfig);

  /** The kubeconfig of a new account that has the chart's ClusterRole of this name. */
  async function personWith(role) {
    await lab.kube.create('/api/v1/namespaces/default/serviceaccounts', {
      metadata: { name: role },
    });
    await bind('clusterrole', role, role);
    return lab.controlPlane.kubeconfigFor('default', role);
  }

  const bind = (kind, role, account) =>
    lab.controlPlane.kubectl(
      `-n ${NAMESPACE} create ${kind}binding ${role} --${kind} ${role} --serviceaccount default:${account}`.split(
        ' ',
      ),
    );

  beforeAll(async () => {
    viewer = await personWith('node-remediator-viewer');
    kubeconfig = await personWith('node-remediator-on-call');
    await bind('role', 'node-remediator-pause', 'node-remediator-on-call');
  });

  const expectRefusal = async (words, ...args) =>
    expect(await run(...args)).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(words),
    });
  const reasonIs = (reason) =>
    lab.waitForReport('web-1', reason, ({ status }) => status?.reason === reason);

  test("is paused, resumed, cancelled, retried and approved with the chart's roles", async () => {
    const watcher = spawn(process.execPath, [PROGRAM, 'status', '--watch'], {
      env: { KUBECONFIG: viewer },
    });
    onTestFinished(() => void watcher.kill());
    let watched = '';
    watcher.stdout.on('data', (chunk) => (watched += chunk));
    await waitFor('the first status', () => watched.includes('No node needs attention.'));

    expect((await run('pause', '--for', '2h', '--reason', 'Upgrading')).stdout).toMatch(
      /paused until 20.*Upgrading/,
    );
    const machine = lab.fleet.machine('web-1');
    for (const pid of [4211, 4388]) await machine.runOutOfMemory('node', pid);
    await reasonIs('Paused');
    await waitFor('the watch to show it', () =>
      /web-1 +web +Waiting +Paused +OOMKilling/.test(watched),
    );
    expect(watched).toMatch(/Leader: +receiver-1\nRepairs: +paused until/);
    await expectRefusal(
      /no repair waits for approval: it is Waiting \(Paused\)/,
      'approve',
      'web-1',
    );

    expect((await run('resume')).code).toBe(0);
    await reasonIs('AwaitingApproval');
    const { stdout } = await run('explain', machine.instance.id);
    expect(stdout).toMatch(
      /Waits for: a person's approval.*global_oom.*node-remediator approve web-1/s,
    );

    for (const args of [['approve', 'web-1'], ['pause']]) {
      expect(await lab.run(...args, '--kubeconfig', viewer)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('forbidden'),
      });
    }

    expect((await run('cancel', 'web-1')).stdout).toContain('web-1: cancel requested');
    await reasonIs('CancelledByRequest');
    expect((await run('retry', 'web-1')).stdout).toContain('OOMKilling is still open');
    await reasonIs('AwaitingApproval');
    expect(lab.cloud.callsTo('RebootInstances')).toEqual([]);

    expect((await run('approve', 'web-1')).stdout).toContain('web-1: approved');
    await lab.waitForPhase('web-1', 'Repaired');
    expect(lab.cloud.callsTo('RebootInstances')).toHaveLength(1);
    const explained = parse((await run('explain', 'web-1', '-o', 'yaml')).stdout);
    expect(explained).toMatchObject({ phase: 'Repaired', nodeState: 'Ready', next: [] });
    expect(explained.timeline.map(({ text }) => text)).toContain('reboot: called RebootInstances');
    await expectRefusal(/nothing to cancel on web-1/, 'cancel', 'web-1');
  });
});

describeWords(() => lab, 'web-2');

// Last, because the refusals stay in Prometheus.
test('doctor names a token that the receiver refuses, and then a receiver that is gone', async () => {
  await lab.receivers.replicas()[0].stop('SIGTERM');
  lab.settings.token = 'rotated';
  const replica = await lab.startReplica();
  // A new alert makes Alertmanager call now rather than at its repeat_interval.
  const labels = { alertname: 'Drill', namespace: NAMESPACE, remediation: 'record' };
  await fetchJson(`${lab.alertmanager.url}/api/v2/alerts`, [{ labels }]);
  const refusals = 'node_remediator_webhook_requests_total{code="401"} > 1';
  await waitFor('refusals', async () => (await lab.prometheus.query(refusals)).length, {
    timeout: 30_000,
  });
  expectBroken(await doctor('--no-aws'), 'delivery', /wrong token.*node-remediator-token/);
  await replica.stop('SIGTERM');
  expectBroken(await doctor('--no-aws'), 'receiver', /the last one has stopped/);
});
