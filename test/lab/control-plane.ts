import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { borrowApiServer, GATES, startApiServer } from './api-server.js';
import { Kube } from './kube.js';
import { type Folder, startPart, startProcess } from './process.js';
import { REPOSITORY } from './program.js';
import { tool } from './tools.js';
import { waitFor } from './wait.js';

export interface ControlPlaneOptions {
  /** Adds the controller manager and the scheduler: workloads, budgets, taints, Ready=Unknown. */
  controllers?: boolean;
  /** Milliseconds without a heartbeat until a node is Unknown. Kubernetes' default is 50 s. */
  nodeGrace?: number;
  /** The path of another etcd than the lab's. */
  etcd?: string;
}

const CONTROLLERS =
  'deployment,replicaset,statefulset,daemonset,job,disruption,nodelifecycle,podgc,namespace,' +
  'garbagecollector,taint-eviction-controller,resourceclaim-controller,device-taint-eviction-controller';

function startControllers(folder: Folder, kubeconfig: string, nodeGrace: number) {
  const shared = [`--kubeconfig=${kubeconfig}`, '--secure-port=0', '--leader-elect=false', GATES];
  const start = (name: 'kube-controller-manager' | 'kube-scheduler', ...flags: string[]) =>
    startProcess({ name, folder, command: [tool(name), ...shared, ...flags] });
  return [
    start(
      'kube-controller-manager',
      `--controllers=${CONTROLLERS}`,
      `--node-monitor-grace-period=${nodeGrace}ms`,
      `--node-monitor-period=${Math.round(nodeGrace / 10)}ms`,
      '--kube-api-qps=200',
      '--kube-api-burst=400',
    ),
    start('kube-scheduler'),
  ];
}

export function kubeconfigText(address: object, ca: string, user: string, token: string) {
  const cluster = { ...address, 'certificate-authority-data': Buffer.from(ca).toString('base64') };
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'lab',
    contexts: [{ name: 'lab', context: { cluster: 'lab', user } }],
    clusters: [{ name: 'lab', cluster }],
    users: [{ name: user, user: { token } }],
  });
}

/** Nothing here creates default accounts, and only a controller lifts a new Node's taint. */
const admission = (taintsNodes: boolean) => [
  `--disable-admission-plugins=ServiceAccount${taintsNodes ? '' : ',TaintNodesByCondition'}`,
];

/** An empty cluster. In `npm test`, its API server may have served another file before. */
export function startControlPlane(options: ControlPlaneOptions = {}) {
  const { controllers = false, nodeGrace = 50_000 } = options;
  return startPart(async (cleanup) => {
    const folder = cleanup.folder('control-plane');
    const apiServer = process.env.LAB_PROJECT
      ? await borrowApiServer(cleanup, admission(false))
      : cleanup.add(await startApiServer(admission(controllers), options.etcd));
    const { url, ca, token } = apiServer;
    const kube = cleanup.add(new Kube(url, ca, token));

    const writeKubeconfig = (user: string, secret: string) =>
      folder.write(`${user}.kubeconfig`, kubeconfigText({ server: url }, ca, user, secret));
    const kubeconfig = writeKubeconfig('admin', token);
    if (controllers) startControllers(folder, kubeconfig, nodeGrace).map((p) => cleanup.add(p));

    async function kubectl(args: string[], input = '') {
      const env = { HOME: folder.path, KUBECONFIG: kubeconfig };
      const run = promisify(execFile)(tool('kubectl'), args, { env, maxBuffer: 2 ** 28 });
      run.child.stdin!.on('error', () => {}).end(input);
      return (await run).stdout;
    }

    return {
      url,
      ca,
      /** With `ca`, lets a test serve an admission webhook on loopback. */
      servingKey: apiServer.servingKey,
      token,
      /** The path of the administrator's kubeconfig. */
      kubeconfig,
      kube,
      kubectl,
      apply: (manifests: string | object[]) =>
        kubectl(
          ['apply', '--server-side', '--force-conflicts', '-f', '-'],
          typeof manifests === 'string'
            ? manifests
            : JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifests }),
        ),
      async installCrds() {
        await kubectl(['apply', '--server-side', '-f', join(REPOSITORY, 'deploy/chart/crds')]);
        await waitFor("the reports' kind", () => kube.get(REPORTS));
      },
      /** The path of a kubeconfig for a ServiceAccount that exists. */
      async kubeconfigFor(namespace: string, account: string) {
        const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
        const { status } = await kube.create(path, { spec: { expirationSeconds: 7 * 86_400 } });
        return writeKubeconfig(`${namespace}.${account}`, status.token);
      },
      etcd: apiServer.etcd,
      stopApiServer: apiServer.halt,
      startApiServer: apiServer.resume,
    };
  });
}

export const REPORTS = '/apis/node-remediator.dev/v1alpha1/nodeissuereports';

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>;
