import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describeError } from '../../src/support/errors.js';
import { unpackFromSid } from '../lab/install/debian.js';
import { buildOnce } from '../lab/install/once.js';
import { cacheFolder, tool } from '../lab/tools.js';

const PACKAGE = 'etcd-server';

function withVersion(path: string) {
  const [version] = /[\d.]{5,}/.exec(execFileSync(path, ['--version'], { encoding: 'utf8' }))!;
  return { path, version };
}

/**
 * With etcd 3.5 or later, as on EKS, the API server answers a consistent list from its cache. With
 * conda-forge's 3.4 it reads every pod of the cluster to find those of one node.
 */
export function findEtcd() {
  const own = withVersion(tool('etcd'));
  if (!own.version.startsWith('3.4.')) return own;
  const home = join(cacheFolder(), 'bench');
  try {
    buildOnce(home, PACKAGE, (scratch) => unpackFromSid([PACKAGE], home, scratch));
    return withVersion(join(home, 'usr/bin/etcd'));
  } catch (error) {
    console.error(`No newer etcd, so the repairs will be slow: ${describeError(error)}`);
    return own;
  }
}
