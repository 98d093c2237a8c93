import { NODES } from '../../../cluster/api/index.js';
import { liveNodeSchema } from '../../../cluster/wire/index.js';
import { listSome } from '../../../support/text.js';
import { type Finding, ok, warning } from '../finding.js';
import type { Inspection } from '../inspection.js';

/** Read from the Nodes, since the detector's metrics show a check that cannot run as healthy. */
export async function checkHealthChecks({ api, command }: Inspection): Promise<Finding> {
  const nodes = await api.listAll(NODES, liveNodeSchema);
  // On a node that is not Ready, the kubelet's own conditions are Unknown too.
  const unknown = nodes
    .filter(({ ready }) => ready === 'True')
    .flatMap(({ name, conditions }) =>
      conditions.filter(({ status }) => status === 'Unknown').map((each) => ({ ...each, name })),
    );
  const [first] = unknown;
  if (!first) return ok('no Ready node has a check that cannot run');
  const all = (key: 'type' | 'name'): string =>
    listSome([...new Set(unknown.map((each) => each[key]))]);
  return warning(
    `${all('type')} cannot be checked on ${all('name')}; ` +
      `${first.type} on ${first.name} says ${JSON.stringify(first.message)}`,
    "Give the detector's pod hostPID and privileges, and the node the programs that " +
      `deploy/detector/README.md lists. \`${command(`kubectl describe node ${first.name}`)}\` shows each cause.`,
  );
}
