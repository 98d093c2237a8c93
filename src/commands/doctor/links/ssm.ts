import type { AwsCloud } from '../../../cloud/aws-cloud.js';
import { CloudError } from '../../../cloud/port.js';
import { instanceIdOf } from '../../../cluster/machine.js';
import type { Node } from '../../../cluster/model.js';
import type { Config } from '../../../config/schema.js';
import { whyCannotRun } from '../../../policy/ladder.js';
import { listSome } from '../../../support/text.js';
import { broken, warning, type Finding } from '../finding.js';

/** A missing document or agent is a warning, since a ladder passes over a restart that cannot run. */
export async function trySsm(
  cloud: AwsCloud,
  nodes: Node[],
  config: Config,
): Promise<Finding | undefined> {
  const able = nodes.filter((node) => !whyCannotRun('restart-kubelet', node));
  if (able.length === 0) return undefined;
  try {
    const document = await cloud.ssmDocumentStatus();
    if (document !== 'Active') {
      return warning(
        `restarts are skipped: the SSM document ${config.ssm.document} is ${document ?? 'missing'}`,
        "Deploy the stack, and set config.ssm.document to its document's name.",
      );
    }
    const offline: string[] = [];
    for (const node of able) {
      const agent = await cloud.ssmAgentStatus(instanceIdOf(node) ?? '');
      if (agent !== 'Online') offline.push(`${node.name} (${agent ?? 'not registered'})`);
    }
    if (offline.length === 0) return undefined;
    return warning(
      `restarts are skipped where the SSM agent is not online: ${listSome(offline)}`,
      "Run the agent, give the nodes' role AmazonSSMManagedInstanceCore, and let them reach SSM.",
    );
  } catch (error) {
    if (!(error instanceof CloudError) || error.failure === 'denied') throw error;
    return warning(
      `the SSM agent and document could not be checked, which repairs do not need: ${error.message}`,
      'Run it again.',
    );
  }
}

/** The stack lets the role describe just those documents that it may send. */
export async function tryDocuments(cloud: AwsCloud, config: Config): Promise<Finding | undefined> {
  for (const [name, { ssm }] of Object.entries(config.actions)) {
    if (!ssm) continue;
    const subject = `the SSM document ${ssm.document} of the action ${name}`;
    try {
      const status = await cloud.ssmDocumentStatus(ssm.document);
      if (status === 'Active') continue;
      return broken(
        `${subject} is ${status ?? 'missing'}`,
        "Create it in the nodes' region. Name a document of another account by its ARN.",
      );
    } catch (error) {
      if (!(error instanceof CloudError) || error.failure !== 'denied') throw error;
      return broken(
        `${subject} is denied: ${error.message}`,
        "Put its ARN in the stack's ActionDocuments, or the module's action_documents.",
      );
    }
  }
  return undefined;
}
