// Starts the npm scripts in COMMANDS. It imports no package, because in a fresh clone it is what
// installs them.
import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join, relative } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));

/** Resolves to the exit code. Signals are passed on, so that the child ends before we do. */
function run(program, args) {
  const child = spawn(program, args, { stdio: 'inherit' });
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  const forward = (signal) => child.kill(signal);
  for (const signal of signals) process.on(signal, forward);
  return new Promise((resolve) => {
    child.on('error', (error) => console.error(`Cannot run ${program}: ${error.message}`));
    child.on('close', (code, signal) => {
      for (const each of signals) process.off(each, forward);
      resolve(signal ? 128 + constants.signals[signal] : Math.abs(code));
    });
  });
}

const node = (...args) => run(process.execPath, args);
/** In a network namespace that has only loopback. It needs no root. */
function nodeWithoutNetwork(...args) {
  const inside = ['sh', '-c', 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', 'sh'];
  return run('unshare', ['--map-root-user', '--net', ...inside, process.execPath, ...args]);
}

const script = (path) => (args) => node('--import', 'tsx', path, ...args);

async function installPackages() {
  const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const missing = Object.keys({ ...dependencies, ...devDependencies }).filter(
    (name) => !existsSync(join('node_modules', name, 'package.json')),
  );
  if (missing.length === 0) return 0;
  console.error(`Installing npm packages into node_modules/: ${missing.join(' ')}\n`);
  return run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}

const installServers = () => script('test/lab/install/main.ts')([]);
const installGuest = () => script('test/node/install.ts')([]);
const installImageTools = () => script('test/image/install.ts')([]);
const installProvider = () => script('test/terraform/install.ts')([]);
const build = () => node('scripts/build.js');

/** A file that fails outside any test, and a run that fails outside any file, count as one. */
function readResults(path, exitCode) {
  const files = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).testResults : [];
  const tests = files.flatMap((file) => file.assertionResults);
  const passed = tests.filter(({ status }) => status === 'passed').length;
  const failures = files.flatMap(failuresIn);
  if (failures.length === 0 && exitCode !== 0) failures.push('vitest, outside any file');
  return { passed, failures };
}

function failuresIn({ name, status, message, assertionResults }) {
  const excerpt = (text) => text.split('\n').slice(0, 6).join('\n').slice(0, 600);
  const file = relative('.', name);
  const failures = assertionResults
    .filter((test) => test.status === 'failed')
    .map((test) => `${file}: ${test.fullName}\n${excerpt(test.failureMessages.join('\n'))}`);
  return failures.length === 0 && status === 'failed' ? [`${file}\n${excerpt(message)}`] : failures;
}

async function test(args, start = node) {
  const folder = mkdtempSync(join(tmpdir(), 'node-remediator-results-'));
  const results = join(folder, 'results.json');
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${results}`];
  const exitCode = await start('node_modules/vitest/vitest.mjs', 'run', ...reporters, ...args);
  const { passed, failures } = readResults(results, exitCode);
  // A CI log may keep only its end.
  for (const failure of failures) console.log(`Failed: ${failure}\n`);
  console.log(`${passed} passed, ${failures.length} failed`);
  rmSync(folder, { recursive: true });
  return exitCode;
}

const suite = (folder, start) => (args) =>
  test(['--config', `test/${folder}/vitest.config.ts`, ...args], start);

// The demo installs the servers itself, because it can do without them.
const COMMANDS = {
  test: [installServers, test],
  'test:node': [installServers, installGuest, suite('node')],
  'test:real': [installServers, suite('real', nodeWithoutNetwork)],
  'test:image': [installServers, installImageTools, suite('image')],
  'test:terraform': [installServers, installProvider, suite('terraform', nodeWithoutNetwork)],
  demo: [script('test/demo/run.ts')],
  sim: [script('test/sim/run.ts')],
  bench: [installServers, build, script('test/bench/run.ts')],
  soak: [installServers, build, script('test/soak/run.ts')],
};

const [command, ...args] = process.argv.slice(2);
if (!Object.hasOwn(COMMANDS, command)) {
  console.error(`Usage: node scripts/run.js ${Object.keys(COMMANDS).join('|')} [arguments]`);
  process.exit(2);
}
for (const stage of [installPackages, ...COMMANDS[command]]) {
  process.exitCode = await stage(args);
  if (process.exitCode !== 0) break;
}
