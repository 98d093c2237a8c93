import { expect, it } from 'vitest';
import { describeVictims } from '../../src/history/sentences.js';
import { archive, outlineOf } from '../../src/reports/archive.js';
import { storedReport } from '../../src/reports/schema.js';
import { alert, killed, NOW, report, sumUp } from '../history/reports.js';
import { readRecordings, reportAfter } from './upgrade/recording.js';

const OOM = 'OOMKilling';

it('gives the same history from outlines as from the stored reports of a release', () => {
  const reports = readRecordings()
    .map(({ writes }) => reportAfter(writes))
    .map(({ name, spec, status }) => storedReport.parse({ metadata: { name }, spec, status }))
    .filter(({ status }) => !status.repair);
  const figures = sumUp(reports, 0);
  expect(figures.total.repairs.Repaired).toBeGreaterThan(3);

  const outlines = reports.map((each) => outlineOf(archive(each, NOW)));

  expect(sumUp(outlines, 0)).toEqual(figures);
});

it("remembers this week's victims for notices, and no older ones", () => {
  const on = (name, hours) =>
    report(name, [alert(OOM, [hours])], { victims: [killed('Deployment shop/cart', hours)] });
  const [recent, old] = [on('b', 48), on('c', 200)].map((each) => archive(each, NOW));

  expect(old.recentVictims).toBeUndefined();
  expect(describeVictims(on('a', 1), [OOM], NOW, [recent.recentVictims])[0]).toContain(
    '1 other node this week (b)',
  );
});
