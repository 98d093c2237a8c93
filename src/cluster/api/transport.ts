import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, MINUTE, SECOND } from '../../support/duration.js';
import { jsonOrText } from '../../support/http.js';
import { proxyAgent } from '../../support/proxy.js';
import { toApiError } from './errors.js';
import type { Destination } from './kubeconfig.js';
import { RetryAfter } from './retry-after.js';

export interface Call {
  /** Kubernetes's word for it, such as `list`. */
  verb: string;
  method: string;
  /** Already escaped, with its query. */
  path: string;
  body?: unknown;
  contentType?: string;
  /** Milliseconds for everything, from finding credentials to the last byte. */
  timeout: number;
  signal?: AbortSignal | undefined;
}

/** `code` is the HTTP status, or `error` if none came. */
export type RequestObserver = (verb: string, code: string) => void;

export interface Observers {
  onRequest?: RequestObserver;
  /** The `Date` of each answer, NaN if it has none, and the milliseconds that it took to come. */
  onDate?: (date: number, waited: number) => void;
}

/** Asking the library reads files, or even runs a plugin, so its answer is kept this long. */
const CREDENTIALS_LIFETIME = 10 * SECOND;

/** Authenticated HTTP to one API server, over connections that are kept open. */
export class Transport {
  private readonly scheme: typeof http | typeof https;
  private readonly agent: http.Agent;
  private readonly retryAfter = new RetryAfter();
  private credentials: { options: Promise<https.RequestOptions>; until: number } | undefined;

  constructor(
    private readonly destination: Destination,
    private readonly observers: Observers = {},
  ) {
    this.scheme = destination.server.protocol === 'http:' ? http : https;
    // The API server drops a connection that is idle for 90 seconds, so let go of it first.
    const pooling = { keepAlive: true, maxFreeSockets: 64, timeout: MINUTE };
    const proxied = this.scheme === https ? proxyAgent(pooling) : undefined;
    this.agent = proxied ?? new this.scheme.Agent(pooling);
  }

  /** The answer as JSON, or as text if it is not JSON. */
  async send(call: Call): Promise<unknown> {
    const response = await this.open(call);
    try {
      return await readBody(response);
    } catch (cause) {
      throw this.unanswered(cause);
    }
  }

  /** Resolves at the headers of a successful answer. The deadline goes on running for its body. */
  async open(call: Call): Promise<http.IncomingMessage> {
    const ends = performance.now() + call.timeout;
    const request = `${call.method} ${call.path}`;
    for (let timeout = call.timeout; ;) {
      const refusal = this.retryAfter.pending(request);
      if (refusal) {
        // A write rests on what was just read, so it is refused rather than sent late.
        if (call.method !== 'GET' || refusal.until >= ends) throw refusal.error;
        await sleep(Math.ceil(refusal.until - performance.now()), undefined, {
          signal: call.signal,
        });
        timeout = Math.ceil(ends - refusal.until);
      }
      const response = await this.answerTo({ ...call, timeout });
      const code = response.statusCode ?? 0;
      if (code >= 200 && code < 300) return response;
      if (code === 401) this.credentials = undefined;
      const error = toApiError(await readBody(response).catch(() => ''), code);
      if (!this.retryAfter.note(request, error, response.headers['retry-after'])) throw error;
    }
  }

  close(): void {
    this.agent.destroy();
  }

  private async answerTo(call: Call): Promise<http.IncomingMessage> {
    const { onRequest, onDate } = this.observers;
    const sentAt = performance.now();
    let response: http.IncomingMessage;
    try {
      response = await this.exchange(call);
    } catch (cause) {
      if (!call.signal?.aborted) onRequest?.(call.verb, 'error');
      throw this.unanswered(cause);
    }
    onDate?.(Date.parse(response.headers.date ?? ''), performance.now() - sentAt);
    onRequest?.(call.verb, String(response.statusCode ?? 0));
    return response;
  }

  private unanswered(cause: unknown): Error {
    return new Error(`no answer from the API server ${this.destination.server.origin}`, { cause });
  }

  private exchange(call: Call): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
      let current: http.ClientRequest | http.IncomingMessage | undefined;
      let over = false;
      const finish = (): void => {
        over = true;
        clearTimeout(timer);
        call.signal?.removeEventListener('abort', cancel);
      };
      const fail = (error: Error): void => {
        finish();
        reject(error);
        current?.destroy(error);
      };
      const cancel = (): void => fail(new Error('cancelled'));
      const expire = (): void => fail(new Error(`timed out after ${formatDuration(call.timeout)}`));
      const timer = setTimeout(expire, call.timeout);
      call.signal?.addEventListener('abort', cancel);
      if (call.signal?.aborted) cancel();

      const attempt = (options: https.RequestOptions): void => {
        if (over) return;
        const request = this.request(call, options);
        current = request;
        request.on('response', (response) => {
          current = response.on('close', finish).on('error', finish);
          resolve(response);
        });
        request.on('error', (error) => {
          // The server may have closed a kept connection just then. Only a read is safe to repeat.
          const repeatable = call.method === 'GET' && request.reusedSocket && current === request;
          if (repeatable) attempt(options);
          else fail(error);
        });
      };
      this.authenticate().then(attempt).catch(fail);
    });
  }

  private request(call: Call, options: https.RequestOptions): http.ClientRequest {
    const { server } = this.destination;
    const body = call.body === undefined ? undefined : Buffer.from(JSON.stringify(call.body));
    const request = this.scheme.request(server, {
      ...options,
      method: call.method,
      path: server.pathname.replace(/\/$/, '') + call.path,
    });
    request.setHeader('Accept', 'application/json, */*');
    request.setHeader('User-Agent', 'node-remediator');
    if (body) {
      request.setHeader('Content-Type', call.contentType ?? 'application/json');
      request.setHeader('Content-Length', body.length);
    }
    return request.end(body);
  }

  private authenticate(): Promise<https.RequestOptions> {
    if (!this.credentials || performance.now() > this.credentials.until) {
      const options = this.loadCredentials();
      this.credentials = { options, until: performance.now() + CREDENTIALS_LIFETIME };
      options.catch(() => (this.credentials = undefined));
    }
    return this.credentials.options;
  }

  private async loadCredentials(): Promise<https.RequestOptions> {
    const { config } = this.destination;
    const options: https.RequestOptions = {};
    try {
      await config.applyToHTTPSOptions(options);
    } catch (cause) {
      throw new Error('cannot get the credentials that the kubeconfig names', { cause });
    }
    const { proxyUrl, tlsServerName } = config.getCurrentCluster() ?? {};
    // The library's agent knows the kubeconfig's proxy, but opens a connection for every request.
    return proxyUrl ? options : { ...options, servername: tlsServerName, agent: this.agent };
  }
}

async function readBody(response: http.IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  const stream: AsyncIterable<Buffer> = response;
  for await (const chunk of stream) chunks.push(chunk);
  return jsonOrText(Buffer.concat(chunks).toString());
}
