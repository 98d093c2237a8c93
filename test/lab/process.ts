import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { Hopeless, waitFor } from './wait.js';

// The pipe on descriptor 3 closes however we die, SIGKILL included, and a subshell then kills the
// server. After `exec` the server has the shell's process ID. A line on the pipe means "all done".
const TETHER = '(read _ <&3 || kill -9 $$) >/dev/null 2>&1 & exec "$@" 3<&-';
const SWEEPER = 'read _ || { sleep 1; rm -rf "$1"; }';

/** A temporary folder that goes when we do. LAB_LOGS names a folder that keeps its logs. */
export function createFolder(name: string) {
  const path = fs.mkdtempSync(join(tmpdir(), `node-remediator-${name}-`));
  const sweeper = spawn('sh', ['-c', SWEEPER, 'sh', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  sweeper.unref();
  sweeper.stdin.on('error', () => {});
  function keepLogs() {
    if (process.env.LAB_LOGS && fs.existsSync(path)) copyLogs(path, process.env.LAB_LOGS);
  }
  return {
    path,
    keepLogs,
    write(file: string, text: string) {
      fs.writeFileSync(join(path, file), text);
      return join(path, file);
    },
    remove() {
      keepLogs();
      fs.rmSync(path, { recursive: true, force: true });
      sweeper.stdin.end('\n');
    },
  };
}

export type Folder = ReturnType<typeof createFolder>;

function copyLogs(from: string, to: string) {
  fs.mkdirSync(to, { recursive: true });
  for (const file of fs.readdirSync(from).filter((each) => /\.(log|yaml)$/.test(each))) {
    fs.copyFileSync(join(from, file), join(to, file));
  }
}

/** Go's servers collect garbage less often. The lab has more memory to spare than CPU. */
const SPARE_CPU = { GOGC: '300' };

export interface ProcessOptions {
  name: string;
  folder: Folder;
  command: string[];
  /** Nothing else is inherited but PATH: no credentials, proxy or kubeconfig. */
  env?: Record<string, string>;
}

export function startProcess({ name, folder, command, env }: ProcessOptions) {
  const logFile = join(folder.path, `${name}.log`);
  const output = fs.openSync(logFile, 'a');
  const child = spawn('sh', ['-c', TETHER, name, ...command], {
    cwd: folder.path,
    env: { PATH: process.env.PATH, HOME: folder.path, ...SPARE_CPU, ...env },
    detached: true,
    stdio: ['ignore', output, output, 'pipe'],
  });
  fs.closeSync(output);
  const tether = (child.stdio[3] as Writable).on('error', () => {});
  const exited = new Promise<number | null>((resolve) => {
    child.once('exit', (code) => tether.end('\n', () => resolve(code)));
  });
  const log = () => fs.readFileSync(logFile, 'utf8');
  const tail = () => `The end of its log:\n${log().slice(-3000)}`;
  const running = () => child.exitCode === null && child.signalCode === null;
  return {
    pid: child.pid!,
    /** Resolves to the exit code, or null after a signal. */
    exited,
    log,
    running,
    stop(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      return exited;
    },
    async ready(check: () => unknown, timeout?: number) {
      const checkAlive = () => {
        if (!running()) throw new Hopeless(`${name} ended while starting. ${tail()}`);
        return check();
      };
      await waitFor(`${name} to start`, checkAlive, { timeout, explain: tail });
    },
  };
}

export type LabProcess = ReturnType<typeof startProcess>;

/** Collects what a part has started, to stop it in reverse order. */
export class Cleanup {
  private readonly steps: (() => unknown)[] = [];

  add<T extends { stop(): unknown }>(part: T) {
    this.steps.push(() => part.stop());
    return part;
  }

  folder(name: string) {
    const folder = createFolder(name);
    this.steps.push(folder.remove);
    return folder;
  }

  stop = async () => {
    for (const step of this.steps.splice(0).reverse()) await step();
  };
}

/** Runs `start`, and stops whatever it had started if it fails. */
export async function startPart<T>(start: (cleanup: Cleanup) => Promise<T>) {
  const cleanup = new Cleanup();
  try {
    return Object.assign((await start(cleanup)) as T & object, { stop: cleanup.stop });
  } catch (error) {
    await cleanup.stop();
    throw error;
  }
}
