import { UNSCHEDULABLE } from '../world/nodes.js';
import { onlyOn } from '../world/workloads.js';
import type { Incident } from './incidents.js';

/** Coincidences that chance would bring once in hundreds of seeds. Every fifth seed begins with one. */
export const OPENINGS: Record<string, Incident> = {
  secondFaultAfterFailure(chaos, machine) {
    const first = machine.fault('ClockSkew', 'reboot', { curedBy: [] });
    chaos.world.config.limits.failedHold = 20 * 60_000;
    chaos.world.reports.onChange.push(() => {
      if (machine.phase !== 'Failed' || !machine.faults.has(first)) return;
      first.clear();
      chaos.later('2m', '5m', () => machine.fault('OOMKilling', 'reboot'));
    });
  },
  pinnedDatabaseCutOff({ world }, machine) {
    const pod = { hostPaths: ['/data/mysql'], nodeTerms: onlyOn(machine.name) };
    world.workloads.add({ name: 'mysql', kind: 'StatefulSet', on: [machine.name], pod });
    machine.cutOff();
  },
  stoppedAndLeft({ world }, machine) {
    world.aws.group(machine.pool).healthChecksIn = undefined;
    machine.cordon();
    world.clock.after('10s', () => machine.state === 'running' && machine.stop());
  },
  onlyIngressPod({ world, random }, machine) {
    const budget = random.pick([{}, { minAvailable: 1, unready: 1 }]);
    world.workloads.add({ name: 'edge', on: [machine.name], ...budget });
    world.targetGroups.all.push({ name: 'edge', local: 'edge' });
    machine.fault('OOMKilling', 'reboot');
  },
  earlyVerdict(_, machine) {
    machine.bootsIn = '20s';
    machine.fault('SlowLeak', 'reboot', { firesAfter: '3m', curedBy: [], settle: '' });
  },
  lostRebootAnswer({ world }, machine) {
    world.on('reboot', 'lost-answer');
    machine.fault('OOMKilling', 'reboot');
  },
  crashAfterReboot({ world }, machine) {
    world.on('reboot', 'crash-after');
    machine.fault('OOMKilling', 'reboot');
  },
  returningPods({ world }, machine) {
    const on = [machine.name, machine.name, 'web-1', 'web-1'];
    const pod = { tolerations: [{ key: UNSCHEDULABLE }] };
    world.workloads.add({ name: 'router', on, minAvailable: 3, returns: true, pod });
    machine.fault('OOMKilling', 'reboot');
  },
  optOutDuringDrain({ world }, machine) {
    world.on('evict', () => machine.optOut());
    machine.fault('OOMKilling', 'reboot');
  },
  epidemic({ world }) {
    for (const each of world.pool('web')) each.fault('OOMKilling', 'reboot');
  },
};

/** Seeds 42, 92 and so on begin with one of these. A new one here leaves the other seeds as they are. */
export const RARER_OPENINGS: Record<string, Incident> = {
  faultPassesWithoutBoot({ world }, machine) {
    machine.ignoresReboot = true;
    const fault = machine.fault('OOMKilling', 'reboot');
    world.on('reboot', () => void world.clock.after('20s', fault.clear));
  },
};
