import { Readable } from 'node:stream';
import { expect, it, onTestFinished } from 'vitest';
import { KubernetesReportStore } from '../../src/reports/kubernetes-store.js';
import { eachReport } from '../../src/reports/listing.js';
import { listOf, mockApi, object, QUICK, spyLog } from '../cluster/mock-api.js';

const LABEL = 'node-remediator.dev/archived';
const spec = { nodeName: 'n', nodeUID: 'u', alerts: [] };
const [live, old] = [
  object('live', 1, { spec }),
  object('old', 2, { spec, metadata: { labels: { [LABEL]: '1d' } } }),
];

/** It has `count` reports, and shows two of them. */
function server(count: number, { patch } = {}) {
  return mockApi((call) => {
    const { watch, limit, resourceVersionMatch, labelSelector } = call.query;
    if (watch) return;
    if (call.method === 'PATCH') return patch ? patch(call) : call.reply(object('live', 9));
    if (resourceVersionMatch) return call.reply(listOf(9, labelSelector ? [live] : [live, old]));
    if (limit !== '1') return call.reply(listOf(9, [live, old]));
    call.reply({ metadata: { remainingItemCount: count - 1, continue: 'on' }, items: [live] });
  });
}

async function refreshed({ api, calls }) {
  const store = new KubernetesReportStore({ api, log: spyLog(), timing: QUICK, label: '1d' });
  onTestFinished(() => store.stop());
  await store.start();
  await store.refresh();
  expect([...store.all()].map(({ metadata }) => metadata.name)).toEqual(['live']);
  return calls
    .filter(({ query }) => !query.watch)
    .map(({ method, query }) =>
      query.limit ? `${query.limit} at a time` : (query.resourceVersion ?? method),
    );
}

it('starts from any cached list, and leads only on one that is as new as its own write', async () => {
  const mock = await server(1000);

  expect(await refreshed(mock)).toEqual(['0', '1 at a time', 'PATCH', '9']);
  const selected = [
    mock.calls.findLast(({ query }) => query.resourceVersionMatch),
    await mock.watch(1),
  ];
  for (const { query } of selected) expect(query.labelSelector).toBe(`${LABEL}!=1d`);
});

it('writes nothing where there are few reports', async () => {
  expect(await refreshed(await server(20))).toEqual(['0', '1 at a time', '100 at a time']);
});

it('reads every report if it may not write', async () => {
  const mock = await server(1000, { patch: (call) => call.refuse(403, 'no') });

  expect(await refreshed(mock)).toEqual(['0', '1 at a time', 'PATCH', '100 at a time']);
});

it('gives each report once when the long answer is cut short', async () => {
  const [second, third] = ['second', 'third'].map((name) => object(name, 3, { spec }));
  const { api } = await mockApi(({ query, reply, response }) => {
    if (query.resourceVersionMatch)
      response.end(`{"items":[${JSON.stringify(old)},${JSON.stringify(live)},{"meta`);
    else if (query.continue) reply(listOf(9, [second, old, third]));
    else reply({ metadata: { remainingItemCount: 1000, continue: 'on' }, items: [live] });
  });

  const reports = await Readable.from(eachReport(api)).toArray();

  expect(reports.map(({ metadata }) => metadata.name)).toEqual(['live', 'old', 'second', 'third']);
});
