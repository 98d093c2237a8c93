import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { LOOPBACK } from '../network.js';
import { type Folder, startProcess } from '../process.js';
import { fromImage, imagePaths, makeDisk } from './image.js';

/** The `kubernetes` Service's address, so that pods find the API server without a kube-proxy. */
export const API_SERVER = '10.96.0.1:443';

/** Above all `norandmaps`: QEMU translates a program anew for each address that it is loaded at. */
const FOR_SPEED =
  'norandmaps mitigations=off init_on_alloc=0 audit=0 apparmor=0 cryptomgr.notests possible_cpus=1';

export interface Wiring {
  apiServerPort: number;
  /** Loopback addresses, as `host:port`, by the guest's port that they lead to. */
  forwards: Record<number, string>;
}

/** Makes the disks of one machine: its changes to the image, and its own files. */
export async function createDisks(folder: Folder, ownFiles: string) {
  const overlay = ['create', '-f', 'qcow2', '-F', 'raw', '-b', imagePaths().disk, 'root.qcow2'];
  const commands = [
    [...fromImage('bin/qemu-img'), ...overlay],
    makeDisk(ownFiles, 'own.raw', '384M'),
  ];
  for (const [program, ...args] of commands) {
    await promisify(execFile)(program, args, { cwd: folder.path });
  }
}

/** `restrict` shuts the guest off from everything but these forwards. */
function network({ apiServerPort, forwards }: Wiring) {
  // The `tcp:` form would serve only one connection.
  const relay = [...fromImage('bin/socat'), 'STDIO', `TCP:${LOOPBACK}:${apiServerPort}`];
  return [
    'user,id=net,restrict=on,ipv6=off',
    // Wide enough for the guest, the Service and the pods.
    'net=10.0.0.0/8,host=10.0.2.2,dns=10.0.2.3,dhcpstart=10.0.2.15',
    `guestfwd=tcp:${API_SERVER}-cmd:${relay.map((word) => JSON.stringify(word)).join(' ')}`,
    ...Object.entries(forwards).map(([port, address]) => `hostfwd=tcp:${address}-:${port}`),
  ].join(',');
}

/** One boot, under software emulation. The process ends when the guest resets; its log is the console. */
export function startQemu(name: string, folder: Folder, wiring: Wiring) {
  const { root, kernel } = imagePaths();
  // NVMe, as on EC2. Its driver is built into this kernel, which therefore needs no initrd.
  const disk = (id: string, file: string) => [
    ...['-drive', `if=none,id=${id},cache=unsafe,${file}`],
    ...['-device', `nvme,drive=${id},serial=${id}`],
  ];
  const command = [
    ...fromImage('bin/qemu-system-x86_64'),
    ...['-L', join(root, 'usr/share/qemu'), '-L', join(root, 'usr/share/seabios')],
    // With room for one CPU alone, QEMU 7 drops memory barriers, and a burst of NVMe reads hangs.
    ...'-accel tcg -cpu Nehalem -smp 1,maxcpus=2 -m 1024 -no-reboot'.split(' '),
    ...'-nodefaults -no-user-config -display none -serial stdio'.split(' '),
    ...['-kernel', kernel, '-append', `root=/dev/nvme0n1p1 rootwait rw console=ttyS0 ${FOR_SPEED}`],
    ...disk('root', 'format=qcow2,file=root.qcow2'),
    ...disk('own', 'format=raw,file=own.raw'),
    ...['-netdev', network(wiring), '-device', 'virtio-net-pci,netdev=net,romfile='],
    ...['-device', 'virtio-rng-pci'],
  ];
  const env = { QEMU_MODULE_DIR: join(root, 'usr/lib/x86_64-linux-gnu/qemu') };
  return startProcess({ name, folder, command, env });
}
