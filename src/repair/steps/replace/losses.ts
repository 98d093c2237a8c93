import { CloudError } from '../../../cloud/port.js';
import type { Node } from '../../../cluster/model.js';
import { approvalFor, approves } from '../../../policy/guards/people.js';
import { waitFor, type Ruling } from '../../../policy/guards/types.js';
import type { Plan } from '../../../policy/ladder.js';
import { isGoing, isSound, isUnreachable } from '../../../policy/liveness.js';
import { isSetAside } from '../../../policy/marks.js';
import { podNames, podPolicyOf, protection } from '../../../policy/preview/pods.js';
import type { ReasonMessage } from '../../../policy/reasons/index.js';
import { MINUTE } from '../../../support/duration.js';
import { listSome } from '../../../support/text.js';
import { findLocalData } from '../../observe/local-data.js';
import { describeInstance, instanceId, notePlannedStop } from '../../observe/node.js';
import type { Pass } from '../../runtime/pass.js';
import { deniedRead } from '../waits.js';

const POLL = MINUTE;

/** Why the instance may not be terminated. Asked before the cordon, and again before the call. */
export async function terminationObjection(
  pass: Pass,
  node: Node,
  { repairId }: Pick<Plan, 'repairId'>,
  ofOwner?: () => Promise<ReasonMessage | undefined>,
): Promise<Ruling> {
  const { config, spec } = pass;
  const terminates = config.replace.oldInstance !== 'keep';
  const approval = approvalFor(repairId, 'loss');
  const isAsked = approves(spec.requests?.approve, repairId, 'loss');
  const atRisk = terminates ? [localData, protectedPods] : [];
  const finders = isAsked ? [] : [...atRisk, plannedStop, ofOwner];
  const [ofProtection, found] = await Promise.all([
    terminates ? protectionObjection(pass) : undefined,
    Promise.all(finders.map(async (find) => find?.(pass, node, repairId))),
  ]);
  const wait = { verdict: 'wait', until: pass.now + POLL } as const;
  if (ofProtection) return { ...ofProtection, ...wait };
  // One approval answers them all, so it is asked for with all of them named.
  const losses = found.filter((loss) => loss !== undefined);
  const [loss] = losses;
  if (!loss) return undefined;
  const message = `${losses.map((each) => each.message).join(' ')} To replace it all the same, run \`node-remediator approve ${spec.nodeName}\`.`;
  return { ...wait, reason: loss.reason, message, approval };
}

async function localData(pass: Pass, node: Node): Promise<ReasonMessage | undefined> {
  const { volumes, paths } = await findLocalData(pass, node);
  const named = (kind: string, names: string[]): string[] =>
    names.length > 0 ? [`the ${kind} ${listSome(names)}`] : [];
  const lost = [...named('local volume', volumes), ...named('host path', paths)];
  if (lost.length === 0) return undefined;
  const message = `Terminating ${instanceId(pass)} would destroy ${lost.join(', and ')}.`;
  return { reason: 'LocalVolumeAtRisk', message };
}

async function plannedStop(pass: Pass, node: Node): Promise<ReasonMessage | undefined> {
  if (isSetAside(pass, node)) notePlannedStop(pass, node, await describeInstance(pass));
  if (!pass.status.stoppedOnPurpose) return undefined;
  const message = `${instanceId(pass)} was stopped while a person had it cordoned or in Standby, so it may be down on purpose.`;
  return { reason: 'DownOnPurpose', message };
}

async function protectedPods(
  pass: Pass,
  node: Node,
  repairId: string,
): Promise<ReasonMessage | undefined> {
  const { services, now } = pass;
  if (!isUnreachable(node)) return undefined;
  const policy = podPolicyOf(pass, node, repairId);
  // Kubernetes marks a silent node's pods for deletion, and behind a partition they run on.
  const guarded = (await services.cluster.listPods(node.name)).filter(
    (pod) => protection({ ...pod, deleteBy: undefined }, policy, now)?.reason === 'DoNotDisrupt',
  );
  if (guarded.length === 0 || !isSound(await describeInstance(pass))) return undefined;
  const message = `EC2 reports the instance sound, so the protected pod ${podNames(guarded)} may still be running.`;
  return { reason: 'ProtectedPodAtRisk', message };
}

export async function protectionObjection(pass: Pass): Promise<Ruling> {
  // Nobody but AWS can change such an instance, and the account may hide it.
  if (pass.status.owner === 'AutoMode') return undefined;
  const id = instanceId(pass);
  try {
    if (!(await pass.services.cloud.isProtected(id))) return undefined;
    const message = `${id} has termination or stop protection, so EC2 would refuse to terminate it.`;
    return waitFor('TerminationProtected', message);
  } catch (error) {
    // The permission goes by a tag, which an instance that is gone no longer has.
    if (error instanceof CloudError && error.isRefusal && isGoing(await describeInstance(pass)))
      return undefined;
    const denial = deniedRead(error, 'ec2:DescribeInstanceAttribute');
    if (!denial) throw error;
    return denial;
  }
}
