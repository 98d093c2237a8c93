import { instanceObjection } from '../../policy/guards/answers.js';
import { bootTimeout, isGoing } from '../../policy/liveness.js';
import { deadline } from '../../support/clock.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import { unmadeWorkloads } from '../observe/moved.js';
import { describeInstance, instanceId } from '../observe/node.js';
import { isStillDrained } from './drain/drain.js';
import { ownerOf } from './replace/owner.js';
import { ADVANCE, cancel, INSTANCE_GONE, type NodeContext, type Stage } from './types.js';
import { waitUntil } from './waits.js';

const INSTANCE_POLL = 30 * SECOND;

/** Ready can stay True through a quick reboot, so only the boot ID proves one. */
function hasBooted({ node, run }: NodeContext): boolean {
  const call = run.calls.RebootInstances;
  return call !== undefined && node.bootId !== '' && node.bootId !== call.subject;
}

export const sendReboot: Stage = {
  async run(context) {
    const { pass, services, node, run } = context;
    if (hasBooted(context)) return ADVANCE;
    const id = instanceId(pass);
    const [instance, drained, ofOwner] = await Promise.all([
      describeInstance(pass),
      isStillDrained(context),
      ownerOf(pass).objection(pass, run.step),
    ]);
    if (!instance || isGoing(instance)) return INSTANCE_GONE;
    const objection = instanceObjection(id, instance, run.step) ?? ofOwner;
    if (objection) return cancel(objection);
    if (!drained) return { kind: 'advance', to: 'AwaitingRoom' };

    const again = run.calls.RebootInstances
      ? ' again: the first call may not have arrived, and nothing happened'
      : '';
    return {
      kind: 'send',
      name: 'RebootInstances',
      subject: node.bootId,
      reason: 'Rebooting',
      description: `Rebooting ${id}${again}.`,
      call: () => services.cloud.reboot(id),
    };
  },
};

export const awaitBoot: Stage = {
  committed: true,
  async run(context) {
    const { pass, config, node, run, now } = context;
    const booted = hasBooted(context);
    if (booted && node.ready === 'True') return ADVANCE;
    if (isGoing(await describeInstance(pass))) return INSTANCE_GONE;
    // Looked for early, since a later rollout or scale-down would hide that they were made.
    await unmadeWorkloads(pass);

    const timeout = bootTimeout(run, config.reboot.timeout);
    const { sentAt = run.stageSince, sends, accepted } = run.calls.RebootInstances ?? {};
    const ends = deadline(sentAt, timeout);
    const awaited = booted ? 'the rebooted node to be Ready' : 'a new boot ID';
    if (now < ends)
      return waitUntil(context, awaited, { reason: 'Rebooting', ends, poll: INSTANCE_POLL });
    if (!booted && !accepted && sends === 1) return { kind: 'advance', to: 'Rebooting' };
    const finding = booted ? 'The node rebooted but was not Ready' : 'The boot ID did not change';
    const message = `${finding} within ${formatDuration(timeout)}.`;
    return { kind: 'escalate', reason: 'RebootTimeout', message };
  },
};
