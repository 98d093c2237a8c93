import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findOnPath } from '../lab/tools.js';

const HARMLESS = ['grep', 'timeout', 'sleep'];

/**
 * Runs a script with nothing on PATH but the given stand-ins, each the body of a shell script, and
 * a few harmless programs. So it cannot reach this machine's own services.
 */
export function runWithStandIns(command: string[], programs: Record<string, string | undefined>) {
  const bin = mkdtempSync(join(tmpdir(), 'stand-ins-'));
  const log = join(bin, 'calls.log');
  try {
    writeFileSync(log, '');
    for (const name of HARMLESS.filter((each) => !(each in programs))) {
      const path = findOnPath(name, `g${name}`);
      if (!path) throw new Error(`these tests need ${name} on PATH`);
      symlinkSync(path, join(bin, name));
    }
    for (const [name, body] of Object.entries(programs)) {
      if (body === undefined) continue;
      const script = `#!/bin/sh\necho "${name} $*" >>"$CALLS"\n${body}\n`;
      writeFileSync(join(bin, name), script, { mode: 0o755 });
    }
    const { status, stdout, stderr } = spawnSync(command[0], command.slice(1), {
      env: { PATH: bin, CALLS: log, TMPDIR: bin },
      stdio: ['ignore', 'pipe', 'pipe'],
      encoding: 'utf8',
    });
    const calls = readFileSync(log, 'utf8').split('\n').filter(Boolean);
    return { status, stdout: stdout.trim(), stderr: stderr.trim(), calls };
  } finally {
    rmSync(bin, { recursive: true });
  }
}
