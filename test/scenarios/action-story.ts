import type { World, WorldOptions } from '../sim/world.js';
import type { Script } from '../sim/world/actions.js';
import type { Machine } from '../sim/world/machine.js';
import { story } from './story.js';

export const ACTIONS = {
  mend: { job: { podTemplate: 'mend' }, timeout: '2m' },
  script: { ssm: { document: 'my-script', parameters: { depth: ['2'] } }, timeout: '2m' },
  'restart-cni': {
    evictPod: { namespace: 'kube-system', selector: 'app=aws-node' },
    timeout: '2m',
  },
  reset: { job: { podTemplate: 'reset' }, drain: true, timeout: '2m' },
};

/** One of each kind: a Job, a document and an eviction. */
export const KINDS = ['mend', 'script', 'restart-cni'];

export const MISHAPS = ['crash-before', 'crash-after', 'lost-request', 'lost-answer'] as const;

/** A story whose receiver has those actions. */
export async function actionStory(
  config: object = {},
  scripts: Record<string, Script> = {},
  options: WorldOptions = {},
) {
  const told = await story({ ...options, config: { actions: ACTIONS, ...config } });
  told.world.actions.scripts = scripts;
  return told;
}

/** Every run that the report has, as `mend Succeeded`. */
export const results = ({ status }: Machine) =>
  (status.actions ?? []).map(({ name, result }) => `${name} ${result}`);

export const untilStarted = (world: World, count = 1) =>
  world.until(() => world.actions.runs.length >= count);

/** The same receiver again, with these actions. */
export function redefine(world: World, change: (actions: World['config']['actions']) => object) {
  world.fleet.reconfigure(world.config, { actions: change(world.config.actions) });
}

/** Every such call is denied, until the returned function is called. */
export function deny(world: World, ...names: string[]) {
  let isDenied = true;
  for (const name of names) world.on(name, () => (isDenied ? 'denied' : undefined), Infinity);
  return () => void (isDenied = false);
}
