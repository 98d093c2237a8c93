import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { BUSYBOX, OUR_CONFIG, OUR_IMAGE } from '../guest/containers.js';
import { fromImage, imagePaths, makeDisk } from '../guest/image.js';
import { tool } from '../tools.js';
import { runShown } from './command.js';
import { buildOnce } from './once.js';
import { unpackSystem } from './unpack.js';

const FILES = join(import.meta.dirname, '../guest/files');

const PACKAGES = (
  'base-files bash dash coreutils grep sed util-linux mount libc-bin procps iproute2 curl kmod ' +
  'systemd systemd-sysv dbus linux-image-cloud-amd64 containerd chrony busybox-static socat ' +
  'containernetworking-plugins dnsmasq-base e2fsprogs fdisk qemu-system-x86 qemu-utils'
).split(' ');

const ENABLED = ['lab-setup', 'lab-shell', 'lab-dns', 'lab-join', 'chrony'];

/** The guest needs none of these, and under emulation each adds seconds to every boot. */
const MASKED = (
  'systemd-udevd.service systemd-udevd-kernel.socket systemd-udevd-control.socket ' +
  'systemd-udev-trigger.service systemd-logind.service modprobe@.service ldconfig.service ' +
  'systemd-sysusers.service systemd-journal-catalog-update.service getty.target timers.target'
).split(' ');

const run = ([program, ...args]: string[], cwd?: string) => runShown(program, args, cwd);
const sha256 = (content: Buffer) => createHash('sha256').update(content).digest('hex');

/** Changes whenever the image would. */
function recipe() {
  const files = fs.readdirSync(FILES, { recursive: true, encoding: 'utf8' }).sort();
  const makers = [import.meta.filename, join(FILES, '../containers.ts'), tool('kubelet')];
  const paths = [...files.map((file) => join(FILES, file)), ...makers];
  const contents = paths
    .filter((path) => fs.statSync(path).isFile())
    .map((p) => fs.readFileSync(p));
  return sha256(Buffer.concat(contents));
}

/** No package's script has run, so `files/` does their work. */
function configure(root: string) {
  fs.cpSync(FILES, root, { recursive: true });
  fs.copyFileSync(tool('kubelet'), join(root, 'usr/bin/kubelet'));
  // Empty, not missing: at a "first boot" systemd would enable every unit.
  fs.writeFileSync(join(root, 'etc/machine-id'), '');
  fs.mkdirSync(join(root, 'lab'));
  fs.symlinkSync('lab/custom-config', join(root, 'custom-config'));
  fs.rmSync(join(root, 'var/run'), { recursive: true, force: true });
  fs.symlinkSync('../run', join(root, 'var/run'));

  const units = join(root, 'etc/systemd/system');
  fs.mkdirSync(join(units, 'multi-user.target.wants'), { recursive: true });
  for (const unit of ENABLED.map((name) => `${name}.service`)) {
    const folder = fs.existsSync(join(units, unit)) ? '/etc' : '/lib';
    const link = join(units, 'multi-user.target.wants', unit);
    fs.symlinkSync(`${folder}/systemd/system/${unit}`, link);
  }
  for (const unit of MASKED) fs.symlinkSync('/dev/null', join(units, unit));
}

/** Writes one archive for `ctr images import`. Each image has one layer. */
function packImages(root: string, scratch: string) {
  const bin = join(scratch, 'busybox/bin');
  fs.mkdirSync(bin, { recursive: true });
  fs.copyFileSync(join(root, 'usr/bin/busybox'), join(bin, 'busybox'));
  for (const name of ['sh', 'sleep', 'dd', 'httpd']) fs.symlinkSync('busybox', join(bin, name));
  fs.mkdirSync(join(scratch, 'ours/stub'), { recursive: true });

  const archive = join(scratch, 'archive');
  const write = (file: string, value: object) =>
    fs.writeFileSync(join(archive, file), JSON.stringify(value));
  function add(folder: string, name: string, config: object) {
    const [layer, Config] = [`${folder}.tar`, `${folder}.json`];
    run(
      ['tar', '-cf', join(archive, layer), ...fs.readdirSync(join(scratch, folder))],
      join(scratch, folder),
    );
    const diff_ids = [`sha256:${sha256(fs.readFileSync(join(archive, layer)))}`];
    write(Config, {
      os: 'linux',
      architecture: 'amd64',
      config,
      rootfs: { type: 'layers', diff_ids },
    });
    return { Config, RepoTags: [name], Layers: [layer] };
  }
  fs.mkdirSync(archive);
  write('manifest.json', [
    add('busybox', BUSYBOX, { Cmd: ['/bin/sleep', 'inf'], Env: ['PATH=/bin'] }),
    add('ours', OUR_IMAGE, OUR_CONFIG),
  ]);
  run(['tar', '-cf', join(root, 'images.tar'), ...fs.readdirSync(archive)], archive);
}

/** With a partition, because the detector takes a whole disk for a pod's volume. */
function writeDisk(root: string, disk: string) {
  const start = 2 ** 20;
  run(['truncate', `--size=${start + 3 * 2 ** 30}`, disk]);
  run(['sh', '-c', `echo ${start / 512}, | "$@"`, 'sh', ...fromImage('sbin/sfdisk'), '-q', disk]);
  run(makeDisk(root, disk, '3G', start));
}

/** Builds the guest's disk in the cache, with QEMU beside it, unless it is there and current. */
export function installGuest() {
  const { home, root, kernel, disk } = imagePaths();
  buildOnce(home, recipe(), (scratch) => {
    console.error(`Building the real node's disk in ${home}, from Debian: ${PACKAGES.join(' ')}\n`);
    unpackSystem(PACKAGES, root, scratch);
    configure(root);
    packImages(root, scratch);
    const [version] = fs.readdirSync(join(root, 'usr/lib/modules'));
    fs.renameSync(join(root, 'boot', `vmlinuz-${version}`), kernel);
    run([...fromImage('bin/kmod', 'depmod'), '-b', root, version]);
    writeDisk(root, disk);
  });
}
