import { poolKeys } from '../../../cluster/machine.js';
import type { ConditionStatus, Node } from '../../../cluster/model.js';
import type { Config } from '../../../config/schema.js';
import { surveyFleet, type Survey } from '../../../policy/fleet/survey.js';
import { stateOf } from '../../../policy/state.js';
import { askingSince, NOT_READY } from '../../../reports/alerts.js';
import { distinct } from '../../../support/collections.js';
import { DAY } from '../../../support/duration.js';
import { BreakerLog, type Opening } from './breakers.js';
import { selectorsOf, type Episode } from './episodes.js';
import type { Fleet } from './fleet.js';
import { MachineReplay } from './machine-replay.js';
import { toNode, type Knowledge } from './nodes.js';
import type { Range } from './prometheus.js';
import type { Verdict } from './verdict.js';

export type Decision = Episode & Verdict;

/** A NotReady node counts toward the breakers whether or not a rule alerts on it. */
export interface Outage {
  nodeName: string;
  ready: ConditionStatus;
  from: number;
  to: number;
}

export interface Past {
  episodes: Episode[];
  outages: Outage[];
  fleet: Fleet;
}

/** History loses no resolution, so no alert needs to expire. */
const NEVER = 100 * 365 * DAY;

/** Walks through the moments at which something can change, and asks the receiver's policy at each. */
export function replay(
  past: Past,
  settings: Config,
  range: Range,
): { decisions: Decision[]; breakers: Opening[] } {
  const config = { ...settings, alertmanager: { ...settings.alertmanager, alertExpiry: NEVER } };
  const fleet = new FleetReplay(past, config);
  const changes = [...past.episodes, ...past.outages]
    .flatMap(({ from, to }) => [from, to])
    .sort((a, b) => b - a);
  for (let time = range.from; time <= range.to;) {
    const wakeAt = fleet.advance(time);
    while ((changes.at(-1) ?? Infinity) <= time) changes.pop();
    const wait = Math.min(wakeAt, changes.at(-1) ?? Infinity) - time;
    time += Math.max(1, Math.ceil(wait / range.step)) * range.step;
  }
  const verdicts = new Map([...fleet.machines.values()].flatMap((each) => [...each.verdicts]));
  const decisions = past.episodes.flatMap((episode) => {
    const verdict = verdicts.get(episode);
    return verdict ? [{ ...episode, ...verdict }] : [];
  });
  // Without pool labels, the one pool's breaker only repeats the cluster's.
  const hasPools = poolKeys(config.nodes.poolLabels).some((key) => past.fleet.knows(key));
  const breakers = fleet.log.openings.filter(({ scope }) => hasPools || scope !== 'pool');
  return { decisions, breakers };
}

class FleetReplay {
  /** By the Node's UID. */
  readonly machines = new Map<string, MachineReplay>();
  readonly log = new BreakerLog();
  private readonly knowledge: Knowledge;
  private readonly coming: Episode[];
  private survey: Survey | undefined;
  private time = 0;

  constructor(
    private readonly past: Past,
    config: Config,
  ) {
    this.knowledge = { fleet: past.fleet, config, selectors: selectorsOf(past.episodes) };
    this.coming = past.episodes.toSorted((a, b) => a.from - b.from).reverse();
  }

  /** Returns when something is due next. */
  advance(time: number): number {
    this.time = time;
    this.deliver();
    const names = [
      ...this.past.fleet.at(time).map(({ node }) => node),
      ...[...this.machines.values()].filter(({ open }) => open.size > 0).map(nameOf),
    ];
    const healthy = distinct(names).map((name) => toNode(name, this.knowledge, time));
    let fleet: Survey;
    let nodes: Map<string, Node>;
    const hasMoved = (machine: MachineReplay): boolean => {
      const node = nodes.get(machine.spec.nodeUID) ?? toNode(nameOf(machine), this.knowledge, time);
      return machine.move(node, fleet);
    };
    const queue = this.inTurn();
    do {
      nodes = this.withOutages(healthy);
      fleet = this.takeSurvey([...nodes.values()]);
    } while (queue.some(hasMoved));
    const closings = fleet.breakers.map(({ closesAt = Infinity }) => closesAt);
    const comingOfAge = [...nodes.values()]
      .filter(({ ready, uid }) => ready !== 'True' || this.machines.get(uid)?.open.size)
      .map(({ createdAt }) => createdAt + this.knowledge.config.limits.newNodeGrace)
      .filter((at) => at > time);
    return Math.min(...closings, ...comingOfAge, ...queue.map(({ wakeAt }) => wakeAt));
  }

  private deliver(): void {
    const { coming, time, knowledge } = this;
    for (const machine of this.machines.values()) {
      for (const episode of [...machine.open.values()]) {
        if (episode.to <= time) machine.resolve(episode);
      }
    }
    const begun = coming.splice(coming.findLastIndex(({ from }) => from > time) + 1).reverse();
    for (const episode of begun.filter(({ to }) => time < to)) {
      const node = toNode(episode.nodeName, knowledge, time);
      const clock = { now: () => this.time };
      const machine =
        this.machines.get(node.uid) ?? new MachineReplay(node, knowledge.config, clock);
      this.machines.set(node.uid, machine);
      machine.fire(episode);
    }
  }

  /** Those with something to decide, the oldest alert first. */
  private inTurn(): MachineReplay[] {
    return [...this.machines.values()]
      .filter(({ open, status }) => open.size > 0 || stateOf(status) !== 'Idle')
      .sort((a, b) => (askingSince(a.report) ?? '').localeCompare(askingSince(b.report) ?? ''));
  }

  private withOutages(nodes: Node[]): Map<string, Node> {
    const lasting = this.past.outages.filter(({ from, to }) => from <= this.time && this.time < to);
    const outages = new Map(lasting.map((outage) => [outage.nodeName, outage]));
    const readinessOf = ({ name, uid }: Node): ConditionStatus => {
      const machine = this.machines.get(uid);
      const outage = outages.get(name);
      const isAlerted = [...(machine?.open.values() ?? [])].some(
        ({ demand }) => demand.problem === NOT_READY,
      );
      if (isAlerted) return outage?.ready ?? 'Unknown';
      const isOver = machine && (machine.isReplaced || machine.revivedAt >= (outage?.from ?? 0));
      return outage && !isOver ? outage.ready : 'True';
    };
    return new Map(nodes.map((node) => [node.uid, { ...node, ready: readinessOf(node) }]));
  }

  private takeSurvey(nodes: Node[]): Survey {
    this.survey = surveyFleet({
      nodes,
      reports: [...this.machines.values()].map(({ report }) => report),
      config: this.knowledge.config,
      now: this.time,
      breakers: this.survey?.breakers,
    });
    this.log.note(this.survey);
    return this.survey;
  }
}

function nameOf({ spec }: MachineReplay): string {
  return spec.nodeName;
}
