import type { TestProject } from 'vitest/node';
import { startCloud } from './cloud/index.js';
import { startMotoServer } from './cloud/moto.js';
import { type AlertmanagerServer, IDLE, startAlertmanager } from './monitoring.js';
import { startPart } from './process.js';

declare module 'vitest' {
  interface ProvidedContext {
    oldAlertmanager: AlertmanagerServer;
  }
}

/** Starts what would cost a test file a long wait, once for all of them. */
export async function setup(project: TestProject) {
  const { stop } = await startPart(async (cleanup) => {
    // A receiver that pulls believes no absence from an Alertmanager under two minutes old.
    const { address, configFile } = cleanup.add(await startAlertmanager(IDLE));
    project.provide('oldAlertmanager', { address, configFile });
    // moto takes longer to load its services than Kubernetes takes to start.
    process.env.LAB_MOTO = await startMotoServer(cleanup);
    // Python's imports are not safe from several labs' first calls at once.
    await (await startCloud()).stop();
    return {};
  });
  return stop;
}
