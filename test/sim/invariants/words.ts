import type { Spec } from '../../../src/reports/spec.js';
import type { World } from '../world.js';
import type { WebhookAlert } from '../world/alertmanager.js';
import { millis } from '../world/clock.js';
import type { Fault, Machine } from '../world/machine.js';

type Requests = NonNullable<Spec['requests']>;

/** One command of a person, as it reached a report. */
export interface Word {
  kind: keyof Requests;
  at: number;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as `kind` has it in the spec
  value: any;
  /** When a leader first wrote the status with it in sight. */
  heardAt?: number;
  /** The repair that was under way. */
  during?: string;
}

/** What was wrong with a machine when a person stopped its repair. */
interface Veto {
  at: number;
  faults: Fault[];
  problems: string[];
  only?: string;
}

/** What people have said about each machine, and what that does and does not excuse. */
export class Words {
  private said = new Map<Machine, Word[]>();
  private vetoes = new Map<Machine, Veto[]>();
  private uncordonedAt = new Map<Machine, number>();
  private resolutions: WebhookAlert[] = [];
  private missed: WebhookAlert[] = [];

  constructor(private world: World) {
    world.onWebhook.push((alerts: WebhookAlert[], accepted) => {
      if (accepted) this.resolutions.push(...alerts.filter((each) => each?.status === 'resolved'));
    });
    world.alertmanager.onResolve.push((alert) => world.replicas.length > 0 || this.miss(alert));
    world.reports.onChange.push(({ spec, status }, before) => {
      const machine = world.machines.find(({ uid }) => uid === spec.nodeUID);
      if (!machine) return;
      if (status !== before?.status)
        for (const word of this.of(machine)) word.heardAt ??= world.now;
      for (const [kind, value] of Object.entries(spec.requests ?? {})) {
        if (JSON.stringify(value) === JSON.stringify(before?.spec.requests?.[kind])) continue;
        const word = { kind, at: world.now, value, during: status?.repair?.id } as Word;
        this.said.set(machine, [...this.of(machine), word]);
        if (kind === 'cancel') this.veto(machine);
      }
      const { ending, startedAt, cause } = status?.repair ?? {};
      if (ending?.outcome !== 'Cancelled' || before?.status?.repair?.ending) return;
      // A quarantine's cordon comes before its repair.
      const last = machine.actions.findLast(({ kind }) => kind.endsWith('cordon'));
      const isEarly = cause.quarantine && last?.kind === 'cordon';
      const since = Math.min(Date.parse(startedAt), isEarly ? last.at : Infinity);
      if (/Opted/.test(ending.reason) || this.uncordonedSince(machine, since))
        this.veto(machine, cause.problem);
    });
    world.onEdit.push((machine, { unschedulable }) => {
      if (unschedulable === false) this.uncordonedAt.set(machine, world.now);
    });
  }

  of(machine: Machine, ...kinds: Word['kind'][]) {
    const all = this.said.get(machine) ?? [];
    return kinds.length === 0 ? all : all.filter(({ kind }) => kinds.includes(kind));
  }

  saidSince(machine: Machine, time: number, ...kinds: Word['kind'][]) {
    return this.of(machine, ...kinds).some(({ at }) => at >= time);
  }

  uncordonedSince(machine: Machine, time: number) {
    return this.uncordonedAt.get(machine) >= time;
  }

  /** The repair under way has an approval, for one of those questions if any are named. */
  approves(machine: Machine, ...questions: string[]) {
    const id = machine.status?.repair?.id;
    const fits = (value: string) =>
      questions.length === 0
        ? value.startsWith(id)
        : questions.some((each) => value === `${id}-${each}`);
    return this.standing(machine, 'approve').some(({ value }) => fits(value));
  }

  overrides(machine: Machine) {
    const id = machine.status?.repair?.id;
    return this.standing(machine, 'override').some(({ value }) => value.repair === id);
  }

  /** A stop covers the problems of its moment, until they have cleared or a person retries. */
  isVetoed(machine: Machine, problem: string) {
    const { alertmanager, prometheus } = this.world;
    const alerts = [...alertmanager.firing.values()].filter(
      ({ labels }) => labels.node === machine.name && labels.problem === problem,
    );
    const causes = ({ alert, symptom }: Fault) =>
      alert?.problem === problem || (problem === 'NotReady' && symptom);
    // One outage raises several rules, minutes apart.
    const isSameOutage = (fault: Fault) => machine.faults.has(fault) && causes(fault);
    const hasLasted = (at: number) =>
      alerts.some((alert) => this.unbrokenSince(alert) - prometheus.skew <= at) ||
      (problem === 'NotReady' && machine.node.conditions[0].since <= at);
    return (this.vetoes.get(machine) ?? []).some(
      ({ at, faults, problems, only = problem }) =>
        only === problem &&
        !this.saidSince(machine, at + 1, 'retry') &&
        (faults.some(isSameOutage) || (problems.includes(problem) && hasLasted(at))),
    );
  }

  /** For all that the next leader can know, an alert that ended with no replica fired until it led. */
  private miss(alert: WebhookAlert) {
    const { world } = this;
    if (!world.leader) return void world.clock.after('5s', () => this.miss(alert));
    this.missed.push({ ...alert, endsAt: new Date(world.now).toISOString() });
  }

  /** A gap that is shorter than the rule's `settle` does not end a problem. */
  private unbrokenSince({ fingerprint, startsAt, annotations }: WebhookAlert): number {
    const start = Date.parse(startsAt);
    const wasHeard = (lost: WebhookAlert) =>
      this.resolutions.some(
        (each) => each.fingerprint === lost.fingerprint && each.startsAt === lost.startsAt,
      );
    const earlier = [...this.resolutions, ...this.missed.filter((each) => !wasHeard(each))].find(
      (each) =>
        each.fingerprint === fingerprint &&
        each.startsAt < startsAt &&
        start - Date.parse(each.endsAt) < millis(annotations.settle ?? 0),
    );
    return earlier ? this.unbrokenSince(earlier) : start;
  }

  /** A cancel withdraws what was said before it. A call that is on its way still arrives. */
  private standing(machine: Machine, kind: Word['kind']) {
    const id = machine.status?.repair?.id;
    const cancels = this.of(machine, 'cancel').filter(({ during }) => during !== id);
    return this.of(machine, kind).filter((word) => cancels.every(({ at }) => at <= word.at));
  }

  /** Of every problem, unless it names one. */
  private veto(machine: Machine, only?: string) {
    const problems = [...this.world.alertmanager.firing.values()]
      .filter(({ labels }) => labels.node === machine.name)
      .map(({ labels }) => labels.problem);
    if (machine.status?.repair) problems.push(machine.status.repair.cause.problem);
    if (machine.off) problems.push('NotReady');
    const veto = { at: this.world.now, faults: [...machine.faults], problems, only };
    this.vetoes.set(machine, [...(this.vetoes.get(machine) ?? []), veto]);
  }
}
