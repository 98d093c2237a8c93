import type { Account } from './account.js';
import type { Mend } from './mends.js';
import { type Call, failure, valuesOf, xml } from './wire.js';

const RESERVATION = 'cr-';
/** One that has no other inside it, as an instance's is. */
const MEMBER = /<member>(?:(?!<member>).)*?<\/member>/gs;

const result = ({ operation }: Call, inner: string) =>
  xml(
    `<${operation}Response><${operation}Result>${inner}</${operation}Result></${operation}Response>`,
  );

/** moto has no capacity reservations, and runs no hook. These mends go on top of the `plain` ones. */
export function reservationsAndHooks(
  account: Account,
  plain: Record<string, Mend>,
): Record<string, Mend> {
  function correctMember(member: string) {
    const [id = ''] = valuesOf('InstanceId', member);
    if (account.unlaunched.has(id)) return '';
    const isHeld = account.instances.get(id)?.hook === 'running';
    return isHeld ? member.replace('>InService<', '>Terminating:Wait<') : member;
  }

  function addReservation(tag: string, id: string) {
    const { group = '' } = account.instances.get(id) ?? {};
    if (!account.groups.get(group)?.reserved) return tag;
    return `${tag}<capacityReservationId>${RESERVATION}${group}</capacityReservationId>`;
  }

  const edited =
    (pattern: RegExp, edit: typeof addReservation): Mend =>
    async (call, forward) => {
      const answer = await plain[call.operation](call, forward);
      return { ...answer, body: answer.body.replace(pattern, edit) };
    };

  return {
    DescribeAutoScalingGroups: edited(MEMBER, correctMember),
    DescribeAutoScalingInstances: edited(MEMBER, correctMember),
    DescribeInstances: edited(/<instanceId>([^<]+)<\/instanceId>/g, addReservation),

    DescribeCapacityReservations(call) {
      const id = call.params['CapacityReservationId.1'] ?? '';
      const group = id.slice(RESERVATION.length);
      if (!account.groups.get(group)?.reserved)
        return failure(call, 400, 'InvalidCapacityReservationId.NotFound', `There is no ${id}.`);
      const item =
        `<item><capacityReservationId>${id}</capacityReservationId>` +
        `<availableInstanceCount>${account.freePlaces(group)}</availableInstanceCount>` +
        '<instanceMatchCriteria>targeted</instanceMatchCriteria></item>';
      const set = `<capacityReservationSet>${item}</capacityReservationSet>`;
      return xml(`<${call.operation}Response>${set}</${call.operation}Response>`);
    },

    DescribeLifecycleHooks(call) {
      const { hook } = account.groups.get(call.params.AutoScalingGroupName) ?? {};
      const member = hook
        ? `<member><LifecycleHookName>${hook.name}</LifecycleHookName>` +
          '<LifecycleTransition>autoscaling:EC2_INSTANCE_TERMINATING</LifecycleTransition></member>'
        : '';
      return result(call, `<LifecycleHooks>${member}</LifecycleHooks>`);
    },

    TerminateInstanceInAutoScalingGroup(call, forward) {
      const instance = account.instances.get(call.instanceIds[0]);
      if (!instance?.inGroup)
        return failure(call, 400, 'ValidationError', 'No managed instance found for that ID.');
      const { hook } = account.groups.get(instance.group)!;
      const terminate = async () => plain[call.operation](call, forward);
      if (!hook) return terminate();
      if (!instance.hook) {
        instance.hook = 'running';
        const letGo = () => terminate().then(() => (instance.hook = 'done'));
        // It fails only if the lab has stopped meanwhile.
        setTimeout(() => void letGo().catch(() => {}), hook.takes).unref();
      }
      return result(call, '<Activity><StatusCode>InProgress</StatusCode></Activity>');
    },
  };
}
