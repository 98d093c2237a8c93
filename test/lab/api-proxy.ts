import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Lab } from './index.js';
import type { KubeObject } from './kube.js';
import { serve } from './network.js';
import { startPart } from './process.js';

export interface Write {
  method: string;
  path: string;
  body: KubeObject;
}

type Hook = (write: Write) => unknown;

const TIMES = /(?<="(?:creationTimestamp|lastTransitionTime)":")[^"]+/g;

/** The text keeps its length. */
const backdate = (json: string, age: number) =>
  json.replace(TIMES, (time) => new Date(Date.parse(time) - age).toISOString().replace('.000', ''));

/** Leads the replicas that start from now on to the API server, and shows what they write. */
export function startApiProxy({ controlPlane: { url, ca }, settings }: Lab) {
  return startPart(async (cleanup) => {
    const writes: Write[] = [];
    const hooks = new Set<Hook>();
    const ages = new Map<string, number>();
    const agent = new Agent({ ca, keepAlive: true });
    cleanup.add({ stop: () => agent.destroy() });
    const server = await serve(async (incoming, outgoing) => {
      const { method = 'GET', headers } = incoming;
      const body = await text(incoming).catch(() => undefined);
      if (body === undefined) return;
      const upstream = request(url + incoming.url, { method, headers, agent }, async (answer) => {
        answer.on('error', () => outgoing.destroy());
        if (method !== 'GET' && answer.statusCode! < 300) {
          const write = {
            method,
            path: incoming.url!.split('?')[0],
            body: JSON.parse(body || '{}'),
          };
          writes.push(write);
          for (const hook of hooks) await hook(write);
        }
        if (outgoing.destroyed) return void answer.destroy();
        const age = ages.get(incoming.url!.split('?')[0]);
        if (age && answer.statusCode === 200) {
          const older = backdate(await text(answer).catch(() => ''), age);
          return void outgoing.writeHead(200, answer.headers).end(older);
        }
        pipeline(answer, outgoing.writeHead(answer.statusCode!, answer.headers), () => {});
        outgoing.flushHeaders();
      });
      upstream.on('error', () => outgoing.destroy()).end(body);
    });
    const kubeconfig = readFileSync(settings.kubeconfig, 'utf8').replace(
      url,
      cleanup.add(server).url,
    );
    settings.kubeconfig = cleanup.folder('api-proxy').write('kubeconfig', kubeconfig);
    return {
      /** Those that the API server accepted, in the order of its answers. */
      writes,
      /** Each read of that one object shows its creation and its transitions as so much older. */
      age: (path: string, milliseconds: number) => void ages.set(path, milliseconds),
      /** The hook is awaited after a write's effect and before its answer. Returns its remover. */
      afterWrite(hook: Hook) {
        hooks.add(hook);
        return () => void hooks.delete(hook);
      },
    };
  });
}
