import type { LiveNode, Pod } from '../../../../cluster/model.js';
import { shieldOn } from '../../../../policy/marks.js';
import { toMillis } from '../../../../support/clock.js';
import { MINUTE, SECOND } from '../../../../support/duration.js';
import { dataOf } from '../../../observe/local-data.js';
import type { Pass } from '../../../runtime/pass.js';
import { NO_NODE } from '../stranded.js';

const POLL = 30 * SECOND;
/** A StatefulSet may make one pod only after another has started. */
const RECREATED_WITHIN = 10 * MINUTE;

/** Karpenter deletes a node that we have emptied, data and all, unless its pods are back first. */
export async function awaitsItsPods(pass: Pass, node: LiveNode): Promise<boolean> {
  const { status, services, now } = pass;
  const { owner, localData, repair, history } = status;
  if (!owner || !localData || node.deleting || !shieldOn(node).reports.includes(pass.name))
    return false;
  const useIt = async (pods: Pod[]): Promise<boolean> => {
    const live = pods.filter((pod) => !pod.finished && pod.deleteBy === undefined);
    const { volumes, paths } = await dataOf(pass, node, live);
    return (
      volumes.some((each) => localData.volumes.includes(each)) ||
      paths.some((each) => localData.paths.includes(each))
    );
  };
  const endedAt = repair ? pass.timestamp() : history?.at(-1)?.endedAt;
  const readyAt = node.conditions.find(({ type }) => type === 'Ready')?.since ?? 0;
  const isEarly = now < Math.max(readyAt, endedAt ? toMillis(endedAt) : 0) + RECREATED_WITHIN;
  const awaits =
    (await useIt(await services.cluster.listPods(NO_NODE))) ||
    (isEarly && !(await useIt(await services.cluster.listPods(node.name))));
  if (awaits) pass.wakeBy(now + POLL);
  return awaits;
}
