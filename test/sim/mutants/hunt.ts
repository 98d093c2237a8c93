import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'esbuild';
import { withPool, type Outcome } from '../seeds/pool.js';
import type { Mutant } from './mutant.js';
import { MUTANTS } from './mutants.js';

/** Makes the function of that name ask first whether the seed's mutant stands in for it. */
function divert(source: string, target: string) {
  const [, name] = target.split('#');
  const declaration = new RegExp(
    `^(export |  private )?(async )?(function |const |(?<=private (?:async )?))${name}\\b`,
    'gm',
  );
  const { length } = [...source.matchAll(declaration)];
  if (length !== 1) throw new Error(`src/${target} is declared ${length} times: update its mutant`);
  return source.replace(declaration, (_, scope = '', async = '', keyword) => {
    const whole = keyword ? `${name}Whole` : `this.${name}Whole.bind(this)`;
    const instead = `${async && 'Promise.resolve'}(mutant.instead.call(this, ${whole}, ...args))`;
    return `${scope}${keyword && 'function '}${name}(...args) {
      const { mutant } = globalThis;
      return mutant?.target === '${target}' ? ${instead} : ${whole}(...args);
    }\n${async}${keyword}${name}Whole`;
  });
}

/** The sources that hold a target, by path. Throws if a target is no longer there. */
export function divertedSources() {
  const sources = new Map<string, string>();
  for (const target of new Set(MUTANTS.map((each) => each.target))) {
    const path = fileURLToPath(new URL(`../../../src/${target.split('#')[0]}.ts`, import.meta.url));
    sources.set(path, divert(sources.get(path) ?? readFileSync(path, 'utf8'), target));
  }
  return sources;
}

export function diversions(): Plugin {
  const sources = divertedSources();
  return {
    name: 'mutants',
    setup(build) {
      build.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        sources.has(path) ? { contents: sources.get(path), loader: 'ts' } : undefined,
      );
    },
  };
}

/** Runs seeds against each broken receiver until the check that it names fails. No file changes. */
export function hunt(
  mutants: Mutant[],
  { count, jobs = 1 },
  onResult: (mutant: Mutant, caught?: Outcome) => void,
) {
  return withPool({ jobs, plugins: [diversions()] }, async (play) => {
    for (const mutant of mutants) {
      let caught: Outcome | undefined;
      await play({ from: mutant.quickFrom, count, mutant: mutant.name }, (outcome) => {
        if (outcome.check === mutant.breaks) caught ??= outcome;
        return caught !== undefined;
      });
      onResult(mutant, caught);
    }
  });
}
