import { expect, it } from 'vitest';
import { toEpisode } from '../../../../src/commands/rules/backtest/episodes.js';
import { exportedName, Fleet } from '../../../../src/commands/rules/backtest/fleet.js';
import { replay } from '../../../../src/commands/rules/backtest/replay.js';
import { RESTARTS, touchesNode } from '../../../../src/policy/steps/registry.js';
import { DAY, MINUTE } from '../../../../src/support/duration.js';
import { story } from '../../../scenarios/story.js';
import { Random } from '../../../sim/seeds/random.js';
import { OPT_IN, OPT_OUT } from '../../../sim/world/machine.js';

/** Real repairs take time, so the alerts come far enough apart for that not to matter. */
const GAP = 40 * MINUTE;
const ROUNDS = 10;

const LADDERS = [
  'reboot',
  'reboot,replace',
  'replace',
  'restart-kubelet,reboot',
  'notify,reboot',
  'cordon,replace',
  'drain',
  'notify',
];
const LABELS = [{ [OPT_IN]: null }, { [OPT_OUT]: 'true' }, { 'karpenter.sh/nodepool': 'default' }];

function randomConfig(random) {
  return {
    limits: { maxConcurrent: random.pick([1, 1, 1, 0]), maxPerDay: random.pick([2, 20]) },
    forbid: { cluster: random.some(['reboot', 'replace'], 0.15) },
    dryRun: random.chance(0.1),
  };
}

function fleetOf(machines) {
  const exported = ({ node }) =>
    Object.fromEntries(
      Object.entries(node.labels).map(([key, value]) => [exportedName(key), value]),
    );
  return new Fleet(
    machines.map(({ name }) => ({ node: name, created: -DAY, from: -DAY, to: Infinity })),
    new Map(machines.map((machine) => [machine.name, [{ from: 0, labels: exported(machine) }]])),
  );
}

/** What the receiver did to the machine since then, in the backtest's words. */
function lastAction({ status }, since) {
  const repairs = [...(status?.history ?? []), ...(status?.repair ? [status.repair] : [])];
  const recent = repairs.filter(({ startedAt }) => Date.parse(startedAt) >= since);
  const rehearsal = recent.find(({ ending }) => ending?.outcome === 'DryRun');
  if (rehearsal) return touchesNode(stepOf(rehearsal)) ? `DryRun ${stepOf(rehearsal)}` : 'nothing';
  const steps = recent.flatMap((repair) => repair.steps).filter(({ step }) => touchesNode(step));
  return steps.length > 0 ? `Repair ${steps.at(-1).step}` : 'nothing';
}

const stepOf = ({ cause, rung }) => cause.ladder[rung];

async function compare(seed) {
  const random = new Random(seed);
  const { world } = await story({ config: randomConfig(random), pools: { web: 8 }, empty: true });
  const machines = [...world.machines, world.addMachine('web', { labels: random.pick(LABELS) })];
  const fleet = fleetOf(machines);
  const rules = ['A', 'B'].map((problem) => ({
    problem,
    remediation: random.pick(LADDERS),
    ...(random.chance(0.15) && { approval: 'required' }),
  }));
  const [episodes, done, start] = [[], [], world.now];

  for (let round = 0; round < ROUNDS; round++) {
    const [from, span] = [world.now, random.pick([5, 15]) * MINUTE];
    const alive = machines.filter(({ node }) => node).reverse();
    const sick = random.chance(0.15) ? alive.slice(-3) : [random.pick(alive.slice(0, 3))];
    const isDead = sick.length === 1 && random.chance(0.15);
    const rule = isDead ? { problem: 'NotReady', remediation: 'replace' } : random.pick(rules);
    const { problem, remediation, ...labels } = rule;
    const curedBy = [...RESTARTS, 'reboot'];
    const faults = sick.map((machine) =>
      isDead ? machine.die() : machine.fault(problem, remediation, { labels, curedBy }),
    );
    await world.run(span);
    for (const fault of faults) fault.clear();
    await world.run(GAP - span);
    for (const machine of sick) {
      const firing = { labels: { ...rule, node: machine.name }, from, to: from + span };
      episodes.push(toEpisode(`Node${problem}`, firing));
      done.push(`${round} ${machine.name} ${lastAction(machine, from)}`);
    }
  }

  const range = { from: start, to: world.now, step: MINUTE };
  const { decisions } = replay({ episodes, outages: [], fleet }, world.config, range);
  const foretold = decisions.map(({ from, nodeName, outcome, step }) => {
    const action = ['Repair', 'DryRun'].includes(outcome) ? `${outcome} ${step}` : 'nothing';
    return `${(from - start) / GAP} ${nodeName} ${action}`;
  });
  expect(foretold, `seed ${seed}: ${JSON.stringify(rules)}`).toEqual(done);
  return done.map((line) => line.split(' ').slice(2).join(' '));
}

it('foretells for 40 seeds what the receiver does about the same alerts', async () => {
  const seen = new Set();
  for (let seed = 1; seed <= 40; seed++) for (const each of await compare(seed)) seen.add(each);

  const steps = ['cordon', 'drain', 'restart-kubelet', 'reboot', 'replace'];
  expect([...seen]).toEqual(
    expect.arrayContaining(['nothing', 'DryRun replace', ...steps.map((step) => `Repair ${step}`)]),
  );
});
