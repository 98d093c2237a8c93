import { join } from 'node:path';
import { cacheFolder } from '../tools.js';

export function imagePaths() {
  const home = join(cacheFolder(), 'guest');
  return {
    home,
    /** Debian's packages, unpacked. */
    root: join(home, 'root'),
    kernel: join(home, 'kernel'),
    disk: join(home, 'disk.raw'),
  };
}

/** The command for a program of the image, with the image's libraries, so that none is installed. */
export function fromImage(program: string, name = program) {
  const { root } = imagePaths();
  const libraries = join(root, 'usr/lib/x86_64-linux-gnu');
  const loader = [join(libraries, 'ld-linux-x86-64.so.2'), '--library-path', libraries];
  return [...loader, '--argv0', name, join(root, 'usr', program)];
}

/** The command that turns a folder into an ext4 disk, which needs no mount and so no root. */
export function makeDisk(folder: string, disk: string, size: string, offset = 0) {
  const options = ['-qF', '-t', 'ext4', '-E', `lazy_itable_init=0,offset=${offset}`, '-d', folder];
  return [...fromImage('sbin/mke2fs'), ...options, disk, size];
}
