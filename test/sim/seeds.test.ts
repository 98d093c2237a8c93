import { expect, it } from 'vitest';
import { isBuiltIn, stepsThat } from '../../src/policy/steps/registry.js';
import { ACTION_INCIDENTS, ACTION_STEPS, REDEFINITIONS } from './seeds/actions.js';
import { BREAKDOWNS, MEDDLINGS, SICKNESSES } from './seeds/incidents.js';
import { KARPENTER_INCIDENTS } from './seeds/karpenter.js';
import { OPENINGS } from './seeds/openings.js';
import { ORDEALS } from './seeds/ordinary.js';
import { COMMANDS, DOWNTIMES, OPERATIONS } from './seeds/people.js';
import { runPool } from './seeds/pool.js';
import { runSeed } from './seeds/run-seed.js';
import { addTally, emptyTally, idleChecks } from './seeds/tally.js';

it('keeps every invariant through 200 seeds, which try every incident, step and check', async () => {
  const total = emptyTally();
  const failures = [];

  await runPool({
    from: 1,
    count: 200,
    onOutcome({ tally, failure }) {
      addTally(total, tally);
      if (failure) failures.push(failure);
    },
  });

  expect(failures.slice(0, 3).join('\n\n')).toBe('');
  const incidents = Object.keys({
    ...SICKNESSES,
    ...MEDDLINGS,
    ...BREAKDOWNS,
    ...KARPENTER_INCIDENTS,
    ...COMMANDS,
    ...DOWNTIMES,
    ...OPERATIONS,
    ...OPENINGS,
    ...ORDEALS,
    ...ACTION_INCIDENTS,
    ...REDEFINITIONS,
  });
  const mishaps = ['crash-before', 'crash-after', 'lost-answer', 'busy', 'late-webhook', 'approve'];
  expect(Object.keys(total.injected)).toEqual(expect.arrayContaining([...incidents, ...mishaps]));
  const builtIn = stepsThat((step) => isBuiltIn(step) && step !== 'record');
  expect(Object.keys(total.steps).sort()).toEqual([...builtIn, ...ACTION_STEPS].sort());
  expect(idleChecks(total)).toEqual([]);
  for (const kind of ['dynamic', 'static', 'auto'])
    expect(total.fleets[`with-${kind}-NodePool`]).toBeGreaterThan(5);
  expect(total.karpenter.receiver).toBeGreaterThan(10);
  expect(total.repairs.Repaired).toBeGreaterThan(200);
}, 600_000);

it('plays a seed the same way every time, verbose or not', async () => {
  const play = async (verbose: boolean) =>
    (await runSeed(7, { verbose })).world.timeline.format({ minor: false });

  expect(await play(true)).toBe(await play(false));
});
