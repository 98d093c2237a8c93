import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { expectNothingOfOurs } from '../../scenarios/karpenter-story.js';
import { expectNoMarks } from '../../scenarios/story.js';
import { elapsed } from '../../sim/world/timeline.js';
import {
  momentsOf,
  NODE,
  readRecordings,
  reportAfter,
  stageAfter,
  STORED,
  unlikeEarlier,
} from './recording.js';
import { replay } from './replay.js';
import { STORIES } from './stories.js';

const recordings = readRecordings();
const countNotices = (writes) => writes.filter(({ kind }) => kind === 'notice').length;

/** This version takes over when the old one has done that much of its recording. */
async function expectFinished(recording, done) {
  const story = STORIES[recording.story];
  const { world, node, invariants, calls } = await replay(story, done);
  const { spec, status } = reportAfter(done);
  expect(node.report.spec).toEqual(spec);
  expect(node.status?.revision).toBe(status?.revision);

  world.fleet.start();
  const state = () => `${node.phase}/${node.reason}`;
  await world.until(() => state() === story.ending && !node.status.repair, '1h');
  // Long enough for Alertmanager to repeat what still fires.
  await world.run('6m');

  expect(state()).toBe(story.ending);
  expect(calls).toEqual(story.calls);
  expect(world.notices.length).toBeGreaterThanOrEqual(countNotices(recording.writes));
  if (node.phase === 'Failed') {
    // A node whose repair fails under this version is kept cordoned until its problem is over.
    if (!status?.failure) expect(node.cordoned).toBe(true);
    for (const fault of node.faults) fault.clear();
    await world.until(() => !node.cordoned);
    await world.run('1m');
  }
  for (const machine of world.machines)
    if (machine.node && !machine.nodePool) expectNoMarks(machine);
  expectNothingOfOurs(world);
  await invariants.checkNothingLeft();
}

describe('taken over at any moment, a story ends as it should and no call is repeated', () => {
  const isNew = unlikeEarlier();
  const cases = recordings
    .map((recording) => ({ ...recording, moments: momentsOf(recording.writes).filter(isNew) }))
    .filter(({ moments }) => moments.length > 0);

  it.each(cases)('$story, begun by $version', async (recording) => {
    for (const done of recording.moments) {
      await expectFinished(recording, done).catch((error) => {
        const { at, kind } = done.at(-1);
        error.message = `After the ${kind} at ${elapsed(at)}: ${error.message}`;
        throw error;
      });
    }
  });
});

describe('what 0.1.0 stored', () => {
  const { reports, stages } = JSON.parse(readFileSync(join(STORED, '0.1.0.json'), 'utf8'));
  const its = recordings.filter(({ version }) => version === '0.1.0');

  it('is recorded at every stage that it could store', () => {
    const caught = new Set(its.flatMap(({ writes }) => momentsOf(writes)).map(stageAfter));
    const all = Object.keys(stages).flatMap((step) =>
      stages[step].map((name) => `${step} ${name}`),
    );

    // No repair starts for `record`, and KeepingEvidence neither waits nor fails.
    expect(all.filter((stage) => !caught.has(stage))).toEqual([
      'record Holding',
      'reboot KeepingEvidence',
      'replace KeepingEvidence',
    ]);
  });

  // These lack some optional fields that the recordings have. Each gets the past of its story.
  const STORY_OF = {
    'waiting for approval': 'ladder',
    'terminating, after a restart and a reboot': 'ladder',
    'failed after a repair': 'relapse',
    'replaced, its Node gone': 'dead',
    'behind a breaker': 'breaker',
  };

  it.each(Object.keys(reports))('is run to its end: %s', async (name) => {
    const report = reports[name];
    const recording = its.find(({ story }) => story === STORY_OF[name]);
    // They were taken once the notices of that moment were out.
    const at = Date.parse(report.status.since) + 100;

    await expectFinished(recording, [
      ...recording.writes.filter((write) => write.at < at),
      ...['spec', 'status'].map((kind) => ({ at, kind, node: NODE, value: report[kind] })),
    ]);
  });
});
