import { watchBreakers } from './breakers.js';
import { isQuarantine, ladderOf, type Witness } from './witness.js';

/** A cordon that comes before its repair's turn is held back by all that would hold the repair. */
export function watchQuarantines(witness: Witness) {
  const { world, words } = witness;
  const { config, alertmanager, nodes } = world;
  const inScope = witness.lately((machine) => witness.inScope(machine));
  const audible = witness.lately(({ name }) => !alertmanager.silenced({ node: name }));
  const unpaused = witness.lately(
    () => !nodes.pause || nodes.pause.until <= world.now + witness.grace,
  );
  const checkBreakers = watchBreakers(witness, 'quarantine/breaker');

  world.timeline.onAction.push((action) => {
    if (!isQuarantine(action)) return;
    const { machine } = action;
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `is cordoned without a slot, ${why}`);
    const causes = [...witness.firing(machine), ...witness.episodes(machine)].filter(
      (alert) => alert.labels.quarantine === 'true' && ladderOf(alert).length > 0,
    );
    require(causes.length > 0, 'quarantine/asked', 'and no rule asks for that');
    require(inScope(machine), 'quarantine/scope', 'although it is out of scope');
    require(unpaused(machine), 'quarantine/pause', 'although repairs are paused');
    if (config.alertmanager.url)
      require(audible(machine), 'quarantine/silence', 'although its alerts are silenced');
    const isUnasked = causes.some(({ labels }) => labels.approval !== 'required');
    const isApproved = words.of(machine, 'approve').length > 0;
    require(isUnasked || isApproved, 'quarantine/approval', 'and without approval');
    if (causes.length > 0 && !words.overrides(machine))
      checkBreakers(machine, causes[0].labels.problem);
  });
}
