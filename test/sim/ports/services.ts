import type { Alertmanager, Silence } from '../../../src/alertmanager/port.js';
import { CloudError, type Cloud, type Publisher } from '../../../src/cloud/port.js';
import type { Replica } from '../world/replica.js';

export function cloudPort(replica: Replica): Cloud {
  const { aws } = replica.world;
  const ask = (writes: boolean) => (name: string, subject: string, effect) =>
    replica.call({ service: 'aws', name, subject, writes }, effect);
  const read = ask(false);
  const write = ask(true);
  const readOfShown = (name: string, id: string, effect) =>
    read(name, id, () => {
      if (aws.hides(id)) throw new CloudError('rejected', `InvalidInstanceID.NotFound: ${id}`);
      return effect();
    });
  const command = (matches) =>
    aws.commands.find((each) => aws.visible(each.sentAt) && matches(each));

  return {
    describeInstance: (id) => read('describeInstance', id, () => aws.describe(id)),
    listStates: (ids) =>
      read('listStates', '', () => {
        const answers = ids.map((id) => [id, aws.describe(id)?.state] as const);
        return new Map(answers.filter(([, state]) => state));
      }),
    listImages: (ids) =>
      read('listImages', '', () => {
        const known = ids.filter((id) => aws.describe(id));
        return new Map(known.map((id) => [id, aws.find(id).image]));
      }),
    isProtected: (id) => readOfShown('isProtected', id, () => aws.find(id)?.protected ?? false),
    describeMembership: (id) =>
      read('describeMembership', id, () => {
        const machine = aws.find(id);
        return machine && aws.membership(machine);
      }),
    listMemberships: (ids) =>
      read('listMemberships', '', () => {
        const answers = ids.map(
          (id) => [id, aws.find(id) && aws.membership(aws.find(id))] as const,
        );
        return new Map(answers.filter(([, membership]) => membership));
      }),
    checkAccess: () => read('checkAccess', '', () => undefined),
    describeGroup: (name) =>
      read('describeGroup', name, () => {
        if (!aws.groups[name]) return undefined;
        const members = replica.world.machines
          .filter((machine) => aws.membership(machine)?.group === name)
          .map((machine) => ({
            instanceId: machine.instanceId,
            lifecycle: aws.membership(machine).lifecycle,
            outdated: machine.outdated,
          }));
        const nodeGroup = { cluster: 'sim', name };
        const isAtMost = members.length >= aws.groups[name].maxSize || undefined;
        return {
          members,
          nodeGroup,
          isAtMost,
          suspendedProcesses: [...aws.groups[name].suspendedProcesses],
        };
      }),
    isRefreshing: (name) => read('isRefreshing', name, () => aws.groups[name]?.refreshing ?? false),
    isUpdating: ({ name }) => read('isUpdating', name, () => aws.groups[name].updating),
    listTerminationHooks: (name) =>
      read('listTerminationHooks', name, () => Object.keys(aws.groups[name]?.hooks ?? {})),
    describeReservation: (id) => read('describeReservation', id, () => aws.describeReservation(id)),
    terminateInGroup: (id) => write('terminateInGroup', id, () => aws.terminateInGroup(id)),
    checkPermission: (action, id) => read('checkPermission', id, () => void aws.target(action, id)),
    consoleOutput: (id) =>
      readOfShown('consoleOutput', id, () => aws.find(id)?.consoleOutput ?? ''),

    reboot: (id) => write('reboot', id, () => aws.reboot(id)),
    tagDetached: (id, group) => write('tagDetached', id, () => aws.tag(id, group)),
    detach: (id, group) => write('detach', id, () => aws.detach(id, group)),
    terminate: (id, options) => write('terminate', id, () => aws.terminate(id, options?.hung)),

    sendCommand: (request) =>
      write('sendCommand', request.instanceId, () => aws.sendCommand(request)),
    findCommand: (id, token) =>
      read(
        'findCommand',
        id,
        () => command((each) => each.instanceId === id && each.token === token)?.id,
      ),
    commandResult: (id, commandId) =>
      read(
        'commandResult',
        id,
        () => command((each) => each.id === commandId)?.result ?? { state: 'running' },
      ),
    cancelCommand: (id, commandId) =>
      write('cancelCommand', id, () => void aws.finish(commandId, 'failed', 'Cancelled')),
  };
}

export function publisherPort(replica: Replica): Publisher {
  return {
    publish: (message) =>
      replica.call({ service: 'sns', name: 'publish', writes: true }, () =>
        replica.world.aws.publish(message),
      ),
  };
}

export function alertmanagerPort(replica: Replica): Alertmanager {
  const { alertmanager } = replica.world;
  const read = (name: string, subject: string, effect) =>
    replica.call({ service: 'alertmanager', name, subject, writes: false }, effect);
  return {
    lookUp: (query) => read('lookUp', query.labels.node, () => alertmanager.lookUp(query)),
    heartbeats: () => read('heartbeats', '', () => alertmanager.heartbeats()),
    silences: () =>
      read('silences', '', () => alertmanager.silences.list()).then((listed: Silence[]) =>
        alertmanager.silences.noteHeard(replica, listed),
      ),
    list: () =>
      read('list', '', () => {
        if (replica.world.config.alertmanager.pull) alertmanager.notePull();
        return alertmanager.list();
      }),
    isWarm: () => read('isWarm', '', () => alertmanager.isWarm()),
  };
}
