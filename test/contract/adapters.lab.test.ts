import { afterAll, beforeAll, describe } from 'vitest';
import { AwsCloud } from '../../src/cloud/aws-cloud.js';
import { connect } from '../../src/cluster/api/index.js';
import { KubernetesCluster } from '../../src/cluster/kubernetes-cluster.js';
import { KubernetesReportStore } from '../../src/reports/kubernetes-store.js';
import { startCloud } from '../lab/cloud/index.js';
import { startControlPlane } from '../lab/control-plane.js';
import { startFleet } from '../lab/machines/fleet.js';
import { allOf, waitFor } from '../lab/wait.js';
import { BUDGETS, deploy } from '../lab/workloads.js';
import { cloudContract } from './cloud.js';
import { clusterContract } from './cluster.js';
import { reportStoreContract } from './report-store.js';
import type { Stage } from './stage.js';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const PAUSE = 'node-remediator-pause';
const log = { debug() {}, info() {}, warn() {}, error() {} };

const parts = [];
const keep = (part) => parts.unshift(part) && part;
let kube, aws, fleet, ports;
let pools = 0;

beforeAll(async () => {
  const starting = [startControlPlane({ controllers: true, nodeGrace: 8000 }), startCloud()];
  const [controlPlane, account] = await allOf(starting.map((each) => each.then(keep)));
  await controlPlane.installCrds();
  [kube, aws] = [controlPlane.kube, account];
  fleet = keep(await startFleet({ kube, cloud: aws, heartbeat: 1500 }));
  const api = connect({ kubeconfig: controlPlane.kubeconfig });
  const started = (port) => port.start().then(() => keep(port));
  ports = {
    cluster: await started(new KubernetesCluster({ api, namespace: 'default', log })),
    reports: await started(new KubernetesReportStore({ api, log })),
    otherReports: await started(new KubernetesReportStore({ api, log })),
    cloud: new AwsCloud({ document: 'node-remediator-repair', client: aws.clientConfig }),
  };
});

afterAll(async () => {
  ports?.cloud.close();
  for (const part of parts) await part.stop();
});

const eventually = (check) => waitFor(String(check), check);

/** The tests share one lab, and each has a pool of its own. */
async function open(): Promise<Stage> {
  const pool = `pool${++pools}`;
  const machines = await fleet.addPool(pool, { size: 2 });
  const settled = (node) => node?.ready === 'True' && node.taints.length === 0;
  await eventually(() => machines.every(({ name }) => settled(ports.cluster.node(name))));
  return {
    ...ports,
    pool,
    nodes: machines.map(({ name, instance }) => ({ name, instanceId: instance.id })),
    eventually,
    async deploy(options) {
      await deploy(kube, { name: pool, kind: 'StatefulSet', pool, replicas: 2, ...options });
      if (!options) return;
      await eventually(
        async () => (await kube.get(`${BUDGETS}/${pool}`)).status.currentHealthy === 2,
      );
    },
    async deployOne(strategy) {
      await deploy(kube, { name: pool, pool, minAvailable: 1, strategy });
      await eventually(async () => (await kube.get(`${BUDGETS}/${pool}`)).status.currentHealthy);
    },
    die: ({ name }) => fleet.machine(name).die({ impaired: true }),
    stopAgent: ({ name }) => (fleet.machine(name).instance.agent = undefined),
    denyReboots: ({ instanceId }) =>
      aws.inject({ kind: 'deny', operation: 'RebootInstances', instanceId, times: Infinity }),
    pause: (reason) =>
      reason
        ? kube.create(CONFIG_MAPS, { metadata: { name: PAUSE }, data: { reason } })
        : kube.delete(`${CONFIG_MAPS}/${PAUSE}`),
  };
}

describe.concurrent('the real adapters', () => {
  clusterContract(open);
  reportStoreContract(open);
  cloudContract(open);
});
