import { z } from 'zod';
import { listOf, text } from './common.js';

export const hostPathSource = z.object({ path: text, type: text }).nullish();
export const volumeMounts = listOf(z.object({ name: text, readOnly: z.boolean().nullish() }));

/** The whole root, as a debugging pod mounts it, and what every machine makes for itself. */
const NOT_DATA = /^\/(dev\/?|etc\/localtime|(proc|sys|run|var\/run|lib\/modules)(\/.*)?)?$/;

/** The paths on the machine in which a pod can keep something. */
export function writableHostPaths(
  volumes: { name: string; hostPath?: z.infer<typeof hostPathSource> }[],
  containers: { volumeMounts: z.infer<typeof volumeMounts> }[],
): string[] {
  const written = containers.flatMap((each) => each.volumeMounts).filter((each) => !each.readOnly);
  return volumes.flatMap(({ name, hostPath }) => {
    if (!hostPath || !written.some((mount) => mount.name === name)) return [];
    const { path, type } = hostPath;
    return type === 'Socket' || type === 'CharDevice' || NOT_DATA.test(path) ? [] : [path];
  });
}
