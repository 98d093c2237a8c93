import {
  endsNode,
  entryOf,
  type StageName,
  type StageNames,
  type Step,
} from '../../policy/steps/registry.js';
import type { StepRun } from '../../reports/schema.js';
import type { Pass } from '../runtime/pass.js';
import { proving, runningHooks } from './actions/hooks.js';
import { awaitAction, startAction } from './actions/stages.js';
import { drainUnless } from './drain/drain.js';
import { awaitLoadBalancers } from './drain/load-balancers.js';
import { awaitVolumes } from './drain/volumes.js';
import { freeDevices, isolate } from './isolate.js';
import { awaitJobs, checkPermission, cordon, keepEvidence } from './prepare.js';
import { awaitBoot, sendReboot } from './reboot.js';
import { autoScalingStages } from './replace/auto-scaling/index.js';
import { karpenterStages } from './replace/karpenter/stages.js';
import { deleteNode, releasePods } from './replace/termination.js';
import { awaitCommand, sendCommand } from './restart.js';
import { awaitRoom } from './room/stage.js';
import type { Stage, Stages } from './types.js';
import { holdUntilClear, notify, verify } from './verify.js';

/** The code of the stages that the registry names. An owner adds those that remove its machines. */
const STAGES: Stages = {
  Notifying: notify,
  Holding: holdUntilClear,
  SendingCommand: sendCommand,
  AwaitingCommand: awaitCommand,
  StartingAction: startAction,
  AwaitingAction: awaitAction,
  Isolating: isolate,
  FreeingDevices: freeDevices,
  CheckingPermission: checkPermission,
  Cordoning: cordon,
  AwaitingJobs: awaitJobs,
  AwaitingRoom: awaitRoom,
  Draining: drainUnless(),
  AwaitingVolumes: awaitVolumes,
  AwaitingLoadBalancers: awaitLoadBalancers(),
  KeepingEvidence: keepEvidence,
  RunningHooks: runningHooks,
  Rebooting: sendReboot,
  AwaitingBoot: awaitBoot,
  ReleasingPods: releasePods,
  DeletingNode: deleteNode,
  Verifying: verify,
  Proving: proving,
};

function ownersStages({ status }: Pass): Stages {
  return status.owner ? karpenterStages : autoScalingStages;
}

export function stageNamesOf({ status }: Pass, step: Step): StageNames {
  const { stages, claimStages = stages } = entryOf(step);
  return status.owner ? claimStages : stages;
}

export function stageOf(pass: Pass, step: Step, stage: string): Stage {
  const name = stageNamesOf(pass, step).find((each) => each === stage);
  const found = name && ((endsNode(step) ? ownersStages(pass)[name] : undefined) ?? STAGES[name]);
  if (!found) throw new Error(`the step ${step} has no stage ${stage}`);
  return found;
}

export function stageAfter(pass: Pass, { step, stage }: StepRun): StageName | undefined {
  const names = stageNamesOf(pass, step);
  return names
    .slice(names.findIndex((each) => each === stage) + 1)
    .find((name) => STAGES[name]?.applies?.(pass) ?? true);
}

/** Each finds by the status whether it has anything to take back. */
export async function undoStages(pass: Pass): Promise<void> {
  for (const stage of Object.values({ ...STAGES, ...ownersStages(pass) }).reverse())
    await stage.undo?.(pass);
}
