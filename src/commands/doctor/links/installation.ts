import { z } from 'zod';
import { describeError, UserError } from '../../../support/errors.js';
import { listSome } from '../../../support/text.js';
import { NAME } from '../../installation.js';
import { readLeader } from '../../leader.js';
import { readPause } from '../../pause-state.js';
import { broken, type Finding, notChecked, ok, warning } from '../finding.js';
import type { Inspection } from '../inspection.js';

export async function checkInstallation(inspection: Inspection): Promise<Finding> {
  try {
    const reports = inspection.reports();
    await reports.next();
    await reports.return(undefined);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return broken(error.message, 'Install the chart, as docs/install.md shows.');
  }
  try {
    if (await inspection.knownConfig())
      return ok('the CRD is there, and the configuration is valid');
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return broken(error.message, 'Mend `config` in the values: the receiver cannot start with it.');
  }
  return notChecked(
    `cannot read the ConfigMap ${inspection.namespace}/${NAME}, so the other links suppose defaults`,
    'Give --namespace, or the configuration with --config FILE.',
  );
}

export async function checkReceiver(inspection: Inspection): Promise<Finding> {
  const { namespace, given, command } = inspection;
  const logs = `Read \`${command(`kubectl -n ${namespace} logs deploy/${NAME}`)}\`.`;
  const events = `Read \`${command(`kubectl -n ${namespace} describe pods`)}\`, and their logs.`;
  try {
    await given.receiver?.get('/readyz', z.string().regex(/^ok/));
  } catch (error) {
    return broken(`${given.receiver?.name ?? ''} is not ready: ${describeError(error)}`, logs);
  }
  const [pods, leader] = await Promise.all([
    inspection.pods.receiver(),
    readLeader(inspection, Date.now()),
  ]);
  const unready = pods.filter(({ ready }) => !ready).map((pod) => `${pod.name} (${pod.trouble})`);
  if (pods.length > 0 && unready.length === pods.length) {
    return broken(`no replica is ready: ${listSome(unready)}`, events);
  }
  if (leader.state === 'none') {
    const install = 'Install the chart, or name its namespace with --namespace.';
    return broken(`the leader is ${leader.message}`, pods.length > 0 ? logs : install);
  }
  if (leader.state === 'unknown') return notChecked(`the leader is ${leader.message}`);
  if (unready.length > 0) return warning(`not ready: ${listSome(unready)}`, events);
  return ok(`${leader.message} leads`);
}

/** What people switch on for a while, and forget. */
export async function checkSwitches(inspection: Inspection): Promise<Finding> {
  const [pause, config] = await Promise.all([
    readPause(inspection, Date.now()),
    inspection.config(),
  ]);
  if (pause.paused) {
    const resume = inspection.command('node-remediator resume');
    return warning(`repairs are ${pause.message}`, `Run \`${resume}\`.`);
  }
  if (config.dryRun) return warning('dryRun is on, so no node is touched', 'Unset config.dryRun.');
  const limit = (['maxConcurrent', 'maxConcurrentPerPool'] as const).find(
    (name) => config.limits[name] === 0,
  );
  if (limit)
    return warning(`limits.${limit} is 0, so repairs wait`, `Raise config.limits.${limit}.`);
  if (pause.paused === undefined) return notChecked(`the pause is ${pause.message}`);
  if (!(await inspection.knownConfig())) return notChecked('not paused, but dryRun is unknown');
  return ok('not paused, and no dry run');
}
