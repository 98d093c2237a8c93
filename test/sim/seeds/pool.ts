import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { build, type Plugin } from 'esbuild';
import type { Check } from '../invariants/index.js';
import type { Tally } from './tally.js';

export interface Outcome {
  seed: number;
  tally: Tally;
  /** A hash of the timeline, the calls and the notices. */
  digest: string;
  /** The seed, what broke and a short timeline. */
  failure?: string;
  check?: Check;
}

export interface Range {
  from: number;
  count: number;
  /** The name of a mutant to run in place of the receiver. Only its check ends a seed. */
  mutant?: string;
}

/** Returning true ends the run. */
type OnOutcome = (outcome: Outcome) => boolean | void;

/** Inside node_modules, so that the bundle finds the packages. */
const CACHE = fileURLToPath(new URL('../../../node_modules/.cache', import.meta.url));

async function play(workers: Worker[], { from, count, mutant }: Range, onOutcome: OnOutcome) {
  let next = from;
  async function work(worker: Worker) {
    while (next < from + count) {
      const seed = next++;
      worker.postMessage({ seed, mutant });
      const [outcome] = await once(worker, 'message').catch((cause) => {
        throw new Error(`Seed ${seed} ended the process: npm run sim -- --seed ${seed}`, { cause });
      });
      if (onOutcome(outcome)) next = Infinity;
    }
  }
  await Promise.all(workers.map(work));
}

/** Threads that run seeds from one bundle of the simulator and the receiver, which plugins may change. */
export async function withPool(
  { jobs = 1, plugins = [] as Plugin[] },
  use: (play: (range: Range, onOutcome: OnOutcome) => Promise<void>) => Promise<void>,
) {
  mkdirSync(CACHE, { recursive: true });
  const folder = mkdtempSync(join(CACHE, 'sim-'));
  const outfile = join(folder, 'worker.mjs');
  const workers: Worker[] = [];
  try {
    const entryPoints = [fileURLToPath(new URL('worker.ts', import.meta.url))];
    await build({
      entryPoints,
      outfile,
      plugins,
      bundle: true,
      format: 'esm',
      platform: 'node',
      packages: 'external',
      logLevel: 'silent',
    });
    // The receiver makes much short-lived garbage, which a larger nursery collects less often.
    const options = { execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 96 } };
    while (workers.length < jobs) workers.push(new Worker(outfile, options));
    await use((range, onOutcome) => play(workers, range, onOutcome));
  } finally {
    await Promise.all(workers.map((worker) => worker.terminate()));
    rmSync(folder, { recursive: true });
  }
}

export function runPool({
  jobs = 1,
  onOutcome,
  ...range
}: Range & { jobs?: number; onOutcome: OnOutcome }) {
  return withPool({ jobs: Math.min(jobs, range.count) }, (play) => play(range, onOutcome));
}
