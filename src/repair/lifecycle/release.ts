import { CloudError } from '../../cloud/port.js';
import type { Node } from '../../cluster/model.js';
import { isForbidden } from '../../cluster/port.js';
import { MINUTE } from '../../support/duration.js';
import { exclusionOf } from '../policy/guards/scope.js';
import { waitingPlans } from '../policy/ladder.js';
import { claimOwnerOf, isShifted } from '../policy/ownership.js';
import { traitsOf } from '../reasons.js';
import type { Pass } from '../runtime/pass.js';
import type { Services } from '../runtime/services.js';
import {
  apply,
  changesAnything,
  hasOurCordon,
  markOwners,
  release,
  releaseByName,
} from '../steps/marks.js';
import { awaitsItsPods } from '../steps/replace/karpenter/homecoming.js';
import { removePlaceholder } from '../steps/replace/karpenter/placeholder.js';
import { obligationOf } from '../steps/replace/obligation.js';
import { ownerOf } from '../steps/replace/owners.js';

const OWNER_POLL = MINUTE;

function keepsCordon(pass: Pass): boolean {
  const { failure } = pass.status;
  const isSick = failure !== undefined && !failure.clearedAt;
  // A zonal shift's cordon cannot be seen under ours.
  const isShared = pass.node !== undefined && isShifted(pass.node);
  return isSick || isShared || obligationOf(pass.status) !== undefined || resumesHold(pass);
}

/** Karpenter terminates a node that we have left empty, local volumes and all, as soon as this goes. */
function keepsShield(pass: Pass, node: Node): boolean {
  const { status, config } = pass;
  if (!status.owner || node.deleting || exclusionOf(node, config)) return false;
  // A fence's shield has no cordon, and stays until the pods can come back.
  const isEmptied = node.ready !== 'True' && (status.fence !== undefined || !hasOurCordon(node));
  return isEmptied || (node.unschedulable && keepsCordon(pass));
}

/** A `cordon`, a `drain` or a parked step that gave way to another alert's repair goes on afterwards. */
function resumesHold(pass: Pass): boolean {
  const { history = [], reason } = pass.status;
  return (
    !traitsOf(reason).liftsHold &&
    waitingPlans(pass).some(({ cause }) => {
      const last = history.findLast((repair) => repair.cause.key === cause.key);
      const run = last?.ending?.outcome === 'Superseded' ? last.steps.at(-1) : undefined;
      return run?.stage === 'Holding' || run?.parkedAt !== undefined;
    })
  );
}

/** Ours stays for as long as the owner may have one under it, and is lifted if the node outlasts that. */
async function isKeptForOwner(pass: Pass): Promise<boolean> {
  if (!pass.node || release(pass.node, pass.name).unschedulable !== false) return false;
  try {
    if (!(await ownerOf(pass).needsCordon(pass))) return false;
  } catch (error) {
    if (error instanceof CloudError || isForbidden(error)) return false;
    throw error;
  }
  pass.wakeBy(pass.now + OWNER_POLL);
  return true;
}

export async function releaseMarks(pass: Pass): Promise<void> {
  const keeps = keepsCordon(pass) || (await isKeptForOwner(pass));
  const node = await pass.readNode();
  if (!node) return;
  const shield = keepsShield(pass, node) || (await awaitsItsPods(pass, node));
  const change = release(node, pass.name, { cordon: keeps, shield });
  pass.liveNode = await apply(pass.services, node, change);
}

/** The same, without a request where the cache shows nothing to release. */
export async function tidyMarks(pass: Pass): Promise<void> {
  const { node } = pass;
  if (!node) return;
  const keep = { cordon: keepsCordon(pass), shield: keepsShield(pass, node) };
  if (changesAnything(node, release(node, pass.name, keep))) await releaseMarks(pass);
}

/** Takes back what a deleted report had set up. The marks on `except` are left to its own report. */
export async function releaseOrphans(
  services: Services,
  report: string,
  except?: string,
): Promise<void> {
  const marked = [...services.cluster.nodes()].filter((node) => markOwners(node).includes(report));
  if (marked.some(claimOwnerOf)) await removePlaceholder(services, report);
  for (const { name } of marked) if (name !== except) await releaseByName(services, name, report);
}

/** A report that is made again has the name of the deleted one, and none of its records. */
export async function releaseForerunner(pass: Pass, node: Node): Promise<void> {
  if (!pass.status.repairCount && hasOurCordon(node))
    await releaseOrphans(pass.services, pass.name, node.name);
}
