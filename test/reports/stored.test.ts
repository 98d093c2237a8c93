import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stagesOf } from '../../src/repair/steps/index.js';
import { ownerOf } from '../../src/repair/steps/replace/owners.js';
import { reportSchema } from '../../src/reports/schema.js';

// Each file holds what one version wrote in the simulator. Add files; never change one.
const folder = join(import.meta.dirname, 'stored');

const files = readdirSync(folder).filter((name) => name.endsWith('.json'));

describe.each(files)('what %s stored', (file) => {
  const {
    reports,
    stages,
    nodePoolStages = [],
  } = JSON.parse(readFileSync(join(folder, file), 'utf8'));

  it.each(Object.entries(reports))('opens whole: %s', (_name, report) => {
    expect(reportSchema.parse(report)).toEqual(report);
  });

  it('can be resumed at any stage of a replacement in a NodePool', () => {
    const owner = ownerOf({ status: { owner: 'Karpenter' } });
    expect(stagesOf('replace', owner).map((stage) => stage.name)).toEqual(
      expect.arrayContaining(nodePoolStages),
    );
  });

  it.each(Object.entries(stages))('can be resumed at any stage of %s', (step, names) => {
    expect(stagesOf(step, ownerOf({ status: {} })).map((stage) => stage.name)).toEqual(
      expect.arrayContaining(names),
    );
  });
});
