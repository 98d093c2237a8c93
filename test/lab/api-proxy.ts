import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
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
  dryRun: boolean;
}

type Hook = (write: Write) => unknown;

const TIMES = /(?<="(?:creationTimestamp|lastTransitionTime)":")[^"]+/g;

/** For JSON, whole or as a watch's lines. The text keeps its length. */
function backdate(age: number) {
  const older = (time: string) =>
    new Date(Date.parse(time) - age).toISOString().replace('.000', '');
  return async function* (answer: IncomingMessage) {
    let rest = '';
    for await (const chunk of answer.setEncoding('utf8')) {
      const end = (rest += chunk).lastIndexOf('\n') + 1;
      if (end > 0) yield rest.slice(0, end).replace(TIMES, older);
      rest = rest.slice(end);
    }
    yield rest.replace(TIMES, older);
  };
}

/**
 * Leads the replicas that start from now on to the API server, and shows what they write. They see
 * each Node's creation and transitions as `nodeAge` milliseconds older.
 */
export function startApiProxy({ controlPlane: { url, ca }, settings }: Lab, { nodeAge = 0 } = {}) {
  return startPart(async (cleanup) => {
    const writes: Write[] = [];
    const hooks = new Set<Hook>();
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
            dryRun: incoming.url!.includes('dryRun='),
          };
          writes.push(write);
          for (const hook of hooks) await hook(write);
        }
        if (outgoing.destroyed) return void answer.destroy();
        const isAged = nodeAge > 0 && incoming.url!.startsWith('/api/v1/nodes');
        const parts = isAged ? [answer, backdate(nodeAge)] : [answer];
        pipeline([...parts, outgoing.writeHead(answer.statusCode!, answer.headers)], () => {});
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
      /** The hook is awaited after a write's effect and before its answer. Returns its remover. */
      afterWrite(hook: Hook) {
        hooks.add(hook);
        return () => void hooks.delete(hook);
      },
    };
  });
}
