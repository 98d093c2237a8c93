import { KARPENTER_STORIES } from './karpenter-stories.js';
import { PEOPLE_STORIES } from './people-stories.js';
import { addVolume, after, type Story } from './story.js';
import { WAITING_STORIES } from './waiting-stories.js';

const RESTARTS = ['restart-kubelet', 'restart-runtime', 'restart-ntp', 'prune-sandboxes'];

function holding(ladder: string): Story {
  return {
    begin(world, node) {
      const fault = node.fault('DiskSlow', ladder, { curedBy: [] });
      world.clock.after('3m', fault.clear);
    },
    stumble: (world) => world.on('changeNode', 'denied'),
    ending: 'Repaired/ProblemCleared',
    calls: [],
  };
}

function restarting(step: string): Story {
  return {
    begin: (_, node) => node.fault('ServiceStuck', step),
    stumble: (world) => world.on('sendCommand', 'busy'),
    ending: 'Repaired/Restarted',
    calls: [step],
    isTwin: step !== RESTARTS[0],
  };
}

export const STORIES: Record<string, Story> = {
  record: {
    begin: (_, node) => node.fault('DiskSlow', 'record'),
    ending: 'Observed/Recorded',
    calls: [],
  },
  notify: { ...holding('notify'), ending: 'Observed/Notified' },
  'notify-first': holding('notify,reboot'),
  cordon: holding('cordon'),
  drain: holding('drain'),
  ...Object.fromEntries(RESTARTS.map((step) => [step, restarting(step)])),
  reboot: {
    begin: (_, node) => node.fault('DriverHung', 'reboot'),
    stumble(world) {
      world.on('changeNode', 'denied');
      world.on('reboot', 'busy');
    },
    ending: 'Repaired/Rebooted',
    calls: ['reboot'],
  },
  replace: {
    begin(world, node) {
      addVolume(world, node);
      node.fault('MemoryErrors', 'replace');
    },
    stumble(world, node) {
      world.on('changeNode', 'denied');
      world.on('detach', 'busy');
      const hasSuccessor = () => node.status?.detached?.successor;
      after(world, hasSuccessor, 0, () => world.on('listPods', 'denied'));
      world.on('terminate', 'busy');
      world.on('deleteNode', 'denied');
    },
    ending: 'Repaired/Replaced',
    calls: ['detach', 'terminate'],
  },
  'replace-quickly': {
    begin(world, node) {
      world.aws.group(node.pool).joinsIn = '1s';
      node.fault('MemoryErrors', 'replace');
    },
    ending: 'Repaired/Replaced',
    calls: ['detach', 'terminate'],
  },
  'dead-with-volume': {
    begin(world, node) {
      addVolume(world, node);
      node.die();
    },
    ending: 'Repaired/Replaced',
    calls: ['detach', 'terminate'],
  },
  dead: {
    begin: (_, node) => node.die(),
    ending: 'Repaired/Replaced',
    calls: ['detach', 'terminate'],
  },
  ladder: {
    begin(world, node) {
      node.fault('KubeletUnhealthy', 'restart-kubelet,reboot,replace', {
        curedBy: [],
        message: 'kubelet is not healthy',
        labels: { approval: 'required', node_selector: 'npd-node-replace-enabled' },
      });
      const asks = () => node.status?.awaitingApproval;
      after(world, asks, '1m', () => node.request('approve'));
    },
    stumble: (world) => world.clock.after('20m', world.outage('sns')),
    ending: 'Repaired/Replaced',
    calls: ['restart-kubelet', 'reboot', 'detach', 'terminate'],
  },
  relapse: {
    begin(world, node) {
      const fail = () => node.fault('OOMKilling', 'reboot');
      fail();
      after(world, () => node.phase === 'Repaired', '5m', fail);
    },
    ending: 'Failed/ProblemReturned',
    calls: ['reboot'],
  },
  'relapse-climbs': {
    begin(world, node) {
      const fail = () => node.fault('OOMKilling', 'reboot,replace');
      fail();
      world.clock.after('12m', fail);
    },
    ending: 'Repaired/Replaced',
    calls: ['reboot', 'detach', 'terminate'],
  },
  'dry-run': {
    world: { config: { dryRun: true } },
    begin: (_, node) => node.fault('OOMKilling', 'reboot,replace'),
    ending: 'Observed/DryRun',
    calls: [],
  },
  ...WAITING_STORIES,
  ...PEOPLE_STORIES,
  ...KARPENTER_STORIES,
  breaker: {
    begin(world) {
      const [, ...others] = world.machines.map((each) => each.fault('OOMKilling', 'reboot'));
      for (const fault of others) world.clock.after('3m', fault.clear);
    },
    ending: 'Repaired/Rebooted',
    calls: ['reboot'],
  },
};
