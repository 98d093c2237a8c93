import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { get } from 'node:https';
import { finished } from 'node:stream/promises';
import { promisify } from 'node:util';
import { ARCHIVED_LABEL } from '../../src/reports/archive.js';
import { DAY } from '../../src/support/duration.js';
import { REPORTS } from '../lab/control-plane.js';
import { PROGRAM } from '../lab/program.js';
import type { Replica } from '../lab/receivers.js';
import { waitFor } from '../lab/wait.js';
import { readRecordings, reportAfter } from '../reports/upgrade/recording.js';
import { takeOver } from './repair.js';
import { REPORT_KEYS, type Stage } from './stage.js';
import type { Note } from './table.js';
import { median, memoryOf, metricsOf, sumOf, timed } from './usage.js';

const PER_NODE = 10;
const BYTES = 5000;
const SPAN = 29 * DAY;
const NAME = 'gone.ec2.internal';

/** A replacement as the first release stored it, filled up with console output. */
async function storedReplacement({ kube }: Stage, labels: object) {
  const { writes } = readRecordings().find(({ story }) => story === 'replace');
  const { spec, status } = reportAfter(writes);
  status.evidence.console = NAME.padEnd(
    BYTES - JSON.stringify({ spec, status }).length,
    ' console',
  );
  const created = await kube.create(REPORTS, {
    apiVersion: 'node-remediator.dev/v1alpha1',
    kind: 'NodeIssueReport',
    metadata: { name: NAME, labels },
    spec: { ...spec, nodeName: NAME },
  });
  const stored = await kube.replace(`${REPORTS}/${NAME}/status`, { ...created, status });
  await kube.delete(`${REPORTS}/${NAME}`);
  return stored;
}

/** Ten reports of Nodes that are gone for each one that lives, spread over a month. */
async function storeGoneReports(stage: Stage, labels: object) {
  const count = PER_NODE * stage.size;
  const model = await storedReplacement(stage, labels);
  const text = JSON.stringify(model);
  await stage.plant(count, (index) => {
    const goneAt = Date.now() - 1.1 * DAY - ((SPAN - DAY) * index) / count;
    const shift = goneAt - Date.parse(model.status.nodeGoneAt);
    const name = `ip-10-9-${index >> 8}-${index & 255}.ec2.internal`;
    const copy = text
      .replace(/\d{4}-\d\d-\d\dT[\d:]+\.\d+Z/g, (time) =>
        new Date(Date.parse(time) + shift).toISOString(),
      )
      .replace(/i-0{8}/g, `i-${(index + 1).toString(16).padStart(8, '0')}`)
      .replaceAll(NAME, name)
      .replaceAll(model.spec.nodeUID, randomUUID());
    return { key: REPORT_KEYS + name, path: `${REPORTS}/${name}`, object: JSON.parse(copy) };
  });
  return count;
}

async function untilSummedUp(receiver: Replica, count: number) {
  const repairs = async () => sumOf(await metricsOf(receiver), /^node_remediator_history_repairs/);
  const patience = { timeout: 300_000, interval: 2000 };
  await waitFor('the history to be summed up', async () => (await repairs()) >= count, patience);
}

/** The bytes are received and dropped. */
async function listFromCache({ controlPlane: { url, ca, token } }: Stage) {
  const options = { ca, headers: { authorization: `Bearer ${token}` } };
  const [response] = await once(get(`${url}${REPORTS}?resourceVersion=0`, options), 'response');
  await finished(response.resume());
  if (response.statusCode !== 200) throw new Error(`The list answered ${response.statusCode}`);
}

/** Prints the process's peak memory as it ends. */
const PEAK = `data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;

async function measureCommand(stage: Stage, note: Note, count: number) {
  const floor = await timed(() => listFromCache(stage));
  const started = performance.now();
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ['--import', PEAK, ...stage.profiling('history-command'), PROGRAM, 'history', '-o', 'json'],
    { env: { KUBECONFIG: stage.controlPlane.kubeconfig } },
  );
  if (JSON.parse(stdout).total.faults < count) throw new Error(`history missed faults: ${stdout}`);
  note('historyCommand', performance.now() - started, floor);
  note('historyCommandMemory', Number(stderr.trim().split('\n').at(-1)) / 1024);
}

/** The same starts before and after the old reports are stored, with the label that a leader gives them. */
export async function measureHistory(stage: Stage, note: Note, rounds: number) {
  const bare = [];
  for (let round = 0; round < rounds; round++) {
    const { receiver, toReboot } = await takeOver(stage);
    await receiver.stop('SIGTERM');
    bare.push({ start: receiver.startMillis, toReboot });
  }
  const count = await storeGoneReports(stage, { [ARCHIVED_LABEL]: '1d' });
  for (let round = 1; round <= rounds; round++) {
    const { receiver, toReboot } = await takeOver(stage);
    note('historyStart', receiver.startMillis, median(bare.map((each) => each.start)));
    note('historyTakeOver', toReboot, median(bare.map((each) => each.toReboot)));
    if (round === rounds) await untilSummedUp(receiver, count);
    note('historyMemory', memoryOf(receiver.pid).peak);
    await receiver.stop('SIGTERM');
  }
  await measureCommand(stage, note, count);
}

/** The first start after an upgrade, when no report has the label. */
export async function measureUpgrade(stage: Stage, note: Note) {
  await stage.removeReports();
  const count = await storeGoneReports(stage, {});
  const receiver = await stage.startReceiver('upgrade');
  await untilSummedUp(receiver, count);
  note('upgradeStart', receiver.startMillis);
  note('upgradeMemory', memoryOf(receiver.pid).peak);
  const labelled = () =>
    stage.kube.list(`${REPORTS}?resourceVersion=0&labelSelector=${ARCHIVED_LABEL}`);
  await waitFor('the labelling to begin', async () => (await labelled()).length, {
    interval: 1000,
  });
  await receiver.stop('SIGTERM');
}
