import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import pLimit from 'p-limit';
import { parse, stringify } from 'yaml';
import { receiverConfig, renderChart } from '../../scripts/generate/chart/render.js';
import { toRuleFile } from '../../scripts/generate/chart/without-operator.js';
import { startCloud } from '../lab/cloud/index.js';
import { startControlPlane } from '../lab/control-plane.js';
import { installChart } from '../lab/installation.js';
import { ignore, Kube } from '../lab/kube.js';
import { startAlertmanager } from '../lab/monitoring.js';
import { fetchJson } from '../lab/network.js';
import { startPart } from '../lab/process.js';
import { NAMESPACE, type Replica, startReceivers } from '../lab/receivers.js';
import { allOf, waitFor } from '../lab/wait.js';
import {
  type Alert,
  alertFrom,
  CONDITIONS,
  eksNode,
  type Host,
  host,
  podOn,
  times,
} from './objects.js';
import { metricsOf } from './usage.js';

export const NODES = '/api/v1/nodes';
export const PODS = '/api/v1/namespaces/default/pods';

/** Three of a node's ten pods stand for the CNI, kube-proxy and a CSI driver. */
const podsPath = (pod: number) => (pod < 7 ? PODS : '/api/v1/namespaces/kube-system/pods');

const TOKEN = 'the-token-of-the-benchmark';
/** A slow start is a figure to report, not a reason to give up. */
const PATIENCE = 10 * 60_000;
const STATUS_PERIOD = 5 * 60_000;
/** As many as the receiver has under way, so that a floor has the same chance. */
const CONCURRENT_WRITES = 32;

export const forEach = <T>(items: T[], work: (item: T) => Promise<unknown>) =>
  pLimit(CONCURRENT_WRITES).map(items, async (item) => void (await work(item)));

export const patchStatus = (kube: Kube, { name }: Host, status: object, writer = 'kubelet') =>
  kube.patch(`${NODES}/${name}/status?fieldManager=${writer}`, { status }, 'strategic-merge');

export const register = (kube: Kube, machine: Host, ready = true) =>
  kube.create(`${NODES}?fieldManager=kubelet`, eksNode(machine, ready));

/** Every kubelet and every detector rewrites its Node once a period, spread evenly. */
function startHeartbeats(kube: Kube, hosts: Host[]) {
  const writers = Object.entries(CONDITIONS);
  const turns = hosts.length * writers.length;
  let turn = 0;
  const timer = setInterval(() => {
    const [writer, own] = writers[Math.floor(turn / hosts.length)];
    const lastHeartbeatTime = new Date().toISOString();
    const conditions = own.map(({ type }) => ({ type, lastHeartbeatTime }));
    patchStatus(kube, hosts[turn % hosts.length], { conditions }, writer)
      .catch(ignore(404))
      .catch((error) => console.error(`A heartbeat failed: ${error.message}`));
    turn = (turn + 1) % turns;
  }, STATUS_PERIOD / turns);
  return { stop: () => clearInterval(timer) };
}

export const webhookBody = (alerts: Alert[]) =>
  Buffer.from(
    JSON.stringify({ version: '4', receiver: 'node-remediator', truncatedAlerts: 0, alerts }),
  );

/** Opens a connection of its own, and resolves once the receiver has stored the alerts. */
export function deliver({ url }: Replica, body: Buffer) {
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  return new Promise<void>((resolve, reject) => {
    request(`${url}/webhook`, { method: 'POST', headers, agent: false }, (response) => {
      const { statusCode } = response.resume();
      if (statusCode === 200) resolve();
      else reject(new Error(`The webhook answered ${statusCode}`));
    })
      .on('error', reject)
      .end(body);
  });
}

/** When the process logged this message. */
export function loggedAt({ log }: { log(): string }, message: string) {
  const line = log()
    .split('\n')
    .find((each) => each.includes(`"msg":"${message}"`));
  return line ? Date.parse(JSON.parse(line).time) : NaN;
}

export interface StageOptions {
  size: number;
  /** How many of the nodes have an instance in moto, and a single pod. */
  patients: number;
  /** A folder for the receivers' CPU profiles. */
  profile?: string;
}

/**
 * A cluster of that size under the chart's CRD, RBAC and configuration. No controller or kubelet
 * runs: the benchmark makes each change itself, and so knows when it happened.
 */
