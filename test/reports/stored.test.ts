import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { entryOf } from '../../src/policy/steps/registry.js';
import { storedReport } from '../../src/reports/schema.js';

// Each file holds what one version wrote in the simulator. Add files; never change one.
const folder = join(import.meta.dirname, 'stored');

const files = readdirSync(folder).filter((name) => name.endsWith('.json'));

/** What a script would read, and finds as it was. */
const UNCHANGED =
  `phase reason message since conditions awaitingApproval needs held owner nodePool evidence
  machine victims unplannedBoots detectorMessages notices request repairCount revision`.split(
    /\s+/,
  );

/** The bookkeeping whose meaning other fields have taken over. */
const REPLACED = /^(handled|follows|cordonDue|parkedAt|claim|fence|cordons|room)$/;

function textsIn(value) {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object') return [];
  return Object.entries(value).flatMap(([key, each]) => (REPLACED.test(key) ? [] : textsIn(each)));
}

const outline = ({ id, cause, startedAt, endedAt, ending, disrupted, successorID, steps }) => ({
  ...{ id, cause, startedAt, endedAt, ending, disrupted, successorID },
  steps: steps.map(({ step, stage, startedAt, endedAt, outcome, reason, message }) => [
    ...[step, stage, startedAt, endedAt, outcome, reason, message],
  ]),
});

describe.each(files)('what %s stored', (file) => {
  const {
    reports,
    stages,
    nodePoolStages = [],
  } = JSON.parse(readFileSync(join(folder, file), 'utf8'));

  it.each(Object.entries(reports))('opens whole: %s', (_name, report) => {
    const { metadata, spec, status } = storedReport.parse(report);
    const old = report.status;

    expect({ metadata, spec }).toEqual({ metadata: report.metadata, spec: report.spec });
    if (!old) return expect(status).toBeUndefined();
    for (const field of UNCHANGED) expect(status[field], field).toEqual(old[field]);
    expect(status.history?.map(outline)).toEqual(old.history?.map(outline));
    expect(status.repair && outline(status.repair)).toEqual(old.repair && outline(old.repair));
    expect(status.failure).toEqual(old.failure && { ...old.failure, cordonDue: undefined });
    expect(status.detached ?? {}).toMatchObject(old.detached ?? {});
    expect(status.fence?.disrupted).toEqual(old.fence?.disrupted);
    if (old.room?.node) expect(status.room.hosts).toEqual([old.room.node.nodeName]);
    const kept = JSON.stringify(status);
    expect(textsIn(old).filter((text) => !kept.includes(JSON.stringify(text)))).toEqual([]);
  });

  it.each(Object.entries(reports))('is migrated only once: %s', (_name, report) => {
    const opened = storedReport.parse(report);
    expect(storedReport.parse(opened)).toEqual(opened);
  });

  const underWay = Object.values(reports).find(({ status }) => status?.repair?.steps.length);
  const resumedAt = (step) => (stage) => {
    const report = structuredClone(underWay);
    Object.assign(report.status.repair.steps.at(-1), { step, stage, endedAt: undefined });
    return storedReport.parse(report).status.repair.steps.at(-1).stage;
  };

  it('can be resumed at any stage of a replacement in a NodePool', () => {
    expect(entryOf('replace').claimStages).toEqual(
      expect.arrayContaining(nodePoolStages.map(resumedAt('replace'))),
    );
  });

  it.each(Object.entries(stages))('can be resumed at any stage of %s', (step, names) => {
    expect(entryOf(step).stages).toEqual(expect.arrayContaining(names.map(resumedAt(step))));
  });
});
