import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** With an `idleTimeout` of 0, it never closes a connection. */
export async function serve(handler: RequestListener, port = 0, host = LOOPBACK, idleTimeout = 0) {
  const server = createServer(handler).listen(port, host);
  server.keepAliveTimeout = idleTimeout;
  await once(server, 'listening');
  const address = server.address() as AddressInfo;
  return {
    url: `http://${host}:${address.port}`,
    address: `${host}:${address.port}`,
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

export type Listener = Awaited<ReturnType<typeof serve>>;

const handedOut = new Set<number>();

/** Each worker has ports of its own, or two could pick the same free one. */
const LANES = 11;
const LANE = Number(process.env.VITEST_POOL_ID ?? 0) % LANES;

/** From below the ephemeral range, where no outgoing connection takes it before the server does. */
export async function freePort(): Promise<number> {
  const port = 21_000 + LANES * randomInt(11_000 / LANES) + LANE;
  if (handedOut.has(port)) return freePort();
  handedOut.add(port);
  try {
    await (await serve(() => {}, port)).stop();
    return port;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    return freePort();
  }
}

export async function answers(url: string) {
  const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
  await response.arrayBuffer();
  return response.ok;
}

export async function fetchJson(url: string, body?: unknown) {
  const post = { method: 'POST', headers: { 'content-type': 'application/json' } };
  const response = await fetch(url, body ? { ...post, body: JSON.stringify(body) } : {});
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
  return text ? JSON.parse(text) : undefined;
}
