// Makes Nodes match what the status calls for. Nothing else writes to a Node.
import { instanceIdOf } from '../../cluster/machine.js';
import type { LiveNode, Node } from '../../cluster/model.js';
import {
  AUTOSCALER_SHIELD,
  cordonNoteOn,
  KARPENTER_SHIELD,
  markOwners,
  type Marks,
} from '../../policy/marks.js';
import { claimOwnerOf, isShifted, remover } from '../../policy/ownership.js';
import { runningStep } from '../../policy/state.js';
import { drainsNode } from '../../policy/steps/registry.js';
import { wantedMarks } from '../../policy/wanted-marks.js';
import { MINUTE } from '../../support/duration.js';
import { awaitsItsPods } from '../observe/local-data.js';
import type { Pass } from '../runtime/pass.js';
import { requireLeadership, type Services } from '../runtime/services.js';
import { ownerOf } from '../steps/replace/owner.js';
import { removePlaceholders } from '../steps/room/placeholders.js';
import { unlessDenied, unlessTrouble } from '../steps/waits.js';
import { changeOf, MARKS, NO_MARKS, type MarkChange } from './changes.js';
import { returnSurged } from './surged-pods.js';

const OWNER_POLL = MINUTE;

/** For a node that the report is not about: its successor, or any after the report was deleted. */
export async function markNode(
  services: Services,
  node: LiveNode | undefined,
  report: string,
  wanted: MarkChange,
): Promise<LiveNode | undefined> {
  const change = node && changeOf(node, report, wanted);
  if (!node || !change) return node;
  requireLeadership(services);
  return services.cluster.changeNode(node, change);
}

export async function unmark(services: Services, name: string, report: string): Promise<void> {
  await markNode(services, await services.cluster.readNode(name), report, NO_MARKS);
}

/** The annotations that the node's owner heeds. */
function shieldOf({ status }: Pass): string[] {
  if (status.owner) return KARPENTER_SHIELD;
  return drainsNode(runningStep(status)?.step ?? '') ? AUTOSCALER_SHIELD : [];
}

/**
 * Puts on those of the named marks that the status calls for. Only a caller whose guards have just
 * agreed may name one: a mark that a person took off must not come back by itself.
 */
export async function placeMarks(pass: Pass, ...names: (keyof Marks)[]): Promise<void> {
  const node = pass.liveNode;
  if (!node) return;
  const wanted = wantedMarks(pass, node);
  const change: MarkChange = {};
  for (const name of names.filter((each) => wanted[each])) {
    if (name === 'shield') change.shield = shieldOf(pass);
    else change[name] = true;
  }
  await write(pass, change);
}

/** Takes off what the status no longer calls for. It costs no request if the cache shows nothing. */
export async function releaseMarks(pass: Pass): Promise<void> {
  const surplus = (node: Node): MarkChange => {
    const wanted = wantedMarks(pass, node);
    return Object.fromEntries(MARKS.filter((name) => !wanted[name]).map((name) => [name, false]));
  };
  const seen = pass.node;
  const due = seen && changeOf(seen, pass.name, surplus(seen));
  if (!due) return;
  const keepsCordon = due.unschedulable === false && (await isKeptForOwner(pass));
  const node = pass.liveNode ?? (await pass.readNode());
  if (!node) return;
  const change = surplus(node);
  if (keepsCordon) change.cordon = undefined;
  if (change.shield === false && (await awaitsItsPods(pass, node))) change.shield = undefined;
  await write(pass, change);
}

/** Stores the draft first: after a crash, our own uncordon would otherwise look like a person's. */
async function write(pass: Pass, wanted: MarkChange): Promise<void> {
  const node = pass.liveNode;
  if (!node || !changeOf(node, pass.name, wanted)) return;
  await pass.save();
  pass.liveNode = await markNode(pass.services, node, pass.name, wanted);
  // Taking the last finalizer off completes a deletion.
  if (node.deleting && wanted.finalizer === false) await pass.readNode();
}

/** Ours stays for as long as the owner may have one under it, and is lifted if the node outlasts that. */
async function isKeptForOwner(pass: Pass): Promise<boolean> {
  if (!(await ownerOf(pass).needsCordon(pass).catch(unlessTrouble))) return false;
  pass.wakeBy(pass.now + OWNER_POLL);
  return true;
}

/** Takes back what a deleted report had set up. The marks on the node `own` are left to its own report. */
export async function releaseOrphans(services: Services, report: string, own = ''): Promise<void> {
  const marked = [...services.cluster.nodes()].filter((node) => markOwners(node).includes(report));
  await removePlaceholders(services, report).catch(unlessDenied);
  for (const node of marked.filter((each) => cordonNoteOn(each)?.report === report))
    await returnSurged(services, node.name).catch(unlessDenied);
  for (const { name } of marked) if (name !== own) await unmark(services, name, report);
}

/** Shields a node that is to take the pods, unless it has gone or is going: then the answer is false. */
export async function shieldWhileServing(
  { services, name }: Pass,
  nodeName: string,
  id: string,
): Promise<boolean> {
  // A Node stays Ready for most of a minute after its machine has gone.
  const instance = await services.cloud.describeInstance(id);
  const node = await services.cluster.readNode(nodeName);
  if (!node) return false;
  const isRunning = instance ? instance.state === 'running' : claimOwnerOf(node) === 'AutoMode';
  const isServing =
    isRunning &&
    node.ready === 'True' &&
    instanceIdOf(node) === id &&
    !remover(node) &&
    !isShifted(node);
  const shield = claimOwnerOf(node) ? KARPENTER_SHIELD : AUTOSCALER_SHIELD;
  await markNode(services, node, name, { shield: isServing && shield });
  return isServing;
}
