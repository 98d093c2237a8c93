import * as fs from 'node:fs';
import { join } from 'node:path';
import { buildah, IMAGE } from './buildah.js';

/**
 * The mounts last as long as the process, whose ID stays the same through each `exec`. The last
 * `unshare` needs three capabilities, and loses them as it becomes the user.
 */
const CONFINE = `
  root=$1 user=$2 workdir=$3; shift 3
  mount --bind -o ro "$root" "$root"
  mount -t proc -o ro proc "$root/proc"
  exec setpriv --no-new-privs --bounding-set=-all,+sys_chroot,+setuid,+setgid \\
    unshare --root="$root" --wd="$workdir" --setuid="\${user%:*}" --setgid="\${user#*:}" env -i "$@"`;

/** A copy of the image's files, to be run as the chart's security context asks. */
export function createContainer() {
  const name = buildah(['from', '--pull-never', IMAGE]);
  const root = buildah(['mount', name]);
  const { config } = JSON.parse(buildah(['inspect', '--type=image', IMAGE])).OCIv1;
  return {
    user: config.User as string,
    /** What Kubernetes would mount there. */
    mount(folder: string, files: Record<string, string>) {
      fs.mkdirSync(join(root, folder), { recursive: true });
      for (const [file, text] of Object.entries(files)) {
        fs.writeFileSync(join(root, folder, file), text);
      }
    },
    /** Runs it as the image's user, with no capability and nothing writable. */
    command(args: string[], env: Record<string, string> = {}, entrypoint = config.Entrypoint) {
      // A container runtime sets HOME, to this where the image has no entry for the user.
      const variables = [
        'HOME=/',
        ...config.Env,
        ...Object.entries(env).map((pair) => pair.join('=')),
      ];
      const confine = ['unshare', '--mount', 'sh', '-ec', CONFINE, 'sh'];
      const where = [root, config.User, config.WorkingDir];
      return [...confine, ...where, ...variables, ...entrypoint, ...args] as string[];
    },
    remove: () => buildah(['rm', name]),
  };
}

export type Container = ReturnType<typeof createContainer>;
