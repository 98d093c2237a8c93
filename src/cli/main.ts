#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { describeError, UserError } from '../support/errors.js';
import { addAudit } from './audit.js';
import { addCanary } from './canary.js';
import { addDoctor } from './doctor.js';
import { addExplain } from './explain.js';
import { addHarden } from './harden.js';
import { addHistory } from './history.js';
import { addPause } from './pause.js';
import { addRequests } from './requests.js';
import { addRules } from './rules.js';
import { addServe } from './serve.js';
import { addStatus } from './status.js';

const program = new Command('node-remediator')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('Add --help for usage.')
  .exitOverride();

for (const add of [
  addServe,
  addStatus,
  addExplain,
  addHistory,
  addRequests,
  addPause,
  addDoctor,
  addRules,
  addAudit,
  addHarden,
  addCanary,
]) {
  add(program);
}

// The SDK is pinned to a release that supports Node 20, so its advice to upgrade is only noise.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

// A reader such as `head` may leave before we have finished.
process.stdout.on('error', () => process.exit());

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
  console.error(`error: ${describeError(error)}`);
  process.exit(error instanceof UserError ? 2 : 1);
}
