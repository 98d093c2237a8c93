import { randomInt } from 'node:crypto';
import { answers, freePort, LOOPBACK } from '../network.js';
import { type Cleanup, startProcess } from '../process.js';
import { tool } from '../tools.js';
import type { Answer } from './wire.js';

const VERSIONS = {
  ec2: '2016-11-15',
  autoscaling: '2011-01-01',
  sns: '2010-03-31',
  elasticloadbalancing: '2015-12-01',
};

export async function startMotoServer(cleanup: Cleanup) {
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const server = startProcess({
    name: 'moto',
    folder: cleanup.folder('moto'),
    command: [tool('moto_server'), '--host', LOOPBACK, '--port', `${port}`],
    env: { MOTO_EC2_LOAD_DEFAULT_AMIS: 'false', AWS_EC2_METADATA_DISABLED: 'true' },
  });
  await cleanup.add(server).ready(() => answers(`${url}/moto-api/`));
  return url;
}

type Send = (headers: Record<string, string>, body: string) => Promise<Omit<Answer, 'type'>>;

export function askerFor(region: string, send: Send) {
  return async (service: keyof typeof VERSIONS, Action: string, fields: object = {}) => {
    const scope = `lab/20240101/${region}/${service}/aws4_request`;
    const { status, body } = await send(
      {
        authorization: `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=0`,
        'content-type': 'application/x-www-form-urlencoded',
      },
      `${new URLSearchParams({ Action, Version: VERSIONS[service], ...fields })}`,
    );
    if (status !== 200) throw new Error(`moto refused ${Action}: ${body}`);
    return body;
  };
}

/** An empty account, on the server that all labs of `npm test` share or else on a new one. */
export async function startMoto(cleanup: Cleanup, region: string) {
  const url = process.env.LAB_MOTO ?? (await startMotoServer(cleanup));
  const account = { 'x-moto-account-id': `${randomInt(1e11, 1e12)}` };

  // moto answers on many threads without locking an account's state, so each gets one request at a time.
  let queue: Promise<unknown> = Promise.resolve();

  function forward(headers: Record<string, string>, body: string): Promise<Answer> {
    const answer = queue.then(async () => {
      const response = await fetch(url, {
        method: 'POST',
        headers: { ...headers, ...account },
        body,
      });
      const type = response.headers.get('content-type') ?? 'text/xml';
      return { status: response.status, type, body: await response.text() };
    });
    queue = answer.catch(() => {});
    return answer;
  }

  /** A call of the lab's own, which is not logged. Returns the XML. */
  const ask = askerFor(region, forward);

  return { forward, ask };
}

export type Moto = Awaited<ReturnType<typeof startMoto>>;
