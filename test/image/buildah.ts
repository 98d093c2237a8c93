import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { cacheFolder } from '../lab/tools.js';

export const IMAGE = 'localhost/node-remediator';

export const STORE = join(cacheFolder(), 'image/store');

/** Runs buildah on a store of plain folders, and returns its output unless that is `shown`. */
export function buildah(args: string[], { shown = false } = {}) {
  const storage = ['--storage-driver=vfs', `--root=${STORE}/images`, `--runroot=${STORE}/run`];
  const output = execFileSync('buildah', [...storage, ...args], {
    stdio: ['ignore', shown ? 2 : 'pipe', 2],
  });
  return `${output ?? ''}`.trim();
}
