import type { Repair } from '../../../src/reports/status.js';
import { matches } from '../../../src/support/selector.js';
import type { WebhookAlert } from '../world/alertmanager.js';
import { millis } from '../world/clock.js';
import type { Fault, Machine } from '../world/machine.js';
import { dailyCap } from './caps.js';
import { asksForRepair, type Witness } from './witness.js';

const LOOK = millis('20s');
const COUNTED = ['isolate-gpu', 'cordon', 'drain', 'reboot', 'replace'];

/** Returns a test for the reasons to leave a node alone, which hold for a cordon's return too. */
function reasonsToStaySchedulable(witness: Witness) {
  const { world, words } = witness;
  const { nodes, alertmanager, config, machines } = world;
  const isCrowded = witness.lately(
    () => machines.filter((each) => each.node && (!each.reporting || each.faults.size)).length > 2,
  );
  const placed = ({ actions }: Machine) => actions.filter(({ kind }) => kind === 'cordon').length;
  // A repair is counted when it begins, whether or not it gets as far as the cordon.
  const cordonsOf = (machine: Machine) =>
    [...(machine.status?.history ?? []), machine.status?.repair].filter((repair) =>
      repair?.steps.some(({ step }) => COUNTED.includes(step) || witness.isLikeReboot(step)),
    ).length || placed(machine);
  const putBack = ({ status }: Machine) =>
    status.history.filter(({ ending }) => ending.reason === 'ProblemReturned').length - 1;

  return (machine: Machine, since: number) =>
    !witness.inScope(machine) ||
    config.dryRun ||
    words.uncordonedSince(machine, since) ||
    machine.node.taints.some(({ key }) => /Autoscaler|karpenter|aws-node-term/.test(key)) ||
    Object.keys(machine.node.annotations).some((key) => key.startsWith('karpenter.sh/do-not')) ||
    nodes.pause ||
    alertmanager.silenced({ node: machine.name }) ||
    Math.max(cordonsOf(machine) + putBack(machine), placed(machine)) >=
      config.limits.maxPerNodePerDay ||
    machines.filter((each) => each !== machine && cordonsOf(each)).length >=
      dailyCap(world, nodes.byName.size) ||
    isCrowded(machine, config.limits.breakerCooldown + millis('2m'));
}

/** A node is called Repaired only in good faith, and if it still has its fault, not for long. */
export function watchTruth(witness: Witness) {
  const { world } = witness;
  const { config, prometheus } = world;
  const mayStaySchedulable = reasonsToStaySchedulable(witness);
  let upsetAt = -Infinity;
  world.onMishap.push(() => (upsetAt = world.now));

  const alertsOf = (machine: Machine, problem: string) =>
    witness.demands(machine).filter(({ labels }) => labels.problem === problem);

  function checkGoodFaith(machine: Machine, { cause, steps }: Repair) {
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `is called Repaired of ${cause.problem}, but ${why}`);
    const condition = machine.node.conditions.find(({ type }) => type === cause.problem);
    if (condition) {
      const saysSo = condition.status === 'True' && witness.longAgo(condition.since);
      require(!saysSo, 'truth/condition', 'the Node still has it');
    }
    const { startedAt } = steps.at(-1);
    const call = machine.actions.findLast(
      ({ kind, at }) =>
        ['reboot', 'command', 'action'].includes(kind) && at >= Date.parse(startedAt),
    );
    const settle = machine.report.spec.alerts.find(({ key }) => key === cause.key)?.settle;
    if (settle && call) {
      const hasWaited = world.now + witness.grace >= call.at + millis(settle);
      require(hasWaited, 'truth/settle', 'its rule has not had the time to fire again');
    }
    if (config.alertmanager.url && world.alertmanager.age >= millis('3m') && !cause.requestedAt) {
      const fires = alertsOf(machine, cause.problem).some(({ startsAt }) =>
        witness.longAgo(Date.parse(startsAt) - prometheus.skew),
      );
      require(!fires, 'truth/alertmanager', 'Alertmanager has its alert');
    }
  }

  /** Once the alert has arrived again, one calm minute is enough to put things right. */
  function awaitCorrection(machine: Machine, repair: Repair, fault: Fault) {
    const { problem } = repair.cause;
    const startedAt = Date.parse(repair.startedAt);
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `was called Repaired, and ${problem} is back: ${why}`);
    let heardAt: number | undefined;
    let { leader } = world;
    world.onWebhook.push((alerts: WebhookAlert[], accepted) => {
      const isIt = ({ labels, status }: WebhookAlert) =>
        status === 'firing' && labels.node === machine.name && labels.problem === problem;
      if (accepted && alerts.some((alert) => alert?.labels && isIt(alert))) heardAt ??= world.now;
    });
    const look = () => {
      if (!machine.faults.has(fault) || !machine.node || !machine.status) return;
      const isCalm =
        world.leader && world.leader === leader && !leader.frozen && world.outages.size === 0;
      if (!isCalm || world.alertmanager.age < millis('3m')) upsetAt = world.now;
      leader = world.leader;
      if (alertsOf(machine, problem).length === 0 || upsetAt > heardAt) heardAt = undefined;
      const { repair: next, history, failure, phase } = machine.status;
      if (next || !witness.longAgo(heardAt + millis('1m'))) return world.clock.after(LOOK, look);
      const later = history.slice(history.findIndex(({ id }) => id === repair.id) + 1);
      if (later.some(({ steps }) => steps.length > 0)) return;
      require(phase !== 'Repaired', 'truth/corrected', 'the report still says so');
      const hadCordoned = machine.actions.some(
        ({ kind, at }) => kind === 'cordon' && at >= startedAt,
      );
      const isBack = failure?.reason === 'ProblemReturned' && failure.problem === problem;
      if (hadCordoned && isBack && (machine.cordoned || !mayStaySchedulable(machine, startedAt)))
        require(machine.cordoned, 'truth/cordoned-again', 'it stays schedulable');
    };
    look();
  }

  witness.onStatus((machine, { repair }, before) => {
    if (repair?.ending?.outcome !== 'Repaired' || before?.repair?.ending) return;
    const run = repair.steps.at(-1);
    if (run.step === 'replace' || !machine.node) return;
    // A verdict that could not be written at once may be old news by now.
    if (Date.parse(run.endedAt) >= world.now - millis('1s')) checkGoodFaith(machine, repair);
    const fault = [...machine.faults].find(
      ({ alert, since }) =>
        alert?.problem === repair.cause.problem &&
        since <= Date.parse(repair.startedAt) &&
        asksForRepair({ labels: alert } as WebhookAlert) &&
        matches(config.alerts.match.selector, alert) &&
        !alert.dry_run &&
        !alert.node_selector,
    );
    if (fault && config.alertmanager.url) awaitCorrection(machine, repair, fault);
  });
}
