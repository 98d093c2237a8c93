import type { Check } from '../invariants/index.js';
import { mutant } from './mutant.js';

/** Only a quarantine, and a cordon that is put back, pass over the guards that give these reasons. */
const quarantinesDespite = (what: string, breaks: [Check, number], reasons: RegExp) =>
  mutant(
    `quarantines despite ${what}`,
    breaks,
    'policy/guards/table#askGuards',
    (real, occasion, question) => {
      const objection = real(occasion, question);
      return occasion === 'cordon' && reasons.test(objection?.reason) ? undefined : objection;
    },
  );

export const FINISHING_MUTANTS = [
  mutant(
    'does not look at the room again during a drain',
    ['room/first', 118],
    'repair/steps/room/stage#hasRoomLeft',
    () => true,
  ),
  mutant(
    'reboots without room whatever the budgets can spare',
    ['room/spared', 1],
    'policy/preview/sparing#judgeSparing',
    () => 'yes',
  ),
  mutant(
    'never reboots without room',
    ['finishes/room', 338],
    'policy/preview/sparing#judgeSparing',
    () => 'stuck',
  ),
  mutant(
    "holds every pod back for one pod's budget",
    ['finishes/evictions', 8],
    'repair/steps/drain/evictions#findGuarded',
    async (real, context, pods) => {
      const budgets = await context.services.cluster.listBudgets('shop');
      const isBlocked = ({ labels }) =>
        budgets.some((each) => each.name === labels.app && each.disruptionsAllowed === 0);
      const held = pods.some(isBlocked) ? pods.map((pod) => [pod, 'A budget blocks another']) : [];
      return new Map([...(await real(context, pods)), ...held]);
    },
  ),
  mutant(
    'starts no twin',
    ['finishes/twins', 648],
    'repair/steps/drain/surge#startTwins',
    (_, context, due) => due,
  ),
  mutant(
    'halts a pool for a failed drain',
    ['finishes/halt', 501],
    'policy/fleet/activity#haltsPool',
    (real, failure) =>
      real(failure) || (!failure.clearedAt && failure.reason === 'EvictionBlocked'),
  ),
  mutant(
    'gives no pod back to its ReplicaSet',
    ['owners/returned', 276],
    'repair/marks/surged-pods#returnSurged',
  ),
  mutant(
    'misses no agent and no device',
    ['whole/uncordoned', 23],
    'repair/observe/baseline#findLack',
  ),
  mutant(
    'quarantines for any rule',
    ['quarantine/asked', 1],
    'policy/ladder#waitingPlans',
    (real, ...args) =>
      real(...args).map((plan) => ({ ...plan, cause: { ...plan.cause, quarantine: true } })),
  ),
  mutant('quarantines despite an opt-out', ['quarantine/scope', 258], 'policy/guards/scope#optIn'),
  quarantinesDespite('a missing approval', ['quarantine/approval', 261], /AwaitingApproval/),
  quarantinesDespite('a silence', ['quarantine/silence', 596], /Silenced/),
  quarantinesDespite('a pause', ['quarantine/pause', 1048], /Paused/),
  quarantinesDespite('a breaker', ['quarantine/breaker', 898], /BreakerOpen/),
  quarantinesDespite('the daily cap', ['quarantine/cap', 448], /DailyCapReached/),
];
