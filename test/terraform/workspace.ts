import * as fs from 'node:fs';
import { join } from 'node:path';
import { inRepository } from '../../scripts/generate/repository.js';
import { MODULE } from '../deploy/terraform/plan.js';
import { scratchFolder } from '../deploy/support.js';
import { startProcess } from '../lab/process.js';
import { tool } from '../lab/tools.js';

/** A user's configuration that calls a copy of the module. Its output `all` has the module's. */
export function createWorkspace(variables: object, env: Record<string, string>) {
  const folder = scratchFolder();
  fs.cpSync(inRepository(MODULE), join(folder.path, 'module'), { recursive: true });
  const root = {
    module: { remediator: { source: './module', ...variables } },
    output: { all: { value: '${module.remediator}' } },
  };
  folder.write('main.tf.json', JSON.stringify(root));

  let runs = 0;
  /** Resolves to what OpenTofu printed, and rejects with that if it fails. */
  return async function tofu(...args: string[]) {
    const command = [tool('tofu'), ...args, '-no-color'];
    const { exited, log } = startProcess({ name: `tofu-${++runs}`, folder, command, env });
    if ((await exited) !== 0) throw new Error(`tofu ${args.join(' ')} failed:\n${log()}`);
    return log();
  };
}
