import { millis } from '../world/clock.js';
import type { StoredPod } from '../world/workloads.js';
import { asksForRepair, type Witness } from './witness.js';

/** Called Repaired too early, a node is forgotten. Called uncured too late, it is harmed. */
export function watchVerdicts(witness: Witness) {
  const { world } = witness;
  const ready = witness.lately(({ node }) => node?.ready === 'True');
  const sick = witness.lately(
    (machine) =>
      machine.node?.ready !== 'True' ||
      machine.node.trueConditions.length > 0 ||
      witness.firing(machine).some(asksForRepair),
  );

  world.reports.onChange.push(({ spec, status }, before) => {
    const run = status?.repair?.steps.at(-1);
    const isNews = run?.endedAt !== before?.status?.repair?.steps.at(-1)?.endedAt;
    if (!isNews || run?.reason !== 'NotCured' || !world.config.alertmanager.url) return;
    // A person's `drain,reboot` asks for both steps, with no fault to judge.
    if (status.repair.cause.requestedAt && run.stage === 'Holding') return;
    if (Date.parse(run.endedAt) < world.now - millis('1s')) return;
    const machine = world.machines.find(({ uid }) => uid === spec.nodeUID);
    witness.require(
      sick(machine),
      'truth/not-cured',
      machine,
      `is well, and ${run.step} is called a failure`,
    );
  });

  world.reports.onChange.push(({ spec, status }, before) => {
    const repair = status?.repair;
    if (repair?.ending?.outcome !== 'Repaired' || before.status?.repair?.ending) return;
    // A verdict that could not be written at once may be old news by now.
    const run = repair.steps.at(-1);
    if (Date.parse(run.endedAt) < world.now - millis('1s')) return;

    const machine = world.machines.find(({ uid }) => uid === spec.nodeUID);
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `is called Repaired by ${run.step}, but ${why}`);
    if (run.step === 'replace') {
      require(machine.state === 'terminated' ||
        status.detached?.kept, 'truth/terminated', `is ${machine.state}`);
      if (machine.nodePool) {
        const isLeftPending = ({ machine: host, createdAt, workload }: StoredPod) =>
          !host &&
          createdAt >= Date.parse(repair.startedAt) &&
          witness.longAgo(createdAt) &&
          machine.actions.some(({ pod, at }) => pod?.workload === workload && at === createdAt);
        const pending = [...world.workloads.pods].filter(isLeftPending);
        const unmade = world.workloads.owed.filter(
          (owed) =>
            !world.workloads.latecomers.has(owed) &&
            !world.workloads.hostOf(owed.claims[0]) &&
            machine.actions.some(
              ({ pod, at, immediately }) =>
                pod === owed && !immediately && at >= Date.parse(run.startedAt),
            ),
        );
        const isSaidPlaced = run.message.includes('its pods are placed');
        if (isSaidPlaced)
          require(unmade.length === 0, 'truth/pods-made', `${unmade[0]?.name} is not made again`);
        return require(pending.length ===
          0, 'truth/pods-placed', `${pending.map(({ name }) => name)} is pending`);
      }
      return require(world.aws.find(repair.successorID)
        ?.readyAt, 'truth/successor', 'has no successor');
    }
    require(ready(machine), 'truth/ready', 'is not Ready');
    if (run.step === 'reboot') require(machine.boots > 1, 'truth/booted', 'never booted');
    const uncured = witness
      .demands(machine)
      .filter((alert) => repair.fingerprints.includes(alert.fingerprint))
      .filter((alert) => alert.startsAt < repair.startedAt && !witness.lapsed(alert));
    require(uncured.length === 0, 'truth/resolved', 'its alert has fired throughout');
  });
}
