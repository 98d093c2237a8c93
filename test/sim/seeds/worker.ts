import { parentPort, workerData } from 'node:worker_threads';
import { shortHash } from '../../../src/reports/schema.js';
import { Violation } from '../invariants/index.js';
import { describeFailure, runSeed } from './run-seed.js';
import { tallyOf } from './tally.js';

parentPort.on('message', async (seed: number) => {
  const result = await runSeed(seed, workerData);
  const { error, world, injected, judged } = result;
  parentPort.postMessage({
    seed,
    tally: tallyOf(world, injected, judged),
    digest: shortHash(JSON.stringify([world.timeline.format(), world.calls, world.notices])),
    failure: error && describeFailure(result),
    check: error instanceof Violation ? error.check : undefined,
  });
});
