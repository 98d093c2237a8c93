import { describe, it } from 'vitest';
import { Conflict } from '../../src/cluster/port.js';
import type { OpenStage } from './stage.js';

const status = (revision: number) =>
  ({
    phase: 'Observed',
    reason: 'Recorded',
    message: '',
    since: '2026-03-02T09:00:00.000Z',
    format: 2,
    revision,
  }) as const;

export function reportStoreContract(open: OpenStage) {
  async function withReport() {
    const stage = await open();
    const name = stage.pool;
    const draft = { metadata: { name }, spec: { nodeName: name, nodeUID: 'uid', alerts: [] } };
    return {
      ...stage,
      name,
      draft,
      report: await stage.reports.create({ ...draft, status: status(1) }),
    };
  }

  describe('ReportStore', () => {
    it('creates a report once, without its status, and caches it at once', async ({ expect }) => {
      const { reports, otherReports, report, draft, name } = await withReport();

      const given = { uid: expect.any(String), resourceVersion: expect.any(String) };
      expect(report).toEqual({ ...draft, metadata: { name, ...given } });
      expect(reports.cached(name)).toEqual(report);
      expect([...reports.all()]).toContainEqual(report);
      await expect(otherReports.create(draft)).rejects.toThrow(Conflict);
      expect(await reports.read('nothing')).toBeUndefined();
    });

    it('writes spec and status apart', async ({ expect }) => {
      const { reports, report } = await withReport();
      const spec = { ...report.spec, pool: 'web' };

      const first = await reports.replaceStatus({ ...report, spec, status: status(1) });
      const second = await reports.replaceSpec({ ...first, spec, status: status(2) });

      expect([first.spec, first.status]).toEqual([report.spec, status(1)]);
      expect([second.spec, second.status]).toEqual([spec, status(1)]);
    });

    it('refuses either write after the other has come first', async ({ expect }) => {
      const { reports, otherReports, report, name } = await withReport();
      const newer = await otherReports.replaceSpec({
        ...report,
        spec: { ...report.spec, pool: 'a' },
      });

      await expect(reports.replaceStatus({ ...report, status: status(1) })).rejects.toThrow(
        Conflict,
      );
      const newest = await reports.replaceStatus({ ...newer, status: status(1) });
      await expect(otherReports.replaceSpec(newer)).rejects.toThrow(Conflict);

      expect(await otherReports.read(name)).toEqual(newest);
    });

    it('gives a write that changes nothing no new version', async ({ expect }) => {
      const { reports, report } = await withReport();

      expect(await reports.replaceSpec(report)).toEqual(report);
    });

    it('tells its listeners once of each version, its own writes included', async ({ expect }) => {
      const { reports, otherReports, report, name, eventually } = await withReport();
      const seen = [];
      reports.onChange(
        (changed) => changed === name && seen.push(reports.cached(name)?.status.revision),
      );

      const first = await reports.replaceStatus({ ...report, status: status(1) });
      await otherReports.replaceStatus({ ...first, status: status(2) });
      await eventually(() => seen.includes(2));
      await otherReports.remove(name);
      await eventually(() => !reports.cached(name));

      expect(seen).toEqual([1, 2, undefined]);
    });

    it("is up to date with another's writes after a refresh", async ({ expect }) => {
      const { reports, otherReports, report, name } = await withReport();
      const written = await reports.replaceStatus({ ...report, status: status(1) });

      await otherReports.refresh();

      expect(otherReports.cached(name)).toEqual(written);
    });

    it('removes a report twice without complaint, and then refuses to write it', async ({
      expect,
    }) => {
      const { reports, report, name } = await withReport();

      await reports.remove(report.metadata.name);
      await reports.remove(report.metadata.name);

      expect(reports.cached(name)).toBeUndefined();
      await expect(reports.replaceSpec(report)).rejects.toThrow(Conflict);
      await expect(reports.replaceStatus({ ...report, status: status(1) })).rejects.toThrow(
        Conflict,
      );
    });
  });
}
