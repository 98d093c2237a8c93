import { availableParallelism, cpus, loadavg } from 'node:os';
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { measureDetection } from './detection.js';
import { findEtcd } from './etcd.js';
import { measureFence } from './fence.js';
import { measureHistory, measureUpgrade } from './history.js';
import { measureIdle } from './idle.js';
import { measureOrdinary } from './ordinary/index.js';
import { measureRepairs } from './repair.js';
import { measureRules } from './rules.js';
import { startStage } from './stage.js';
import { measureStorm, recordKills } from './storm.js';
import { type Note, Table } from './table.js';

const SIZED_PARTS = ['idle', 'repair', 'storm', 'history', 'upgrade'];
const PARTS = [...SIZED_PARTS, 'detection', 'fence', 'ordinary', 'rules'];
/** It has no target. */
const DEFAULT_PARTS = PARTS.filter((name) => name !== 'upgrade');
/** Each round of repairs uses up two nodes, and the smallest cluster has ten. */
const MAX_ROUNDS = 5;

function between(least: number, most: number, text: string) {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
}

function part(text: string) {
  if (PARTS.includes(text)) return text;
  throw new InvalidArgumentError(`Expected some of ${PARTS.join(', ')}.`);
}

const sizeList = (text: string) =>
  [...new Set(text.split(',').map((each) => between(10, 10_000, each)))].sort((a, b) => a - b);

const { sizes, only, rounds, profile } = new Command('npm run bench --')
  .description('Measures the built receiver in the lab, and prints Markdown tables.')
  .option('--sizes <list>', 'numbers of nodes', sizeList, [5000])
  .option('--only <list>', 'parts to run', (text) => text.split(',').map(part), DEFAULT_PARTS)
  .option(
    '--rounds <n>',
    'repeats of repair, and of the starts in history',
    (text) => between(1, MAX_ROUNDS, text),
    3,
  )
  .option('--profile <folder>', "keep the receivers' CPU profiles, which slows them", (text) =>
    resolve(text),
  )
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

const announce = (what: string) => console.error(`${Math.round(process.uptime())} s: ${what}`);

async function measureSize(size: number, note: Note, etcd: string) {
  announce(`Building a cluster of ${size} nodes`);
  const stage = await startStage({ size, patients: 2 * rounds, profile, etcd });
  const parts = {
    idle: () => measureIdle(stage, note),
    async repair() {
      for (let round = 0; round < rounds; round++) await measureRepairs(stage, note, round);
    },
    async storm() {
      await recordKills(stage);
      await measureStorm(stage, note, 'one');
      await measureStorm(stage, note, 'each');
    },
    // Last, since they leave their reports behind.
    history: () => measureHistory(stage, note, rounds),
    upgrade: () => measureUpgrade(stage, note),
  };
  try {
    for (const name of SIZED_PARTS.filter((each) => only.includes(each))) {
      announce(`Measuring ${name}`);
      await parts[name]();
    }
  } finally {
    await stage.stop();
  }
}

const machine = `${availableParallelism()} cores of ${cpus()[0].model}`;
console.log(
  `Node.js ${process.version} on ${machine}; load ${loadavg()[0].toFixed(1)} at the start.`,
);
if (SIZED_PARTS.some((name) => only.includes(name))) {
  const [table, etcd] = [new Table(), findEtcd()];
  console.log(`The receiver's table is for etcd ${etcd.version}.`);
  for (const size of sizes) await measureSize(size, table.noteFor(size), etcd.path);
  console.log(`\n${table.render()}`);
}
if (only.includes('detection')) {
  announce('Following faults from the kernel log to the cordon');
  console.log(`\n${await measureDetection()}`);
}
if (only.includes('fence')) {
  announce('Following stopped machines to the release of their pods');
  console.log(`\n${await measureFence()}`);
}
if (only.includes('ordinary')) {
  announce('Repairing nine ordinary clusters in three ways');
  console.log(`\n${await measureOrdinary()}`);
}
if (only.includes('rules')) {
  announce('Filling Prometheus with samples');
  console.log(`\n${await measureRules(sizes.at(-1))}`);
}
