import * as fs from 'node:fs';
import { join } from 'node:path';
import { runShown } from './command.js';
import { aptGet } from './debian.js';

/** Makes a root file system of Debian's packages. None of their scripts runs, so it needs no root. */
export function unpackSystem(packages: string[], root: string, scratch: string) {
  // With an empty record of what is installed, apt fetches every dependency.
  fs.writeFileSync(join(scratch, 'status'), '');
  fs.mkdirSync(join(scratch, 'partial'));
  const options = [`Dir::State::status=${scratch}/status`, `Dir::Cache::archives=${scratch}`];
  const settings = [...options, 'Dir::Cache::pkgcache=', 'Debug::NoLocking=1'];
  const download = ['-qq', '--download-only', '--no-install-recommends', 'install', ...packages];
  aptGet([...settings.flatMap((each) => ['-o', each]), ...download], scratch);

  for (const folder of ['bin', 'sbin', 'lib', 'lib64']) {
    fs.mkdirSync(join(root, 'usr', folder), { recursive: true });
    fs.symlinkSync(`usr/${folder}`, join(root, folder));
  }
  const tar = 'tar -x --keep-directory-symlink --no-same-owner --no-same-permissions -C "$1"';
  const unpack = `for deb in *.deb; do dpkg-deb --fsys-tarfile "$deb" | ${tar}; done`;
  runShown('bash', ['-eo', 'pipefail', '-c', unpack, 'bash', root], scratch);
}
