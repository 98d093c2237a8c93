import { Command } from 'commander';
import { describeError } from '../../src/support/errors.js';
import { InstallError, installTools } from '../lab/install/index.js';
import { ACTS, type Stage } from './story.js';

function hasServers() {
  try {
    installTools();
    return true;
  } catch (error) {
    if (!(error instanceof InstallError)) throw error;
    console.error(`${error.message}\n`);
    console.log('Without those servers, the demo runs on the in-memory cluster instead.\n');
    return false;
  }
}

async function startStage(simulated?: boolean) {
  if (!simulated && hasServers()) return (await import('./lab-stage.js')).startLabStage();
  return (await import('./simulated-stage.js')).startSimulatedStage();
}

async function perform(stage: Stage) {
  for (const [index, act] of ACTS.entries()) {
    console.log(`\n${index + 1}. ${act.title}`);
    await stage.play(act);
  }
  console.log(`\nThe reports\n\n${await stage.reports()}`);
  console.log('What SNS delivered\n');
  for (const { subject, message } of stage.notices()) {
    console.log(`Subject: ${subject}\n\n${message.replace(/^(?=.)/gm, '  ')}`);
  }
  console.log(`All ${ACTS.length} repairs happened.`);
}

async function keepUp({ open }: Stage) {
  if (!open) return console.log('The in-memory cluster has no servers for --keep to leave up.');
  console.log(`\nThe lab stays up until Ctrl-C, and goes on telling here what happens.`);
  console.log(
    `Paste these into another terminal, in this folder.\n\n${(await open()).join('\n')}\n`,
  );
  await new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}

function fail(error: unknown) {
  console.error(`\nThe demo failed. ${describeError(error)}`);
  process.exitCode = 1;
}

await new Command('npm run demo --')
  .description('Break four simulated machines and watch node-remediator repair them')
  .option('--keep', 'leave the lab up, and print how to break a node yourself')
  .option('--simulated', 'use the in-memory cluster, which needs no servers')
  .action(async ({ keep, simulated }) => {
    const stage = await startStage(simulated);
    await perform(stage).catch(fail);
    if (keep) await keepUp(stage);
    await stage.stop();
  })
  .parseAsync()
  .catch(fail);
