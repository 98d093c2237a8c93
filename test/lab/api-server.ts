import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startEtcd } from './etcd.js';
import { Kube } from './kube.js';
import { freePort, LOOPBACK } from './network.js';
import { type Cleanup, type Folder, startPart, startProcess } from './process.js';
import { tool } from './tools.js';
import { waitFor } from './wait.js';

export const GATES = '--feature-gates=DRADeviceTaints=true';

function apiServerCommand(folder: Folder, etcd: string, port: number, token: string) {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const key = folder.write('accounts.key', `${privateKey.export({ type: 'sec1', format: 'pem' })}`);
  return [
    tool('kube-apiserver'),
    `--etcd-servers=${etcd}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    `--secure-port=${port}`,
    '--endpoint-reconciler-type=none',
    '--cert-dir=certificates',
    '--authorization-mode=RBAC',
    `--token-auth-file=${folder.write('tokens.csv', `${token},admin,admin,system:masters\n`)}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${key}`,
    `--service-account-signing-key-file=${key}`,
    '--service-cluster-ip-range=10.96.0.0/16',
    '--allow-privileged',
    GATES,
    '--runtime-config=resource.k8s.io/v1alpha3=true',
    // Only a real machine has one, which is on loopback. Its other address is the guest's own.
    '--kubelet-preferred-address-types=ExternalIP',
  ];
}

/** Real etcd and kube-apiserver, with RBAC. */
export function startApiServer(flags: string[], etcdProgram?: string) {
  return startPart(async (cleanup) => {
    const folder = cleanup.folder('api-server');
    const [port, token] = [await freePort(), randomUUID()];
    const url = `https://${LOOPBACK}:${port}`;
    const etcd = await startEtcd(cleanup, folder, etcdProgram);
    const command = [...apiServerCommand(folder, etcd.url, port, token), ...flags];
    const launch = () => cleanup.add(startProcess({ name: 'kube-apiserver', folder, command }));
    let server = launch();

    const certificate = (ending: string) => join(folder.path, `certificates/apiserver.${ending}`);
    // The key is written after the certificate.
    await server.ready(() => existsSync(certificate('key')));
    const ca = readFileSync(certificate('crt'), 'utf8');
    const kube = cleanup.add(new Kube(url, ca, token));
    async function resume() {
      if (!server.running()) server = launch();
      await server.ready(
        async () => (await kube.get('/readyz')) && kube.get('/api/v1/namespaces/default'),
      );
    }
    await resume();
    const newborn = await etcd.revision();

    return {
      url,
      ca,
      servingKey: readFileSync(certificate('key'), 'utf8'),
      token,
      etcd,
      keepLogs: folder.keepLogs,
      halt: () => server.stop(),
      resume,
      /** Takes out every object that was made since the start, whatever its finalizers. */
      async empty() {
        await etcd.forgetSince(newborn);
        await resume();
        await waitFor('the API server to serve no custom kind', async () => {
          const { groups } = await kube.get('/apis');
          return groups.every(({ name }: { name: string }) => BUILT_IN.test(name));
        });
      },
    };
  });
}

const BUILT_IN = /^\w+$|\.k8s\.io$/;

export type ApiServer = Awaited<ReturnType<typeof startApiServer>>;

/** Outlives a test file. The servers end with this process. */
const idle: ApiServer[] = [];

/** One that an earlier file of this worker has left, emptied, or else a new one. */
export async function borrowApiServer(cleanup: Cleanup, flags: string[]) {
  const used = idle.pop();
  await used?.empty();
  const server = used ?? (await startApiServer(flags));
  cleanup.add({
    stop() {
      server.keepLogs();
      idle.push(server);
    },
  });
  return server;
}
