import { z } from 'zod';
import { count, flag, oneOf, text } from '../../../config/values.js';
import { errorAt, field, itemsOf, type Tree } from '../../../files/tree.js';
import type { Step } from '../../../policy/steps/registry.js';
import { formatDuration } from '../../../support/duration.js';
import { parseSelector } from '../../../support/selector.js';
import { minutes, readEntry } from './entry.js';
import { warn, type Policy, type Tolerance } from './policy.js';
import { readReason } from './reasons.js';

const entrySchema = z.object({
  nodeLabel: text,
  bucketSize: count(1),
  eventWindowInMinutes: minutes(1),
  eventScores: z.unknown().optional(),
  action: oneOf('reboot', 'replace', 'paging'),
  escalateOperation: z
    .preprocess((value) => (value === '' ? 'none' : value), oneOf('replace', 'paging', 'none'))
    .prefault('none'),
  cooldownTimeInMinutes: minutes(0).optional(),
  maxConcurrentActions: count(0).optional(),
  allowOperation: flag.optional(),
  dryRun: flag.prefault(false),
});

const scoreSchema = z.object({ eventName: text, score: count(0) });

type Settings = z.output<typeof entrySchema>;
type Warn = (key: keyof Settings, message: string) => void;

interface NodeLabel {
  key: string;
  value: string;
}

/** Reads the items of `configs`, of which the first that matches a node applies to it. */
export function readVersion2(entries: Tree[], policy: Policy): void {
  const earlier: NodeLabel[] = [];
  for (const tree of entries) {
    const settings = readEntry(tree, entrySchema, policy);
    const warnAt: Warn = (key, message) => warn(policy, field(tree, key) ?? tree, message);
    const label = readNodeLabel(settings.nodeLabel, field(tree, 'nodeLabel') ?? tree);
    if (earlier.some(({ key, value }) => key === label.key && value === label.value)) {
      warnAt('nodeLabel', `an earlier entry takes ${settings.nodeLabel}, so this one is left out`);
      continue;
    }
    const response = { nodeSelector: selectorFor(label, earlier), dryRun: settings.dryRun };
    earlier.push(label);
    policy.notReadyResponses.push({
      ...response,
      ladder: [settings.allowOperation ? 'replace' : 'notify'],
    });
    const scores = readScores(field(tree, 'eventScores'), policy);
    const [first, second] = scores;
    if (!first) {
      warnAt('eventScores', 'no event scores a point here, so this entry has no rule for faults');
      continue;
    }
    const problem = second ? 'FaultScore' : first.reason;
    policy.tolerances.push({
      ...response,
      name: `${problem} ${label.value}`,
      problem,
      scores,
      threshold: settings.bucketSize,
      window: settings.eventWindowInMinutes,
      ladder: ladderOf(settings, warnAt),
    });
    if (settings.allowOperation) warnOfLimits(settings, warnAt);
  }
}

function readNodeLabel(nodeLabel: string, tree: Tree): NodeLabel {
  const [only, second] = parseSelector(nodeLabel) ?? [];
  const [value, another] = only?.values ?? [];
  if (only?.operator === 'In' && value !== undefined && !second && !another) {
    return { key: only.key, value };
  }
  throw errorAt(tree, `nodeLabel: expected one key=value, found "${nodeLabel}"`);
}

/** Rules have no order, so each must leave out the nodes that an earlier entry takes. */
function selectorFor(own: NodeLabel, earlier: NodeLabel[]): string {
  const taken = earlier.filter(({ key }) => key !== own.key);
  return [`${own.key}=${own.value}`, ...taken.map(({ key, value }) => `${key}!=${value}`)].join();
}

function readScores(list: Tree | undefined, policy: Policy): Tolerance['scores'] {
  const scores: Tolerance['scores'] = [];
  for (const tree of itemsOf(list)) {
    const { eventName, score } = readEntry(tree, scoreSchema, policy);
    const reason = readReason(eventName, tree, policy);
    if (scores.some((each) => each.reason === reason)) {
      throw errorAt(tree, `${reason} already has a score in this entry; keep one of them`);
    }
    scores.push({ reason, score });
  }
  return scores.filter(({ score }) => score > 0);
}

function ladderOf({ action, escalateOperation, allowOperation }: Settings, warnAt: Warn): Step[] {
  if (allowOperation === undefined) {
    warnAt('allowOperation', 'allowOperation is missing, which means false: the rule notifies');
  }
  if (!allowOperation) return ['notify'];
  if (action === 'replace') return ['replace'];
  if (action === 'paging') {
    if (escalateOperation === 'replace') {
      warnAt('escalateOperation', 'paging does not escalate to replace; the rule only notifies');
    }
    return ['notify'];
  }
  if (escalateOperation === 'replace') return ['reboot', 'replace'];
  warnAt(
    'escalateOperation',
    'if the problem returns within limits.escalationWindow, the repair fails, you are told, ' +
      'and the pool gets no repair while the problem lasts',
  );
  return ['reboot'];
}

function warnOfLimits(
  { cooldownTimeInMinutes, maxConcurrentActions }: Settings,
  warnAt: Warn,
): void {
  if (cooldownTimeInMinutes) {
    warnAt(
      'cooldownTimeInMinutes',
      'cooldownTimeInMinutes does not carry over; for all rules at once, set ' +
        `limits.escalationWindow: ${formatDuration(cooldownTimeInMinutes)}`,
    );
  }
  if (maxConcurrentActions) {
    warnAt(
      'maxConcurrentActions',
      'maxConcurrentActions does not carry over; for all rules at once, set ' +
        `limits.maxConcurrent and limits.maxConcurrentPerPool: ${maxConcurrentActions}`,
    );
  }
}
