import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder, findOnPath } from '../tools.js';
import { runShown } from './command.js';

const prefix = () => join(cacheFolder(), 'conda');

// An environment cannot be moved, so it is built in place under a marker instead of renamed.
const marker = () => join(cacheFolder(), 'conda.unfinished');

export function discardUnfinishedEnvironment() {
  if (!existsSync(marker())) return;
  rmSync(prefix(), { recursive: true, force: true });
  rmSync(marker());
}

export function findCondaClient() {
  // A shell set up by `conda init` has these as functions, and the programs off PATH.
  const announced = [process.env.MAMBA_EXE, process.env.CONDA_EXE];
  return (
    findOnPath('micromamba', 'mamba', 'conda') ?? announced.find((path) => path && existsSync(path))
  );
}

const optionsFor = (path: string) => [
  '--yes',
  '--prefix',
  path,
  '--override-channels',
  '-c',
  'conda-forge',
];

/** An environment apart from the lab's, for what only one suite needs. */
export function createEnvironment(path: string, packages: string[]) {
  const client = findCondaClient();
  if (!client) throw new Error('there is no micromamba, mamba or conda');
  runShown(client, ['create', ...optionsFor(path), ...packages]);
}

export function installFromCondaForge(client: string, packages: string[]) {
  const exists = existsSync(join(prefix(), 'conda-meta'));
  mkdirSync(cacheFolder(), { recursive: true });
  if (!exists) writeFileSync(marker(), '');
  runShown(client, [exists ? 'install' : 'create', ...optionsFor(prefix()), ...packages]);
  rmSync(marker(), { force: true });
}
