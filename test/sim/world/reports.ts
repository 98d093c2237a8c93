import { Conflict } from '../../../src/cluster/port.js';
import { reportSchema, type Report } from '../../../src/reports/schema.js';
import type { World } from '../world.js';

function deepFreeze(value) {
  for (const key in value) if (typeof value[key] === 'object') deepFreeze(value[key]);
  return Object.freeze(value);
}

/** The API server's NodeIssueReports, with a status subresource. */
export class Reports {
  byName = new Map<string, Report>();
  version = 0;
  /** Those that someone's finalizer keeps. */
  finalized = new Set<string>();
  /** The value of the archive's label, on those that have it. */
  labels = new Map<string, string>();
  onChange: ((report: Report, before?: Report) => void)[] = [];

  constructor(private world: World) {}

  create({ metadata, spec }: Report) {
    if (this.byName.has(metadata.name)) throw new Conflict(`${metadata.name} already exists`);
    return this.put({ metadata: { ...metadata, uid: `report-${this.version}` }, spec }, 'spec');
  }

  replaceSpec(report: Report) {
    return this.put({ ...this.current(report), spec: report.spec }, 'spec');
  }

  replaceStatus(report: Report) {
    return this.put({ ...this.current(report), status: report.status }, 'status');
  }

  /** Like any write it makes a new version, and it changes neither spec nor status. */
  label(metadata: Report['metadata'], value: string | undefined) {
    const { name } = metadata;
    const before = this.current({ metadata });
    if (this.labels.get(name) === value) return before;
    if (value) this.labels.set(name, value);
    else this.labels.delete(name);
    const resourceVersion = String(++this.version);
    const stored = Object.freeze({ ...before, metadata: { ...before.metadata, resourceVersion } });
    this.byName.set(name, stored);
    this.publish(name, this.version, stored);
    return stored;
  }

  remove(name: string) {
    if (this.finalized.has(name) || !this.byName.delete(name)) return;
    this.labels.delete(name);
    this.world.timeline.note('report', `${name} is removed`);
    const { karpenter, actions, gpus } = this.world;
    for (const owned of [karpenter.placeholders, actions, gpus]) owned.collect(name);
    this.publish(name, ++this.version);
  }

  private current({ metadata }: Pick<Report, 'metadata'>) {
    const stored = this.byName.get(metadata.name);
    if (!stored || stored.metadata.resourceVersion !== metadata.resourceVersion) {
      throw new Conflict(`${metadata.name} has changed`);
    }
    return stored;
  }

  private put(report: Report, part: 'spec' | 'status') {
    const { name, uid } = report.metadata;
    const before = this.byName.get(name);
    const parsed = reportSchema.shape[part].safeParse(JSON.parse(JSON.stringify(report[part])));
    if (!parsed.success) throw this.world.fail(`${name} does not fit its schema: ${parsed.error}`);
    // Like the API server, which gives a write that changes nothing no new version.
    if (before && JSON.stringify(before[part]) === JSON.stringify(parsed.data)) return before;

    const metadata = { name, uid, resourceVersion: String(++this.version) };
    const stored = Object.freeze({ ...report, metadata, [part]: deepFreeze(parsed.data) });
    this.byName.set(name, stored);
    this.narrate(stored, before);
    for (const listener of this.onChange) listener(stored, before);
    this.publish(name, this.version, stored);
    return stored;
  }

  private publish(name: string, version: number, report?: Report) {
    for (const replica of this.world.replicas) replica.reports.changed(name, version, report);
  }

  private narrate({ spec, status }: Report, before?: Report) {
    const stage = (each) => {
      const run = each?.repair?.steps.at(-1);
      return run ? ` [${run.step} ${run.outcome ?? run.stage}]` : '';
    };
    const line = (each) => each && `${each.phase}/${each.reason}${stage(each)}`;
    if (line(status) === line(before?.status)) return;
    this.world.timeline.note('report', `${spec.nodeName} ${line(status)}: ${status.message}`);
  }
}
