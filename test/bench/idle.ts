import { get } from 'node:http';
import { join } from 'node:path';
import { startPart, startProcess } from '../lab/process.js';
import type { Replica } from '../lab/receivers.js';
import { sleep } from '../lab/wait.js';
import { loggedAt, type Stage } from './stage.js';
import type { Note } from './table.js';
import { cpuOf, memoryOf, metricsOf, seriesOf, sumOf } from './usage.js';

const SETTLE_SECONDS = 20;
const IDLE_SECONDS = 60;
/** Seconds between the kubelet's probes and Prometheus' scrapes, as the chart sets them. */
const VISITS = { '/readyz': 5, '/healthz': 10, '/metrics': 30 };

function startBareWatcher({ controlPlane: { url, ca, token } }: Stage) {
  return startPart(async (cleanup) => {
    const folder = cleanup.folder('bare-watcher');
    const command = [process.execPath, join(import.meta.dirname, 'bare-watcher.js')];
    const env = { SERVER: url, CA: ca, TOKEN: token };
    const started = Date.now();
    const watcher = cleanup.add(startProcess({ name: 'bare-watcher', folder, command, env }));
    await watcher.ready(() => loggedAt(watcher, 'ready'));
    return { pid: watcher.pid, startMillis: loggedAt(watcher, 'ready') - started };
  });
}

/** Leaves the receiver alone but for its visitors. Returns what each process used meanwhile. */
export async function idle(receiver: Replica, seconds: number, pids = [receiver.pid]) {
  const started = performance.now();
  const usages = pids.map((pid) => ({ pid, cpuBefore: cpuOf(pid), resident: 0 }));
  for (let second = 0; second < seconds; second++) {
    for (const [path, period] of Object.entries(VISITS)) {
      if (second % period === 0)
        get(receiver.url + path, { agent: false }, (answer) => answer.resume());
    }
    await sleep(1000);
    for (const each of usages) each.resident = Math.max(each.resident, memoryOf(each.pid).resident);
  }
  return usages.map(({ pid, cpuBefore, resident }) => ({
    resident,
    millicores: (1000 * (cpuOf(pid) - cpuBefore)) / (performance.now() - started),
  }));
}

export async function measureIdle(stage: Stage, note: Note) {
  const floor = await startBareWatcher(stage);
  const receiver = await stage.startReceiver('idle');
  await idle(receiver, SETTLE_SECONDS);
  const [before, calls] = [await metricsOf(receiver), stage.cloud.calls.length];
  const [ours, bare] = await idle(receiver, IDLE_SECONDS, [receiver.pid, floor.pid]);
  const after = await metricsOf(receiver);
  const requests = (page: string) => sumOf(page, /^node_remediator_kubernetes_requests_total/);

  note('start', receiver.startMillis, floor.startMillis);
  note('idleMemory', ours.resident, bare.resident);
  note('idleCpu', ours.millicores, bare.millicores);
  note('idleAwsCalls', stage.cloud.calls.length - calls);
  note('idleRequests', requests(after) - requests(before));
  note('idleSeries', seriesOf(after).length);
  await Promise.all([receiver.stop('SIGTERM'), floor.stop()]);
}
