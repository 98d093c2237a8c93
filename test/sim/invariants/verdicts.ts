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
      machine.pods.some((pod) => pod.critical && !pod.ready) ||
      machine.lacks() ||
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
      if (machine.nodePool) return;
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

  // The closing words must name each workload that the repair has left without its pods.
  witness.onStatus((machine, { history, message }, before) => {
    const repair = history?.at(-1);
    if (repair?.ending?.outcome !== 'Repaired' || before?.repair?.id !== repair.id) return;
    const [run, startedAt] = [repair.steps.at(-1), Date.parse(repair.startedAt)];
    if (
      !(run.step === 'replace' || witness.isLikeReboot(run.step)) ||
      Date.parse(repair.endedAt) < world.now - millis('1s')
    )
      return;
    const evictions = machine.actions.filter(
      ({ kind, at }) => kind === 'evict' && at >= Date.parse(run.startedAt),
    );
    const require = (pods: StoredPod[], check, state: string) => {
      const unnamed = pods.filter(
        ({ workload }) => !message.includes(`${workload.namespace}/${workload.name}`),
      );
      const isSaid = unnamed.length === 0 || / and \d+ more/.test(message);
      witness.require(
        isSaid,
        check,
        machine,
        `is called Repaired, and does not say that ${unnamed[0]?.name} ${state}`,
      );
    };
    const isLeftPending = ({ machine: host, createdAt, workload }: StoredPod) =>
      !host &&
      createdAt >= startedAt &&
      witness.longAgo(createdAt) &&
      evictions.some(({ pod, at }) => pod.workload === workload && at === createdAt);
    require([...world.workloads.pods].filter(isLeftPending), 'truth/pods-placed', 'is pending');
    const isUnmade = (owed: StoredPod) =>
      !world.workloads.latecomers.has(owed) &&
      evictions.some(({ pod, immediately }) => pod === owed && !immediately);
    require(world.workloads.owed.filter(isUnmade), 'truth/pods-made', 'is not made again');
  });
}
