import { leaveLoadBalancers } from '../../../src/repair/steps/drain/load-balancers.js';
import { millis } from '../world/clock.js';
import { ACTION_MUTANTS } from './actions.js';
import { FINISHING_MUTANTS } from './finishing.js';
import { mutant } from './mutant.js';

export const MUTANTS = [
  mutant(
    'ignores the opt-in and opt-out labels',
    ['scope/opted-in', 112],
    'policy/guards/scope#optIn',
  ),
  mutant(
    'does not look again before a cloud call',
    ['scope/opted-in', 224],
    'repair/lifecycle/checks#findInterruption',
    async (_, pass) => void (await pass.readNode()),
  ),
  mutant("ignores a rule's node_selector", ['scope/cause', 62], 'policy/guards/scope#ruleSelector'),
  mutant('acts in a dry run', ['scope/dry-run', 35], 'policy/ladder#isDryRun'),
  mutant('takes forbidden steps', ['scope/forbid', 128], 'policy/guards/scope#notForbidden'),
  mutant('believes a forged series', ['scope/condition', 72], 'policy/guards/scope#conditionHolds'),
  mutant('waits for no approval', ['scope/approval', 257], 'policy/guards/people#approved'),
  mutant('ignores a silence', ['scope/silence', 124], 'policy/guards/answers#notSilenced'),
  mutant('ignores a pause', ['scope/pause', 162], 'policy/guards/people#notPaused'),
  mutant('ignores a cancel', ['scope/cancel', 37], 'policy/guards/people#notCancelled'),
  mutant(
    'repairs a node that another is removing',
    ['scope/removal', 147],
    'policy/guards/scope#notBeingRemoved',
  ),
  mutant(
    "ignores a NodePool's budget",
    ['scope/pool-budget', 634],
    'repair/steps/replace/karpenter/objections#budgetObjection',
  ),
  mutant(
    "ignores a person's do-not-disrupt",
    ['scope/protected', 336],
    'policy/guards/people#protectionOf',
  ),

  mutant('counts no slots', ['limits/slots', 7], 'policy/guards/limits#noRoomFor'),
  mutant('leaves no gap between repairs', ['limits/gap', 77], 'policy/guards/limits#gapPassed'),
  mutant('has no breaker', ['limits/breaker', 183], 'policy/guards/limits#breakerClosed'),
  mutant('has no daily cap', ['limits/daily-cap', 15], 'policy/guards/caps#underDailyCap'),
  mutant(
    'rounds a percentage up',
    ['limits/daily-share', 87],
    'config/shares#nodesIn',
    (_, { count, percent }, size, least) =>
      count ?? Math.max(least, Math.ceil((percent * size) / 100)),
  ),
  mutant('gives new nodes no grace', ['limits/new-node', 222], 'policy/guards/scope#newNodeGrace'),
  mutant(
    'halts no pool after a failure',
    ['limits/halt', 205],
    'policy/guards/limits#poolNotHalted',
  ),
  mutant('holds no node after a failure', ['limits/hold', 200], 'policy/guards/limits#failedHold'),

  mutant(
    'takes a lost answer for a call that was not made',
    ['once/step', 275],
    'repair/lifecycle/run#confirmAndSend',
    (real, running, request) => {
      const call = () =>
        request.call().catch((error) => {
          if (error.failure === 'unknown') error.failure = 'busy';
          throw error;
        });
      return real(running, { ...request, call });
    },
  ),
  mutant(
    'calls AWS before it has written the intent',
    ['once/step', 80],
    'repair/lifecycle/run#confirmAndSend',
    (real, running, request) => {
      running.pass.commit = () => undefined;
      return real(running, request).finally(() => delete running.pass.commit);
    },
  ),
  mutant(
    'repeats a step that did not work',
    ['once/episode', 279],
    'repair/lifecycle/transitions#climb',
    (real, ...args) => args.at(-1).reason === 'NotCured' || real(...args),
  ),

  mutant(
    'takes every drain for finished',
    ['budgets/drained', 66],
    'repair/steps/drain/remaining#remainingPods',
    () => [],
  ),
  mutant(
    'proceeds whenever a drain times out',
    ['budgets/drained', 104],
    'repair/steps/drain/drain#proceedsOnTimeout',
    () => true,
  ),
  mutant(
    'terminates without a successor',
    ['budgets/successor', 17],
    'policy/liveness#isDown',
    () => true,
  ),
  mutant(
    'does not count the budgets of pods that came back',
    ['latecomers/budget', 235],
    'repair/steps/drain/remaining#findRemaining',
    async (real, context) => ({ ...(await real(context)), needed: [] }),
  ),
  mutant(
    'excludes a node from load balancers while its drain is blocked',
    ['traffic/last-target', 165],
    'repair/steps/drain/load-balancers#rejoinLoadBalancers',
    (_, context) => leaveLoadBalancers(context),
  ),

  mutant('puts no shield on', ['shields/consolidated', 15], 'repair/marks/sync#shieldOf', () => []),
  mutant(
    'does not shield the node that was launched for it',
    ['shields/consolidated', 332],
    'repair/marks/sync#shieldWhileServing',
    () => true,
  ),
  mutant(
    'leaves the drain to Karpenter',
    ['claims/drained', 82],
    'repair/steps/room/stage#goOn',
    (real, context) => {
      context.run.progress.room = { ...context.run.progress.room, deletesFirst: true };
      return real(context, { kind: 'advance', to: 'KeepingEvidence' });
    },
  ),
  mutant(
    'drains a Karpenter node before there is room',
    ['room/first', 76],
    'repair/steps/room/search#searchRoom',
    async (real, ...args) => ({ ...(await real(...args)), why: undefined }),
  ),
  mutant(
    'lets a Node own the placeholder',
    ['room/heard', 99],
    'cluster/placeholder#placeholderPod',
    (real, placeholder, image) =>
      real({ ...placeholder, owner: { ...placeholder.owner, kind: 'Node' } }, image),
  ),
  mutant(
    "keeps the new node's shield and the placeholder",
    ['remains/shield', 212],
    'repair/steps/room/stage#giveUpRoom',
    (_, { status }) => void (status.room = undefined),
  ),

  mutant(
    'takes shutting-down for off',
    ['release/off', 337],
    'policy/liveness#isGone',
    (real, instance) => real(instance) || instance.state === 'shutting-down',
  ),
  mutant(
    'evicts without grace',
    ['release/off', 79],
    'repair/steps/drain/evictions#evictionRound',
    (real, pass, pods) =>
      real(pass, pods, (pod) => pass.services.cluster.evict(pod, { immediately: true })),
  ),
  mutant(
    'forgets a silence that Alertmanager has lost',
    ['silences/lost', 147],
    'repair/observe/held#withLostSilences',
    (_, pass, answer) => answer,
  ),
  mutant(
    'looks for no data on the machine',
    ['volumes/local', 122],
    'repair/steps/replace/losses#localData',
  ),
  mutant(
    'overlooks a claimed hostPath',
    ['volumes/claimed', 52],
    'repair/observe/local-data#dataOf',
    async (real, ...args) => ({ ...(await real(...args)), volumes: [] }),
  ),
  mutant(
    "overlooks a pinned pod's hostPath",
    ['volumes/pinned', 105],
    'policy/local-data#pinnedPaths',
    () => [],
  ),
  mutant(
    'takes a machine that a person reboots for dead',
    ['downtime/return', 136],
    'policy/guards/liveness#hadTimeToReturn',
  ),
  mutant(
    'replaces a machine that a person has stopped',
    ['downtime/stopped', 10],
    'repair/steps/replace/losses#plannedStop',
  ),
  mutant(
    'repairs the nodes of a shifted zone',
    ['downtime/shift', 62],
    'policy/guards/liveness#zoneNotShifted',
  ),

  mutant(
    'never takes its finalizer off',
    ['finalizers/left', 86],
    'repair/marks/changes#fenceChange',
    (real, node, report, wanted) =>
      real(node, report, { ...wanted, finalizer: wanted.finalizer || undefined }),
  ),
  mutant(
    'takes every cordon for its own',
    ['ownership/removed', 25],
    'policy/marks#cordonNoteOn',
    (real, node) => real(node) && { ...real(node), cordon: true },
  ),
  mutant(
    'takes every exclusion label for its own',
    ['ownership/removed', 17],
    'policy/marks#cordonNoteOn',
    (real, node) => real(node) && { ...real(node), label: true },
  ),
  mutant(
    "forgets the autoscaler annotation's earlier value",
    ['ownership/removed', 128],
    'policy/marks#shieldOn',
    (real, node) => {
      const { reports, earlier } = real(node);
      return {
        reports,
        earlier: Object.fromEntries(Object.keys(earlier).map((key) => [key, null])),
      };
    },
  ),

  mutant(
    'verifies nothing',
    ['truth/alertmanager', 163],
    'repair/observe/alerts#judgeProblem',
    () => 'cleared',
  ),
  mutant(
    'assumes that a reboot happened',
    ['truth/booted', 383],
    'repair/steps/reboot#hasBooted',
    (_, { run }) => run.calls.RebootInstances !== undefined,
  ),
  mutant(
    "ignores an alert's settle",
    ['truth/settle', 20],
    'policy/verdict#settleFor',
    (_, { config }) => config.verify.settle,
  ),
  mutant("ignores the Node's condition", ['truth/condition', 33], 'policy/verdict#reportsProblem'),
  mutant(
    'puts no cordon back',
    ['truth/cordoned-again', 791],
    'repair/lifecycle/cordons#restoreCordon',
  ),
  mutant(
    'overlooks a pod that has not been made again',
    ['truth/pods-made', 103],
    'repair/observe/moved#unmadeWorkloads',
    () => [],
  ),

  mutant('finds nothing overdue', ['progress/told', 71], 'policy/needs#shortfallsOf', () => []),
  mutant('has no cap for one node', ['bounds/node-cordons', 81], 'policy/guards/caps#underNodeCap'),
  mutant(
    'sends a crowd of notices one by one',
    ['bounds/notices', 127],
    'notices/courier#sendNext',
    function (real) {
      this.triedAt.clear();
      return real();
    },
  ),
  mutant(
    'reopens a repair that has ended',
    ['moves/table', 64],
    'repair/lifecycle/finalize#finalize',
    async (real, pass, repair, ending) => {
      await pass.save();
      repair.ending = undefined;
      await pass.save();
      repair.ending = ending;
      return real(pass, repair, ending);
    },
  ),
  mutant(
    'drops a repair without filing it',
    ['moves/ending', 63],
    'repair/lifecycle/transitions#moveToHistory',
    (_, { status }) => void (status.repair = undefined),
  ),

  mutant(
    'lets a cancel swallow later problems',
    ['leftovers/forgotten', 101],
    'policy/problems#isServed',
    (real, facts, alert) => real(facts, alert) || facts.status.seenRequests?.cancel !== undefined,
  ),
  mutant(
    'never lifts its shield',
    ['leftovers/marks', 2],
    'repair/marks/changes#shieldChange',
    (real, node, report, wanted) => (wanted.shield ? real(node, report, wanted) : {}),
  ),
  mutant(
    'forgets a detached instance',
    ['leftovers/detached', 207],
    'repair/steps/replace/auto-scaling/detach#reviewDetached',
    (_, { status }) => void (status.detached = undefined),
  ),
  mutant(
    'has no deadline for a cure',
    ['leftovers/slot', 305],
    'policy/verdict#verifyTimeout',
    () => millis('20d'),
  ),
  mutant('tells nobody', ['leftovers/told', 71], 'repair/reporting/outbox#tell'),

  ...FINISHING_MUTANTS,
  ...ACTION_MUTANTS,
];