export function startStage({ size, patients, profile }: StageOptions) {
  return startPart(async (cleanup) => {
    const silent = { route: { receiver: 'nobody' }, receivers: [{ name: 'nobody' }] };
    const [controlPlane, cloud, alertmanager, receivers] = await allOf([
      startControlPlane().then((part) => cleanup.add(part)),
      startCloud().then((part) => cleanup.add(part)),
      startAlertmanager(silent).then((part) => cleanup.add(part)),
      startReceivers().then((part) => cleanup.add(part)),
    ]);
    const { kube } = controlPlane;
    const chart = renderChart({
      values: { config: { alertmanager: { url: alertmanager.url } } },
      namespace: NAMESPACE,
    });
    const kubeconfig = await installChart(controlPlane, chart);
    const rules = toRuleFile(chart).groups.flatMap((group) => group.rules);
    const alert = (name: string, node?: string) =>
      alertFrom(
        rules.find((rule) => rule.alert === name),
        node,
      );

    const instances = await cloud.createGroup('patients', { size: patients });
    const hosts = times(size, (index) => {
      const { id, zone, group } = instances[index] ?? {};
      return host(index, id ? { instanceId: id, zone, pool: group } : {});
    });

    /** Its many connections are closed afterwards, before the API server closes one under a write. */
    async function inBulk<T>(items: T[], work: (client: Kube, item: T) => Promise<unknown>) {
      const client = new Kube(controlPlane.url, controlPlane.ca, controlPlane.token);
      await forEach(items, (item) => work(client, item)).finally(() => client.stop());
    }
    await inBulk(hosts, register);
    await inBulk(hosts, async (client, machine) => {
      const pods = size > 10 && machine.pool !== 'patients' ? 10 : 1;
      for (let pod = 0; pod < pods; pod++) await client.create(podsPath(pod), podOn(machine, pod));
    });
    cleanup.add(startHeartbeats(kube, hosts));

    /** Tells Alertmanager, which the receiver asks about silences, and which sends nothing on. */
    const announce = (alerts: Alert[]) =>
      fetchJson(
        `${alertmanager.url}/api/v2/alerts`,
        alerts.map(({ labels, startsAt, status }) => {
          const endsAt = new Date(Date.now() + (status === 'firing' ? 3_600_000 : 0));
          return { labels, startsAt, endsAt };
        }),
      );
    const heartbeat = alert('NodeRemediatorHeartbeat');
    await announce([heartbeat]);
    // As Prometheus does. Once the heartbeat lapses, the receiver cordons nothing.
    const resending = setInterval(() => void announce([heartbeat]), 60_000);
    cleanup.add({ stop: () => clearInterval(resending) });

    /** Resolves to a new process that leads and has had the heartbeat alert. */
    async function startReceiver(name: string, overrides: object = {}) {
      const config = stringify({ ...parse(receiverConfig(chart)), ...overrides });
      const file = `${name}-${size}.cpuprofile`;
      const nodeFlags = profile
        ? ['--cpu-prof', `--cpu-prof-dir=${profile}`, `--cpu-prof-name=${file}`]
        : [];
      const started = Date.now();
      const replica = await receivers.start({
        config,
        kubeconfig,
        token: TOKEN,
        env: cloud.env,
        nodeFlags,
        patience: PATIENCE,
      });
      const leads = async () => /^node_remediator_paused /m.test(await metricsOf(replica));
      await waitFor('the receiver to lead', leads, { timeout: PATIENCE });
      await deliver(replica, webhookBody([heartbeat]));
      return { ...replica, startMillis: loggedAt(replica, 'ready') - started };
    }

    /** A client with the receiver's account and, like a receiver at rest, one open connection. */
    async function connectAsReceiver() {
      const [{ user }] = JSON.parse(readFileSync(kubeconfig, 'utf8')).users;
      const client = new Kube(controlPlane.url, controlPlane.ca, user.token);
      await client.get('/version');
      return client;
    }

    return {
      inBulk,
      connectAsReceiver,
      size,
      controlPlane,
      kube,
      cloud,
      hosts,
      alert,
      announce,
      startReceiver,
    };
  });
}

export type Stage = Awaited<ReturnType<typeof startStage>>;
