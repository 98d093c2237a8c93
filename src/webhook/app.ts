import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import { describeError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import { hasToken } from './auth.js';
import { BodyReader } from './body.js';
import type { Intake } from './intake.js';
import { LIMITS, Refusal } from './limits.js';
import { payloadSchema } from './payload.js';

export interface WebhookObserver {
  webhookAnswered(code: number, seconds: number): void;
  alertsTruncated(count: number): void;
}

export interface AppServices {
  token: () => string;
  intake: Intake;
  /** Why alerts cannot be recorded now, if they cannot. */
  notReady: () => string | undefined;
  /** Undefined until the nodes are known. */
  probeTargets: () => unknown;
  registry: Registry;
  observer: WebhookObserver;
  log: Log;
  uploadTime?: number;
}

type Route = (request: IncomingMessage, response: ServerResponse) => unknown;

/** On Node's own server, since a storm can bring a connection for every node at once. */
export function createApp(services: AppServices): Server {
  const { registry, notReady, log } = services;
  const routes = new Map<string, Route>([
    ['POST /webhook', receive(services)],
    ['GET /healthz', (_request, response) => send(response, 200, TEXT, 'ok\n')],
    [
      'GET /readyz',
      (_request, response) => {
        const obstacle = notReady();
        send(response, obstacle ? 503 : 200, TEXT, `${obstacle ?? 'ok'}\n`);
      },
    ],
    [
      'GET /metrics',
      async (_request, response) =>
        send(response, 200, registry.contentType, await registry.metrics()),
    ],
    [
      'GET /probes',
      (_request, response) => {
        // On an error Prometheus keeps the targets that it has; an empty list would drop them.
        const targets = services.probeTargets();
        sendJson(
          response,
          targets ? 200 : 503,
          targets ?? { error: 'the nodes are not known yet' },
        );
      },
    ],
  ]);
  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    try {
      const route = routes.get(routeOf(request));
      if (route) await route(request, response);
      else sendJson(response, 404, { error: 'not found' });
    } catch (error) {
      const code = error instanceof Refusal ? error.code : 503;
      const message = describeError(error);
      log.warn({ code, error: message }, 'refused a request');
      sendJson(response, code, { error: message });
    }
  };
  return createServer((request, response) => void answer(request, response));
}

/** Neither the case of the path nor a slash at its end counts, nor the host that a proxy leaves in. */
function routeOf({ method, url = '' }: IncomingMessage): string {
  const path = url.replace(/^https?:\/\/[^/]*|\/?(\?.*)?$/g, '').toLowerCase();
  return `${method === 'HEAD' ? 'GET' : method} ${path}`;
}

const TEXT = 'text/plain; charset=utf-8';

function send(response: ServerResponse, code: number, type: string, body: string): void {
  response.statusCode = code;
  response.setHeader('Content-Type', type).end(body);
}

function sendJson(response: ServerResponse, code: number, body: unknown): void {
  send(response, code, 'application/json; charset=utf-8', JSON.stringify(body));
}

function receive({ token, intake, observer, log, uploadTime }: AppServices): Route {
  const reader = new BodyReader(uploadTime ?? LIMITS.uploadTime);
  // Not async, and the list is handed over, so that a storm's payload is freed while it is stored.
  const take = (body: unknown): Promise<void> => {
    const payload = payloadSchema.safeParse(body);
    if (!payload.success)
      throw new Refusal(400, 'expected an Alertmanager payload with a list "alerts"');
    const { alerts, truncatedAlerts } = payload.data;
    if (alerts.length > LIMITS.alerts)
      throw new Refusal(413, `the body has over ${LIMITS.alerts} alerts`);
    if (truncatedAlerts > 0) {
      observer.alertsTruncated(truncatedAlerts);
      log.warn({ truncatedAlerts }, 'Alertmanager left alerts out: set max_alerts to 0');
    }
    return intake(alerts, nextTurn);
  };
  return async (request, response) => {
    const start = performance.now();
    response.on('finish', () => {
      observer.webhookAnswered(response.statusCode, (performance.now() - start) / 1000);
    });
    if (!hasToken(request, token)) {
      response.setHeader('WWW-Authenticate', 'Bearer');
      sendJson(response, 401, { error: 'wrong or missing token' });
      return;
    }
    await reader.read(request, take);
    sendJson(response, 200, { status: 'ok' });
  };
}
