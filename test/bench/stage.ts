import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import pLimit from 'p-limit';
import { parse, stringify } from 'yaml';
import { receiverConfig, renderChart } from '../../scripts/generate/chart/render.js';
import { toRuleFile } from '../../scripts/generate/chart/without-operator.js';
import { startCloud } from '../lab/cloud/index.js';
import { REPORTS, startControlPlane } from '../lab/control-plane.js';
import { installChart } from '../lab/installation.js';
import { ignore, Kube, type KubeObject } from '../lab/kube.js';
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

export const REPORT_KEYS = '/registry/node-remediator.dev/nodeissuereports/';

/** Three of a node's ten pods stand for the CNI, kube-proxy and a CSI driver. */
const namespaceOf = (pod: number) => (pod < 7 ? 'default' : 'kube-system');
const PLANTED_AT_ONCE = 100;

interface Planted {
  /** In etcd. */
  key: string;
  /** At the API server. */
  path: string;
  object: KubeObject;
}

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
  /** The path of the program. */
  etcd: string;
}

/**
 * A cluster of that size under the chart's CRD, RBAC and configuration. No controller or kubelet
 * runs: the benchmark makes each change itself, and so knows when it happened.
 */
export function startStage({ size, patients, profile, etcd }: StageOptions) {
  return startPart(async (cleanup) => {
    const silent = { route: { receiver: 'nobody' }, receivers: [{ name: 'nobody' }] };
    const [controlPlane, cloud, alertmanager, receivers] = await allOf([
      startControlPlane({ etcd }).then((part) => cleanup.add(part)),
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

    /** Straight into etcd, which is many times faster. Resolves once the API server's cache has them. */
    async function plant(count: number, make: (index: number) => Planted) {
      for (let from = 0; from < count; from += PLANTED_AT_ONCE) {
        const batch = times(Math.min(PLANTED_AT_ONCE, count - from), (index) => {
          const { key, object } = make(from + index);
          const metadata = { ...object.metadata, uid: randomUUID(), resourceVersion: undefined };
          return { key, value: JSON.stringify({ ...object, metadata }) };
        });
        await controlPlane.etcd.put(batch);
      }
      const last = `${make(count - 1).path}?resourceVersion=0`;
      await waitFor('the planted objects', () => kube.get(last), { timeout: PATIENCE });
    }

    async function removeReports() {
      await controlPlane.etcd.forgetFolder(REPORT_KEYS);
      const left = () => kube.list(`${REPORTS}?resourceVersion=0`);
      const patience = { timeout: PATIENCE, interval: size };
      await waitFor('the reports to go', async () => (await left()).length === 0, patience);
    }

    await inBulk(hosts, register);
    const model = await kube.create(`${PODS}?dryRun=All`, podOn(hosts[0], 0));
    const pods = hosts.flatMap((machine) =>
      times(size > 10 && machine.pool !== 'patients' ? 10 : 1, (pod) => ({ machine, pod })),
    );
    await plant(pods.length, (index) => {
      const { machine, pod } = pods[index];
      const [{ metadata, spec }, namespace] = [podOn(machine, pod), namespaceOf(pod)];
      return {
        key: `/registry/pods/${namespace}/${metadata.name}`,
        path: `/api/v1/namespaces/${namespace}/pods/${metadata.name}`,
        object: {
          ...model,
          metadata: { ...model.metadata, ...metadata, namespace },
          spec: { ...model.spec, ...spec },
        },
      };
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

    const profiling = (name: string) =>
      profile
        ? ['--cpu-prof', `--cpu-prof-dir=${profile}`, `--cpu-prof-name=${name}-${size}.cpuprofile`]
        : [];

    /** Resolves to a new process that is ready and has had the heartbeat alert. */
    async function startReplica(name: string, overrides: object = {}) {
      const config = stringify({ ...parse(receiverConfig(chart)), ...overrides });
      const started = Date.now();
      const replica = await receivers.start({
        config,
        kubeconfig,
        token: TOKEN,
        env: cloud.env,
        nodeFlags: profiling(name),
        patience: PATIENCE,
      });
      await deliver(replica, webhookBody([heartbeat]));
      return { ...replica, startMillis: loggedAt(replica, 'ready') - started };
    }

    /** The same, once it leads. */
    async function startReceiver(name: string, overrides: object = {}) {
      const replica = await startReplica(name, overrides);
      const leads = async () => /^node_remediator_paused /m.test(await metricsOf(replica));
      await waitFor('the receiver to lead', leads, { timeout: PATIENCE });
      return replica;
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
      plant,
      removeReports,
      profiling,
      startReplica,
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
