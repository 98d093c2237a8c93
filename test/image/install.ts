import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describeError } from '../../src/support/errors.js';
import { runShown } from '../lab/install/command.js';
import { createEnvironment } from '../lab/install/conda.js';
import { buildOnce } from '../lab/install/once.js';
import { unpackSystem } from '../lab/install/unpack.js';
import { REPOSITORY } from '../lab/program.js';
import { cacheFolder, findOnPath } from '../lab/tools.js';
import { buildah, IMAGE, STORE } from './buildah.js';

const BASE = 'localhost/base';
const PACKAGES = ['base-files', 'dash', 'coreutils', 'libc-bin'];
const CERTIFICATES = '/etc/ssl/certs/ca-certificates.crt';

/** On the system: it starts itself anew without its environment, so unpacked libraries will not do. */
function installBuildah() {
  console.error("Installing Debian's buildah on this system.");
  runShown('apt-get', ['-qq', 'update']);
  runShown('apt-get', ['-qq', '--no-install-recommends', 'install', 'buildah']);
}

/** A small Debian with the Dockerfile's release of Node, so that no image registry is needed. */
function installBase() {
  const dockerfile = fs.readFileSync(join(REPOSITORY, 'Dockerfile'), 'utf8');
  const node = `nodejs=${/BASE_IMAGE=node:(\d+)/.exec(dockerfile)![1]}`;
  const home = join(cacheFolder(), 'image/base');
  const root = join(home, 'root');
  buildOnce(home, [node, ...PACKAGES].join(' '), (scratch) => {
    unpackSystem(PACKAGES, root, scratch);
    createEnvironment(join(root, 'usr/local'), [node]);
    // npm must trust whichever registry this machine uses.
    fs.cpSync(CERTIFICATES, join(root, CERTIFICATES), { dereference: true });
  });
  const container = buildah(['from', 'scratch']);
  buildah(['copy', container, root, '/']);
  const env = [
    'PATH=/usr/local/bin:/usr/bin',
    `NODE_EXTRA_CA_CERTS=${CERTIFICATES}`,
    // Otherwise conda's OpenSSL looks where it was installed, which the image's user may not enter.
    'OPENSSL_CONF=/usr/local/ssl/openssl.cnf',
  ];
  buildah(['config', ...env.map((each) => `--env=${each}`), container]);
  buildah(['commit', '--quiet', '--rm', container, BASE]);
}

function buildImage() {
  const registry = execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim();
  const options = ['--isolation=chroot', '--pull-never', `--tag=${IMAGE}`];
  const values = [`--build-arg=BASE_IMAGE=${BASE}`, `--build-arg=NPM_REGISTRY=${registry}`];
  buildah(['build', ...options, ...values, REPOSITORY], { shown: true });
}

try {
  if (process.getuid?.() !== 0) throw new Error('this is not root');
  if (!findOnPath('buildah')) installBuildah();
  fs.rmSync(STORE, { recursive: true, force: true });
  installBase();
  buildImage();
} catch (error) {
  const needs = 'It needs root on an x86-64 machine with Debian 12, and the npm registry';
  console.error(`Cannot build the image: ${describeError(error)}. ${needs}.`);
  process.exitCode = 1;
}
