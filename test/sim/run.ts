import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { hunt } from './mutants/hunt.js';
import { MUTANTS } from './mutants/mutants.js';
import { runPool } from './seeds/pool.js';
import { runSeed } from './seeds/run-seed.js';
import { addTally, emptyTally, formatTally } from './seeds/tally.js';

const FULL_FAILURES = 3;

function wholeNumber(least: number) {
  return (text: string) => {
    if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number, ${least} or more.`);
  };
}

async function showSeed(seed: number, verbose: boolean) {
  const { world, options, error } = await runSeed(seed, { verbose });
  console.log(`${JSON.stringify(options)}\n${world.timeline.format()}`);
  console.log(`Seed ${seed}: ${error?.stack ?? 'no violation'}`);
  return !error;
}

async function runSeeds(from: number, count: number, jobs: number, digestFile?: string) {
  const digests: string[] = [];
  const started = performance.now();
  const total = emptyTally();
  let [done, failed] = [0, 0];
  await runPool({
    from,
    count,
    jobs,
    onOutcome({ seed, tally, digest, failure }) {
      digests[seed - from] = `${seed} ${digest}\n`;
      addTally(total, tally);
      if (failure) console.log(++failed <= FULL_FAILURES ? `${failure}\n` : failure.split('\n')[0]);
      if (++done % 500 === 0) console.error(`${done} of ${count} seeds, ${failed} failed`);
    },
  });
  if (digestFile) writeFileSync(digestFile, digests.join(''));
  const seconds = Math.round((performance.now() - started) / 1000);
  console.log(formatTally(total));
  console.log(`Seeds ${from} to ${from + count - 1}: ${failed} failed, in ${seconds} s.`);
  return failed === 0;
}

async function huntMutants(words: string, jobs: number) {
  const chosen = MUTANTS.filter(({ name, breaks }) => `${breaks} ${name}`.includes(words));
  let caught = 0;
  await hunt(chosen, { count: 3000, jobs }, (mutant, outcome) => {
    if (outcome) caught++;
    console.log(`${mutant.breaks}: a receiver that ${mutant.name}`);
    console.log(`  ${outcome ? outcome.failure.split('\n')[0] : 'SURVIVED 3000 seeds'}`);
  });
  console.log(`${caught} of ${chosen.length} mutants were caught.`);
  return chosen.length > 0 && caught === chosen.length;
}

const options = new Command('npm run sim --')
  .description('Runs the receiver through seeded nights of faults, and checks the invariants.')
  .option('--seeds <count>', 'how many seeds to run', wholeNumber(1), 500)
  .option('--from <seed>', 'the first of them', wholeNumber(0), 1)
  .option('--seed <seed>', 'run one seed and print its timeline', wholeNumber(0))
  .option('--verbose', 'with --seed, add every call and log line', false)
  .option('--jobs <count>', 'how many threads', wholeNumber(1), availableParallelism())
  .option('--digests <file>', "write a hash of each seed's timeline, to compare two versions")
  .option('--mutants [words]', 'break the receiver on purpose, and expect the invariants to notice')
  .parse()
  .opts();

function main() {
  if (options.mutants)
    return huntMutants(options.mutants === true ? '' : options.mutants, options.jobs);
  if (options.seed !== undefined) return showSeed(options.seed, options.verbose);
  return runSeeds(options.from, options.seeds, options.jobs, options.digests);
}

process.exitCode = (await main()) ? 0 : 1;
