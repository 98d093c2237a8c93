import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Plugin } from 'esbuild';
import { runPool, type Outcome } from '../seeds/pool.js';
import type { Mutant } from './mutants.js';

export function mutate({ name, edit: [file, pattern, replacement] }: Mutant) {
  const path = fileURLToPath(new URL(`../../../src/${file}`, import.meta.url));
  const source = readFileSync(path, 'utf8');
  // With a second match, the edit could miss the safeguard.
  const { length } = [...source.matchAll(new RegExp(pattern, `${pattern.flags}g`))];
  if (length !== 1) {
    throw new Error(`src/${file} has ${pattern} ${length} times: update the mutant that "${name}"`);
  }
  return { path, contents: source.replace(pattern, replacement) };
}

/** Runs seeds against the broken receiver until the check that it names fails. The files stay as they are. */
export async function hunt(mutant: Mutant, { count, from = 1, jobs = 1 }) {
  const { path, contents } = mutate(mutant);
  const plugin: Plugin = {
    name: 'mutant',
    setup(build) {
      build.onLoad({ filter: /\.ts$/ }, (file) =>
        file.path === path ? { contents, loader: 'ts' } : undefined,
      );
    },
  };
  let caught: Outcome | undefined;
  await runPool({
    from,
    count,
    jobs,
    plugins: [plugin],
    only: mutant.breaks,
    onOutcome(outcome) {
      if (outcome.check === mutant.breaks) caught ??= outcome;
      return caught !== undefined;
    },
  });
  return caught;
}
