import { expect, it } from 'vitest';
import { CHECKS, invariantOf, INVARIANTS } from './invariants/index.js';
import { hunt } from './mutants/hunt.js';
import { MUTANTS } from './mutants/mutants.js';

it('catches a broken receiver for each invariant, by the check that the mutant names', async () => {
  const chosen = Object.keys(INVARIANTS).map((invariant) =>
    MUTANTS.find(({ breaks }) => invariantOf(breaks) === invariant),
  );
  expect.assertions(2 * chosen.length);

  await hunt(chosen, { count: 300 }, ({ name, breaks }, outcome) => {
    expect(outcome?.failure, name).toContain(
      `Seed ${outcome?.seed}: Broken: ${INVARIANTS[invariantOf(breaks)]} (${breaks})`,
    );
    expect(outcome.failure).toMatch(/^\d+:\d\d:\d\d\.\d+ +(report|receiver) +\S+ /m);
  });
}, 600_000);

it('has no mutant that names no check', () => {
  expect(CHECKS).toEqual(expect.arrayContaining(MUTANTS.map(({ breaks }) => breaks)));
});
