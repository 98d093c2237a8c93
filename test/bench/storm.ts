import { REPORTS } from '../lab/control-plane.js';
import type { KubeObject } from '../lab/kube.js';
import { waitFor } from '../lab/wait.js';
import { killEvent } from './objects.js';
import { deliver, forEach, type Stage, webhookBody } from './stage.js';
import type { Note } from './table.js';
import { memoryOf, metricsOf, seriesOf, sumOf, timed } from './usage.js';

const OUR_WRITES =
  /^apiserver_request_total.*resource="(nodeissuereports|events)".*verb="(POST|PUT|PATCH|DELETE)"/;

/** As the API server counts them. */
const countWrites = async ({ kube }: Stage) => sumOf((await kube.get('/metrics')).text, OUR_WRITES);

/** Resolves to the count of writes, once it has stood still for two seconds. */
async function untilQuiet(stage: Stage) {
  let last = -1;
  const isQuiet = async () => last === (last = await countWrites(stage));
  await waitFor('the writes to end', isQuiet, { interval: 2000, timeout: 300_000 });
  return last;
}

/** The same reports, one create each, with no receiver running. */
async function floorFor(stage: Stage, reports: KubeObject[]) {
  const kube = await stage.connectAsReceiver();
  const millis = await timed(() =>
    forEach(reports, ({ apiVersion, kind, metadata: { name }, spec }) =>
      kube.create(REPORTS, { apiVersion, kind, metadata: { name }, spec }),
    ),
  );
  kube.stop();
  await stage.removeReports();
  return millis;
}

/** The two kills behind each node's alert, which the receiver keeps in memory and copies. */
export async function recordKills({ inBulk, hosts }: Stage) {
  const events = hosts.flatMap((machine) => [4211, 4388].map((pid) => killEvent(machine, pid)));
  await inBulk(events, (client, event) =>
    client.create('/api/v1/namespaces/default/events', event),
  );
}

export async function measureStorm(stage: Stage, note: Note, webhooks: 'one' | 'each') {
  const receiver = await stage.startReceiver(`storm-${webhooks}`, {
    limits: { newNodeGrace: '0s' },
  });
  const alerts = stage.hosts.map(({ name }) => stage.alert('NodeOOMKilling', name));
  const bodies = (webhooks === 'one' ? [alerts] : alerts.map((each) => [each])).map(webhookBody);
  const send = () => Promise.all(bodies.map((body) => deliver(receiver, body)));
  await stage.announce(alerts);

  const started = Date.now();
  const stored = await timed(send);
  const writes = await untilQuiet(stage);
  const again = await timed(send);
  note('repeatWrites', (await untilQuiet(stage)) - writes);
  note('stormSeries', seriesOf(await metricsOf(receiver)).length);
  note(`${webhooks}Memory`, memoryOf(receiver.pid).peak);
  await receiver.stop('SIGTERM');
  // The next receiver would give each alert that still fires a report.
  await stage.announce(alerts.map((alert) => ({ ...alert, status: 'resolved' })));

  const reports = await stage.kube.list(`${REPORTS}?resourceVersion=0`);
  await stage.removeReports();
  const judged = reports
    .filter(({ status }) => status)
    .map(({ status }) => Date.parse(status.since));
  if (judged.length !== alerts.length) {
    throw new Error(
      `${alerts.length} alerts left ${reports.length} reports, ${judged.length} with a status`,
    );
  }
  note(`${webhooks}Stored`, stored, await floorFor(stage, reports));
  if (webhooks === 'each') return;
  note('judged', Math.max(...judged) - started);
  note('repeat', again);
}
