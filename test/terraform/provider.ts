import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { createEnvironment } from '../lab/install/conda.js';
import { buildOnce } from '../lab/install/once.js';
import { cacheFolder } from '../lab/tools.js';

export const PACKAGE = 'terraform-provider-aws=6';

const HOME = join(cacheFolder(), 'terraform');

export const PLUGINS = join(HOME, 'conda/plugins');

export function installProvider() {
  buildOnce(HOME, PACKAGE, () => {
    createEnvironment(join(HOME, 'conda'), [PACKAGE]);
    // OpenTofu looks for `hashicorp/aws` under its own registry's name.
    renameSync(join(PLUGINS, 'registry.terraform.io'), join(PLUGINS, 'registry.opentofu.org'));
  });
}
