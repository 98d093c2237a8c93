import { expect, it } from 'vitest';
import { CHECKS, invariantOf, INVARIANTS } from './invariants/index.js';
import { hunt, mutate } from './mutants/hunt.js';
import { MUTANTS } from './mutants/mutants.js';

it.each(Object.entries(INVARIANTS))(
  'sees a broken receiver break "%s"',
  async (invariant, words) => {
    const mutant = MUTANTS.find(
      ({ breaks, quickFrom }) => quickFrom && invariantOf(breaks) === invariant,
    );

    const outcome = await hunt(mutant, { from: mutant.quickFrom, count: 300 });

    expect(outcome?.failure).toContain(
      `Seed ${outcome?.seed}: Broken: ${words} (${mutant.breaks})`,
    );
    expect(outcome.failure).toMatch(/^\d+:\d\d:\d\d\.\d+ +report +\S+ /m);
  },
);

it('has no mutant that names no check', () => {
  expect(CHECKS).toEqual(expect.arrayContaining(MUTANTS.map(({ breaks }) => breaks)));
});

it('has no mutant that the source has left behind', () => {
  for (const mutant of MUTANTS) expect(() => mutate(mutant)).not.toThrow();
});
