import { once } from 'node:events';
import type { Server } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { pino } from 'pino';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { preloadClients } from '../cloud/preload.js';
import { loadReceiverConfig } from '../config/load.js';
import { Counters } from '../metrics/counters.js';
import { probeTargets } from '../probes/targets.js';
import { SECOND } from '../support/duration.js';
import type { Log } from '../support/log.js';
import { createApp } from '../webhook/app.js';
import { createAdapters, type Adapters } from './adapters.js';
import { startReceiver, type Receiver } from './receiver.js';
import { readSettings, type Settings } from './settings.js';

/** Within the 30 seconds that Kubernetes allows by default. */
const SHUTDOWN_GRACE = 20 * SECOND;

type Stage = 'starting' | 'serving' | 'stopping';

/** Runs the receiver until SIGTERM or SIGINT. */
export async function serve(options: { config?: string; listen: string }): Promise<void> {
  const config = loadReceiverConfig(options.config);
  const settings = readSettings(options.listen, process.env);
  const log = createLog(settings);
  const counters = new Counters(new Registry());
  // At its default of 10 ms, the event loop monitor would be most of an idle replica's CPU time.
  collectDefaultMetrics({ register: counters.registry, eventLoopMonitoringPrecision: 1000 });
  const adapters = createAdapters(config, settings, log, counters);
  const { cluster, reports, leadership } = adapters;
  const receiver = startReceiver(adapters);

  let stage: Stage = 'starting';
  const app = createApp({
    token: settings.token,
    intake: (alerts, pause) =>
      stage === 'starting'
        ? Promise.reject(new Error('still starting'))
        : receiver.record(alerts, pause),
    notReady: () => readinessObstacle(stage, adapters),
    probeTargets: () =>
      stage === 'starting' ? undefined : probeTargets(cluster.nodes(), config.probes),
    registry: counters.registry,
    observer: counters,
    log,
  });
  const server = app.listen({
    host: settings.host,
    port: settings.port,
    backlog: 4096,
  });
  await once(server, 'listening');
  log.info({ address: server.address(), dryRun: config.dryRun }, 'listening');

  const signal = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const started = Promise.all([cluster.start(), reports.start()]).then(() => {
    if (stage !== 'starting') return;
    stage = 'serving';
    leadership.start();
    log.info({}, 'ready');
    return preloadClients();
  });
  await Promise.race([signal, started.then(() => signal)]);
  stage = 'stopping';
  await shutDown(server, receiver, adapters);
}

function createLog({ logLevel }: Settings): Log {
  const log = pino({
    level: logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  // Node would print these over several lines, in the middle of the JSON.
  process.removeAllListeners('warning').on('warning', ({ message }) => log.warn({}, message));
  return log;
}

function readinessObstacle(stage: Stage, { cluster, reports }: Adapters): string | undefined {
  if (stage !== 'serving') return stage;
  return cluster.healthy() && reports.healthy() ? undefined : 'out of touch with the API server';
}

async function shutDown(server: Server, receiver: Receiver, adapters: Adapters): Promise<void> {
  const { log, leadership } = adapters;
  log.info({}, 'shutting down');
  const patience = delay(SHUTDOWN_GRACE, undefined, { ref: false });
  const closed = new Promise((resolve) => server.close(resolve));
  // The Lease is given up only once nothing acts any more. Past the grace it just runs out.
  const handedOver = receiver.stop().then(() => leadership.stop());
  await Promise.race([Promise.all([handedOver, closed]), patience]);
  log.info({}, 'stopped');
}
