import { CloudError, type Cloud, type Group } from '../../../cloud/port.js';
import type { Config } from '../../../config/schema.js';
import { listSome } from '../../../support/text.js';
import { warning, type Finding } from '../finding.js';

/** It only drains the node, as a replacement does itself. */
const MANAGED_HOOK = 'Terminate-LC-Hook';

/** What would keep this instance's replacement from going as it should. Karpenter's are in no group. */
export async function tryGroup(
  cloud: Cloud,
  id: string,
  name: string | undefined,
  group: Group | undefined,
  { order, oldInstance }: Config['replace'],
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const read = <T>(call: Promise<T>): Promise<T | undefined> =>
    call.catch((error: unknown) => {
      if (!(error instanceof CloudError) || error.failure === 'denied') throw error;
      findings.push(warning(error.message, 'Check the VPC endpoints that docs/install.md lists.'));
      return undefined;
    });

  if (group?.nodeGroup) await read(cloud.isUpdating(group.nodeGroup));
  if (await read(cloud.isProtected(id))) {
    const detail = `${id} has termination or stop protection, so it cannot be replaced`;
    findings.push(warning(detail, 'Switch that off, in the launch template too.'));
  }
  if (name === undefined) return findings;
  const hooks = (await read(cloud.listTerminationHooks(name))) ?? [];
  const skipped = hooks.filter((hook) => !group?.nodeGroup || hook !== MANAGED_HOOK);
  const setting = oldInstance === 'keep' ? 'oldInstance: keep' : `order: ${order}`;
  if (skipped.length > 0 && (oldInstance === 'keep' || order === 'successor-first')) {
    const detail = `the termination hooks of ${name} (${listSome(skipped)}) do not run with replace.${setting}`;
    findings.push(
      warning(detail, 'If they must run, give that pool the defaults, under config.pools.'),
    );
  }
  return findings;
}
