import { distinct } from '../support/collections.js';
import type { Config } from './schema.js';

/** The settings for a node, by the names of its pool and its NodePool. The later name wins. */
export function configFor(config: Config, ...pools: (string | undefined)[]): Config {
  return distinct(pools).reduce((all, name) => {
    const own = Object.hasOwn(config.pools, name) ? config.pools[name] : undefined;
    if (!own) return all;
    return {
      ...all,
      drain: { ...all.drain, ...own.drain },
      reboot: { ...all.reboot, ...own.reboot },
      replace: { ...all.replace, ...own.replace },
      verify: { ...all.verify, ...own.verify },
      hooks: { ...all.hooks, ...own.hooks },
    };
  }, config);
}
