import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '../support/duration.js';

const CONNECT_TIMEOUT = 5 * SECOND;

interface Target {
  host: string;
  port: number;
}

/** On a node that has just booted, kube-proxy may be behind the first pod, so it keeps trying. */
export async function runCanary(target: Target, patience = MINUTE): Promise<string> {
  const ends = performance.now() + patience;
  for (;;) {
    try {
      return await reach(target);
    } catch (error) {
      if (performance.now() >= ends) throw error;
      await sleep(SECOND);
    }
  }
}

async function reach({ host, port }: Target): Promise<string> {
  const { address } = await lookup(host).catch((cause: unknown) => {
    throw new Error(`${host} does not resolve`, { cause });
  });
  const socket = connect({ host: address, port });
  socket.setTimeout(CONNECT_TIMEOUT, () => socket.destroy(new Error('timed out')));
  try {
    await once(socket, 'connect');
    return `${host} resolves to ${address}, which answers on port ${port}.`;
  } catch (cause) {
    throw new Error(`${host} resolves to ${address}, which does not answer on port ${port}`, {
      cause,
    });
  } finally {
    socket.destroy();
  }
}
