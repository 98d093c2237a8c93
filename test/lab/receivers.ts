import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { answers, freePort, LOOPBACK } from './network.js';
import { type LabProcess, startPart, startProcess } from './process.js';
import { PROGRAM } from './program.js';

export const NAMESPACE = 'node-remediator';
const SERVICE = `http://node-remediator.${NAMESPACE}.svc:8080`;

export interface ReceiverSettings {
  /** The text of the configuration file. */
  config: string;
  kubeconfig: string;
  token: string;
  env: Record<string, string>;
  nodeFlags?: string[];
  /** Starts it in another way than from the built program, to listen on that address. */
  command?: (address: string) => string[];
  /** Milliseconds that it may take to become ready. */
  patience?: number;
  /** A dead replica's name makes this a restart of its container, not a new pod. */
  podName?: string;
}

export type Replica = LabProcess & { name: string; url: string; address: string };

/** Stands in for the Deployment and its Service, whose `url` leads to any ready replica. */
export function startReceivers() {
  return startPart(async (cleanup) => {
    const folder = cleanup.folder('receiver');
    const everyReplica: Replica[] = [];
    const endpoints: Replica[] = [];
    const replicas = () => endpoints.filter((replica) => replica.running());
    const service = cleanup.add(await startService(() => replicas().map(({ url }) => url)));
    return {
      url: service.url,
      /** The same URL, unless it is at the chart's Service. */
      inPlaceOfService: (url: string) => url.replace(SERVICE, service.url),
      /** Those that have become ready and still run. */
      replicas,
      /** Those that run, ready or not. */
      running: () => everyReplica.filter((replica) => replica.running()),
      /** The logs of all replicas so far. */
      log: () => everyReplica.map((replica) => replica.log()).join(''),
      async start(settings: ReceiverSettings) {
        const { config, kubeconfig, token, env, nodeFlags = [], podName, patience } = settings;
        const address = `${LOOPBACK}:${await freePort()}`;
        const name = `receiver-${everyReplica.length + 1}`;
        const serve = ['serve', '--config', folder.write(`${name}.yaml`, config)];
        const server = startProcess({
          name,
          folder,
          command: settings.command?.(address) ?? [
            process.execPath,
            ...nodeFlags,
            PROGRAM,
            ...serve,
            '--listen',
            address,
          ],
          env: {
            KUBECONFIG: kubeconfig,
            WEBHOOK_TOKEN_FILE: folder.write(`${name}.token`, token),
            POD_NAME: podName ?? name,
            POD_NAMESPACE: NAMESPACE,
            ...env,
          },
        });
        const replica = {
          ...cleanup.add(server),
          name: podName ?? name,
          address,
          url: `http://${address}`,
        };
        everyReplica.push(replica);
        await replica.ready(() => answers(`${replica.url}/readyz`), patience);
        endpoints.push(replica);
        return replica;
      },
    };
  });
}

async function startService(backends: () => string[]) {
  const sockets = new Set<Socket>();
  let turn = 0;
  const server = createServer((client) => {
    const backend = backends()[turn++ % backends().length];
    if (!backend) return void client.destroy();
    sockets.add(client);
    const upstream = connect(Number(new URL(backend).port), LOOPBACK);
    pipeline(client, upstream, client, () => sockets.delete(client));
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

export type Receivers = Awaited<ReturnType<typeof startReceivers>>;
