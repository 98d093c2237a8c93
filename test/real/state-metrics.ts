import { answers, freePort, LOOPBACK } from '../lab/network.js';
import { type Cleanup, startProcess } from '../lab/process.js';
import { realProgram } from './programs.js';

/** The real kube-state-metrics, with its default series of Nodes and those of pods that the rules read. Resolves to its address. */
export async function startStateMetrics(cleanup: Cleanup, kubeconfig: string) {
  const port = await freePort();
  const command = [
    realProgram('LAB_KUBE_STATE_METRICS'),
    `--kubeconfig=${kubeconfig}`,
    '--resources=nodes,pods',
    '--metric-allowlist=^kube_node_.*$,^kube_pod_(info|start_time|container_status_waiting_reason)$',
    `--host=${LOOPBACK}`,
    `--port=${port}`,
    `--telemetry-host=${LOOPBACK}`,
    `--telemetry-port=${await freePort()}`,
  ];
  const folder = cleanup.folder('state-metrics');
  const server = cleanup.add(startProcess({ name: 'kube-state-metrics', folder, command }));
  await server.ready(() => answers(`http://${LOOPBACK}:${port}/metrics`));
  return `${LOOPBACK}:${port}`;
}
