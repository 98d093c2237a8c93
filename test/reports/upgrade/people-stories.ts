// People act by the clock, so that they do the same whichever version runs at that time.
import { askForRepair, override } from '../../sim/world/requests.js';
import { addVolume, type Story } from './story.js';
import { addJob } from './waiting-stories.js';

export const PEOPLE_STORIES: Record<string, Story> = {
  'local-volume': {
    begin(world, node) {
      addVolume(world, node, true);
      node.die();
      world.clock.after('7m', () => node.request('approve'));
    },
    ending: 'Repaired/Replaced',
    calls: ['detach', 'terminate'],
  },
  'failed-and-retried': {
    begin(world, node) {
      const fault = node.fault('DriverHung', 'reboot', { curedBy: [] });
      world.clock.after('20m', () => {
        fault.curedBy = ['reboot'];
        node.request('retry');
      });
    },
    ending: 'Repaired/Rebooted',
    calls: ['reboot', 'reboot'],
  },
  cancelled: {
    begin(world, node) {
      addJob(world, node, '5m');
      node.fault('OOMKilling', 'reboot');
      world.clock.after('3m', () => node.request('cancel'));
    },
    ending: 'Observed/CancelledByRequest',
    calls: [],
  },
  requested: {
    begin(world, node) {
      world.clock.after('2m', world.pause('upgrade'));
      world.clock.after('10s', () => askForRepair(world, node, ['reboot']));
    },
    ending: 'Repaired/Rebooted',
    calls: ['reboot'],
  },
  'requested-drain': {
    begin(world, node) {
      world.clock.after('10s', () => askForRepair(world, node, ['drain']));
      world.clock.after('5m', () => node.request('cancel'));
    },
    ending: 'Observed/CancelledByRequest',
    calls: [],
  },
  overridden: {
    world: { config: { limits: { maxPerDay: 0 } } },
    begin(world, node) {
      node.fault('OOMKilling', 'reboot');
      world.clock.after('3m', () => override(world, node));
    },
    ending: 'Repaired/Rebooted',
    calls: ['reboot'],
  },
};
