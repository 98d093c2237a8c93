import { z } from 'zod';

export const localData = z.object({
  volumes: z.array(z.string()).describe('The PersistentVolumes. Each counts while it is claimed.'),
  paths: z.array(z.string()).describe('The host paths of pinned pods, each with its workload.'),
});

export type LocalData = z.infer<typeof localData>;
