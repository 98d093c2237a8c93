import type { Check } from '../invariants/index.js';

/** A file under src/, a pattern that must match once in it, and its replacement. */
type Edit = [file: string, pattern: RegExp, replacement: string];

export interface Mutant {
  /** What the broken receiver does. */
  name: string;
  /** The check that must catch it. No other counts. */
  breaks: Check;
  edit: Edit;
  /** A seed that has caught it. `npm test` hunts from there, and goes on if the seeds have changed. */
  quickFrom?: number;
}

/** Makes a function, or a constant that holds one, return the value and do nothing else. */
const stub = (file: string, name: string, value = 'undefined'): Edit => [
  file,
  new RegExp(`((?:export )?(?:async )?)(function|const) ${name}\\b`),
  `$1function ${name}() { return ${value}; }\n$1$2 ${name}Replaced`,
];

const guard = (file: string, name: string) => stub(`repair/policy/guards/${file}.ts`, name);

const KARPENTER = 'repair/steps/replace/karpenter';

export const MUTANTS: Mutant[] = [
  {
    name: 'ignores the opt-in and opt-out labels',
    breaks: 'scope/opted-in',
    edit: guard('scope', 'optIn'),
    quickFrom: 3,
  },
  {
    name: "ignores a rule's node_selector",
    breaks: 'scope/cause',
    edit: guard('scope', 'ruleSelector'),
  },
  {
    name: 'acts in a dry run',
    breaks: 'scope/dry-run',
    edit: stub('repair/policy/ladder.ts', 'isDryRun', 'false'),
  },
  {
    name: 'takes forbidden steps',
    breaks: 'scope/forbid',
    edit: guard('forbidden', 'notForbidden'),
  },
  {
    name: 'believes a forged series',
    breaks: 'scope/condition',
    edit: guard('condition', 'conditionHolds'),
  },
  { name: 'waits for no approval', breaks: 'scope/approval', edit: guard('approval', 'approved') },
  {
    name: 'never asks Alertmanager again',
    breaks: 'scope/silence',
    edit: stub('repair/observe/alerts.ts', 'askAlertmanager'),
  },
  { name: 'ignores a pause', breaks: 'scope/pause', edit: guard('pause', 'pauseObjection') },
  {
    name: 'does not look again before a cloud call',
    breaks: 'scope/opted-in',
    edit: stub(
      'repair/lifecycle/interrupt.ts',
      'findInterruption',
      'arguments[0].readNode().then(() => undefined)',
    ),
  },

  {
    name: 'counts no slots',
    breaks: 'limits/slots',
    edit: guard('concurrency', 'slotFree'),
    quickFrom: 5,
  },
  {
    name: 'leaves no gap between repairs',
    breaks: 'limits/gap',
    edit: guard('concurrency', 'gapPassed'),
  },
  { name: 'has no breaker', breaks: 'limits/breaker', edit: guard('breaker', 'breakerClosed') },
  {
    name: 'has no daily cap',
    breaks: 'limits/daily-cap',
    edit: guard('daily-cap', 'underDailyCap'),
  },
  {
    name: 'gives new nodes no grace',
    breaks: 'limits/new-node',
    edit: guard('node-state', 'newNodeGrace'),
  },
  {
    name: 'halts no pool after a failure',
    breaks: 'limits/halt',
    edit: guard('failures', 'poolNotHalted'),
  },
  {
    name: 'holds no node after a failure',
    breaks: 'limits/hold',
    edit: guard('failures', 'failedHold'),
  },

  {
    name: 'takes a lost answer for a call that was not made',
    breaks: 'once/step',
    edit: [
      'repair/lifecycle/send.ts',
      /error\.failure !== 'unknown'/,
      "error.failure !== 'unknown' || Object.assign(error, { failure: 'busy' })",
    ],
    quickFrom: 50,
  },
  {
    name: 'calls AWS before it has written the intent',
    breaks: 'once/step',
    edit: ['repair/lifecycle/send.ts', /await pass\.commit\([^;]*\);/, ''],
  },
  {
    name: 'serves an alert again when it is repeated',
    breaks: 'once/episode',
    edit: stub('repair/lifecycle/transitions.ts', 'markServed'),
  },

  {
    name: 'takes every drain for finished',
    breaks: 'budgets/drained',
    edit: stub('repair/steps/remaining.ts', 'remainingPods', '[]'),
    quickFrom: 1,
  },
  {
    name: 'proceeds whenever a drain times out',
    breaks: 'budgets/drained',
    edit: ['repair/steps/drain.ts', /config\.drain\.onTimeout === 'proceed'/, 'true'],
  },
  {
    name: 'terminates without a successor',
    breaks: 'budgets/successor',
    edit: stub('repair/policy/liveness.ts', 'isDown', 'true'),
  },

  {
    name: 'does not count the budgets of pods that came back',
    breaks: 'latecomers/budget',
    edit: ['repair/steps/remaining.ts', /overBudget\(latecomers, budgets\)/, '[]'],
    quickFrom: 15,
  },
  {
    name: 'excludes a node from load balancers while its drain is blocked',
    breaks: 'traffic/last-target',
    edit: [
      'repair/steps/exclusion.ts',
      /(?<=run\.exclusion = undefined;\s+await )change\(pass, unexclude\)/,
      'change(pass, exclude); run.exclusion = { at: pass.timestamp() }',
    ],
    quickFrom: 62,
  },

  {
    name: 'puts no shield on',
    breaks: 'shields/consolidated',
    edit: stub('repair/steps/shield.ts', 'shield', '{}'),
    quickFrom: 3,
  },
  {
    name: 'does not shield the node that was launched for it',
    breaks: 'shields/consolidated',
    edit: [`${KARPENTER}/room.ts`, /await shieldWhileServing\([^)]*\)/, 'seen'],
  },
  {
    name: 'leaves the drain to Karpenter',
    breaks: 'claims/drained',
    edit: [
      `${KARPENTER}/room.ts`,
      /run\.deletesFirst = undefined;/,
      "run.deletesFirst = true; return { kind: 'advance', to: 'KeepingEvidence' };",
    ],
    quickFrom: 3,
  },
  {
    name: 'drains a Karpenter node before there is room',
    breaks: 'room/first',
    edit: [
      `${KARPENTER}/index.ts`,
      /awaitRoom,\s+checkPlacement\(.*/,
      "{ name: 'AwaitingRoom', run: async () => ({ kind: 'advance' }) },",
    ],
    quickFrom: 6,
  },
  {
    name: "keeps the new node's shield and the placeholder",
    breaks: 'remains/shield',
    edit: stub(`${KARPENTER}/room.ts`, 'giveUpRoom', 'void (arguments[0].status.room = undefined)'),
    quickFrom: 16,
  },
  {
    name: 'lets a Node own the placeholder',
    breaks: 'room/heard',
    edit: ['cluster/placeholder.ts', /\[owner\]/, "[{ ...owner, kind: 'Node' }]"],
  },
  {
    name: 'calls a pod placed that has not been made again',
    breaks: 'truth/pods-made',
    edit: stub(`${KARPENTER}/recreation.ts`, 'notYetRecreated', '[]'),
  },
  {
    name: "ignores a NodePool's budget",
    breaks: 'scope/pool-budget',
    edit: stub(`${KARPENTER}/objections.ts`, 'budgetObjection'),
  },
  {
    name: "ignores a person's do-not-disrupt",
    breaks: 'scope/protected',
    edit: guard('protected-node', 'protectionOf'),
  },

  {
    name: 'takes shutting-down for off',
    breaks: 'release/off',
    edit: [
      'repair/steps/replace/termination.ts',
      /if \(isGone\(instance\)\)/,
      'if (isGoing(instance))',
    ],
    quickFrom: 6,
  },
  {
    name: 'evicts without grace',
    breaks: 'release/off',
    edit: [
      'repair/steps/evictions.ts',
      /cluster\.evict\(pod\)/,
      'cluster.evict(pod, { immediately: true })',
    ],
  },

  {
    name: 'looks for no local volume',
    breaks: 'volumes/local',
    edit: stub('repair/steps/replace/losses.ts', 'findLoss'),
    quickFrom: 39,
  },
  {
    name: 'never takes its finalizer off',
    breaks: 'finalizers/left',
    edit: [
      'repair/steps/replace/fence-marks.ts',
      /wanted\.finalizer \?\? /,
      'wanted.finalizer || ',
    ],
    quickFrom: 6,
  },

  {
    name: 'takes every cordon for its own',
    breaks: 'ownership/removed',
    edit: ['repair/steps/marks.ts', /const cordon = [^;]*;/, 'const cordon = true;'],
    quickFrom: 23,
  },
  {
    name: 'takes every exclusion label for its own',
    breaks: 'ownership/removed',
    edit: ['repair/steps/marks.ts', /label: held\?\.label === true/, 'label: true'],
  },
  {
    name: "forgets the autoscaler annotation's earlier value",
    breaks: 'ownership/removed',
    edit: ['repair/steps/shield.ts', /= mark\.previous/, '= null'],
  },

  {
    name: "ignores an alert's settle",
    breaks: 'truth/settle',
    edit: stub('repair/policy/verdict.ts', 'settleFor', 'arguments[0].config.verify.settle'),
    quickFrom: 67,
  },
  {
    name: "ignores the Node's condition",
    breaks: 'truth/condition',
    edit: stub('repair/policy/verdict.ts', 'reportsProblem', 'false'),
  },
  {
    name: 'puts no cordon back',
    breaks: 'truth/cordoned-again',
    edit: stub('repair/lifecycle/recordon.ts', 'restoreCordon'),
  },
  {
    name: 'has no cap for one node',
    breaks: 'bounds/node-cordons',
    edit: guard('node-cap', 'underNodeCap'),
    quickFrom: 20,
  },

  {
    name: 'gives up a repair without its clean-up',
    breaks: 'moves/table',
    edit: [
      'repair/lifecycle/transitions.ts',
      /return repair\.ending;/,
      'pass.status.repair = undefined; $&',
    ],
    quickFrom: 1,
  },

  {
    name: 'never lifts its shield',
    breaks: 'leftovers/marks',
    edit: stub('repair/steps/shield.ts', 'unshield', '{}'),
    quickFrom: 1,
  },
  {
    name: 'forgets a detached instance',
    breaks: 'leftovers/detached',
    edit: stub(
      'repair/steps/replace/auto-scaling/review.ts',
      'reviewDetached',
      'void (arguments[0].status.detached = undefined)',
    ),
  },
  {
    name: 'has no deadlines',
    breaks: 'leftovers/slot',
    edit: ['repair/steps/verify.ts', /deadline\(run\.stageSince, timeout\)/, 'now + timeout'],
  },
  {
    name: 'finds nothing overdue',
    breaks: 'progress/told',
    edit: stub('repair/policy/needs.ts', 'shortfallsOf', '[]'),
    quickFrom: 1,
  },
  {
    name: 'sends a crowd of notices one by one',
    breaks: 'bounds/notices',
    edit: ['notices/courier.ts', /const isCrowd = [^;]*;/, 'const isCrowd = false;'],
  },
  {
    name: 'tells nobody',
    breaks: 'leftovers/told',
    edit: stub('repair/reporting/outbox.ts', 'tell'),
  },
  {
    name: 'verifies nothing',
    breaks: 'truth/alertmanager',
    edit: stub('repair/observe/alerts.ts', 'judgeProblem', "'cleared'"),
  },
  {
    name: 'assumes that a reboot happened',
    breaks: 'truth/booted',
    edit: stub('repair/steps/reboot.ts', 'hasBooted', 'arguments[0].run.sentAt !== undefined'),
  },
];
