import { parentPort } from 'node:worker_threads';
import { shortHash } from '../../../src/reports/schema.js';
import { Violation } from '../invariants/index.js';
import { MUTANTS } from '../mutants/mutants.js';
import { describeFailure, runSeed } from './run-seed.js';
import { tallyOf } from './tally.js';

parentPort.on('message', async ({ seed, mutant: name }) => {
  const mutant = MUTANTS.find((each) => each.name === name);
  Object.assign(globalThis, { mutant });
  const result = await runSeed(seed, { only: mutant?.breaks });
  const { error, world, injected, judged } = result;
  parentPort.postMessage({
    seed,
    tally: tallyOf(world, injected, judged),
    digest: shortHash(JSON.stringify([world.timeline.format(), world.calls, world.notices])),
    failure: error && describeFailure(result),
    check: error instanceof Violation ? error.check : undefined,
  });
});
