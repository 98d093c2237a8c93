import { SECOND } from '../../../support/duration.js';
import { touchesNode, type Step } from '../../../support/steps.js';
import { describeInstance, instanceId } from '../../observe/instance.js';
import { mayBeRebooting } from '../../policy/guards/downtime.js';
import { instanceObjection } from '../../policy/guards/instance.js';
import { pendingRestart } from '../../policy/guards/restart-first.js';
import { justFellSilent } from '../../policy/guards/silent-node.js';
import type { Objection } from '../../policy/guards/types.js';
import { isDown, isSound } from '../../policy/liveness.js';
import type { Pass } from '../../runtime/pass.js';
import { obligationOf } from '../../steps/replace/obligation.js';
import { ownerOf } from '../../steps/replace/owners.js';
import type { Check } from './types.js';

const CLOUD_POLL = 60 * SECOND;

export const instanceFit: Check = async (pass, { plan: { step }, now }) => {
  const isResumed = step === 'replace' && obligationOf(pass.status) !== undefined;
  const objection = touchesNode(step) && !isResumed ? await judgeInstance(pass, step) : undefined;
  return objection && { ...objection, until: now + CLOUD_POLL };
};

async function judgeInstance(pass: Pass, step: Step): Promise<Objection | undefined> {
  const id = instanceId(pass);
  const [instance, ofOwner] = await Promise.all([
    describeInstance(pass),
    ownerOf(pass).objection(pass, step),
  ]);
  if (!instance) {
    const message = `EC2 does not know ${id}. It is gone, or we use the wrong account or region.`;
    return { verdict: 'ignore', reason: 'InstanceNotFound', message };
  }
  return instanceObjection(id, instance, step) ?? ofOwner;
}

export const mayBeTerminated: Check = async (pass, { plan, node }) =>
  plan.step === 'replace' ? ownerOf(pass).lossObjection(pass, node, plan) : undefined;

export const restartHadItsTurn: Check = async (pass, question) => {
  const objection = pendingRestart(question);
  return objection && isSound(await describeInstance(pass)) ? objection : undefined;
};

export const hadTimeToReturn: Check = (pass, question) =>
  Promise.resolve(pass.liveNode && mayBeRebooting(question, pass.liveNode));

export const reallyLost: Check = async (pass, question) => {
  const objection = pass.liveNode && justFellSilent(question, pass.liveNode);
  return objection && !isDown(await describeInstance(pass)) ? objection : undefined;
};
