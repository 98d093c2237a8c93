import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { runCanary } from '../../src/commands/canary.js';

const host = '127.0.0.1';

async function listen(port = 0) {
  const server = createServer((socket) => socket.destroy()).listen(port, host);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

async function closedPort() {
  const { server, port } = await listen();
  await once(server.close(), 'close');
  return port;
}

it('passes once the address answers', async () => {
  const { port } = await listen();

  expect(await runCanary({ host, port }, 0)).toContain(`which answers on port ${port}`);
});

it('fails with what did not answer', async () => {
  const port = await closedPort();

  await expect(runCanary({ host, port }, 0)).rejects.toThrow(`does not answer on port ${port}`);
});

it('keeps trying for a Service whose rules come late', async () => {
  const port = await closedPort();
  const result = runCanary({ host, port });
  await expect(runCanary({ host, port }, 0)).rejects.toThrow('does not answer');

  await listen(port);

  expect(await result).toContain('which answers');
});
