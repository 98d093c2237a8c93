import type { Step } from '../../../src/policy/steps/registry.js';
import { reportOn } from '../../../src/reports/recorder.js';
import { toTimestamp } from '../../../src/support/clock.js';
import type { World } from '../world.js';
import type { Machine } from './machine.js';

function write(world: World, machine: Machine, more: object) {
  world.timeline.note('person', `requests for ${machine.name}: ${JSON.stringify(more)}`);
  const report = machine.report ?? reportOn(machine.node, world.config);
  const spec = { ...report.spec, requests: { ...report.spec.requests, ...more } };
  world.reports[machine.report ? 'replaceSpec' : 'create']({ ...report, spec });
}

/** As `node-remediator approve --override` does. */
export function override(world: World, machine: Machine, reason = 'The shop is down') {
  const repair = machine.status.waiting?.repair ?? machine.status.repair.id;
  write(world, machine, {
    override: { repair, at: toTimestamp(world.now), reason },
  });
}

/** As `node-remediator repair` does. */
export function askForRepair(world: World, machine: Machine, steps: Step[], reason = 'Slow disk') {
  write(world, machine, { repair: { at: toTimestamp(world.now), steps, reason } });
}
