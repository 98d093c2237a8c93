import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { PROGRAM } from '../program.js';

/** Its command is `sleep`, so it is the sandbox's image too. */
export const BUSYBOX = 'lab.invalid/busybox:1';

/**
 * Importing a layer as large as Node takes minutes under emulation. So this image's layer is a stub,
 * over which `lab-join.service` mounts what `writeOurLayer` has written.
 */
export const OUR_IMAGE = 'lab.invalid/node-remediator:1';

export const OUR_CONFIG = { User: '1000:1000', Entrypoint: ['/node', '/app/dist/main.js'] };

/** The built program, with this machine's Node and no more than that needs. */
export function writeOurLayer(layer: string) {
  const libraries = `${execFileSync('ldd', [process.execPath])}`.match(/\/\S+/g) ?? [];
  for (const file of [process.execPath, ...libraries]) {
    fs.cpSync(fs.realpathSync(file), join(layer, file));
  }
  fs.symlinkSync(process.execPath, join(layer, 'node'));
  fs.cpSync(dirname(PROGRAM), join(layer, 'app/dist'), { recursive: true });
  fs.writeFileSync(join(layer, 'app/package.json'), JSON.stringify({ type: 'module' }));
  execFileSync('chmod', ['-R', 'a+rX', layer]);
}
