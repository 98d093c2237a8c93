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

export interface PoolOptions {
  from: number;
  count: number;
  jobs?: number;
  /** Changes the receiver's source on its way into the bundle. */
  plugins?: Plugin[];
  /** No other check ends a seed. */
  only?: Check;
  /** Returning true ends the run. */
  onOutcome(outcome: Outcome): boolean | void;
}

/** Inside node_modules, so that the bundle finds the packages. */
const CACHE = fileURLToPath(new URL('../../../node_modules/.cache', import.meta.url));

/** Runs seeds in threads, from one bundle of the simulator and the receiver. */
export async function runPool({ from, count, jobs = 1, plugins, only, onOutcome }: PoolOptions) {
  mkdirSync(CACHE, { recursive: true });
  const folder = mkdtempSync(join(CACHE, 'sim-'));
  const outfile = join(folder, 'worker.mjs');
  const workers: Worker[] = [];
  let next = from;

  async function work(worker: Worker) {
    while (next < from + count) {
      const seed = next++;
      worker.postMessage(seed);
      const [outcome] = await once(worker, 'message').catch((cause) => {
        throw new Error(`Seed ${seed} ended the process: npm run sim -- --seed ${seed}`, { cause });
      });
      if (onOutcome(outcome)) next = Infinity;
    }
  }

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
    const options = {
      execArgv: [],
      workerData: { only },
      resourceLimits: { maxYoungGenerationSizeMb: 96 },
    };
    while (workers.length < Math.min(jobs, count)) workers.push(new Worker(outfile, options));
    await Promise.all(workers.map(work));
  } finally {
    await Promise.all(workers.map((worker) => worker.terminate()));
    rmSync(folder, { recursive: true });
  }
}
