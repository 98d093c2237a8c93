import type { Rule } from './without-operator.js';

/** A rule with `@threshold@` and `@window@` in place of the literals that values may change. */
export interface RuleTemplate extends Rule {
  defaults: { threshold?: string; window?: string };
  /** A cheaper query, for when the chart itself sets how often the detector is scraped. */
  atKnownPace?: string;
  /** The chart leaves it out where there is no detector. */
  needsDetector?: boolean;
  /** For a rule that counts faults: its line on the Node dashboard, where 1 is the threshold. */
  line?: { expr: string; legendFormat: string };
}

/** `== 1` and `> 0` only ask whether something holds, so they are no thresholds. */
const THRESHOLD = /(?<=>=? )(?!0\s*$)[\d.]+(?=\s*$)/;
/** The range of `last_over_time` only outlasts failed scrapes, so it is no window. */
const WINDOW = /(?<=(?<!last_over_time\([^[]*)\[|offset )(?:\d+(?:ms|[smhdwy]))+/g;
/** The reasons that are recorded at every evaluation. The chart adds those of `tolerances`. */
const FAST_REASONS = /(?<=problem_counter\{reason[=!]~")OOMKilling\|KernelOops/g;
const COUNTED = /node_remediator:(?:faults\{|unplanned_boots)/g;

const ofOneNode = (start: string) =>
  start.endsWith('{') ? `${start}node="$node", ` : `${start}{node="$node"}`;

/** A healthy node has no recorded series, so its line is 0 while the source is scraped. */
function shareOfThreshold(expr: string): string {
  const count = expr.replace(COUNTED, ofOneNode).replace(/ >=? @threshold@\s*$/, '');
  const source = expr.includes(':faults')
    ? 'problem_counter{node="$node"}'
    : 'node_remediator_leader';
  return `(max(${count}) or 0 * max(${source})) / @threshold@`;
}

/** Without a threshold a duration is no counting window, and users would mistake it for `for`. */
export function toTemplate(rule: Rule): RuleTemplate {
  if (rule.record)
    return { ...rule, expr: rule.expr.replace(FAST_REASONS, '$&@tolerances@'), defaults: {} };
  const threshold = THRESHOLD.exec(rule.expr)?.[0];
  if (!threshold) return { ...rule, defaults: {} };
  const [window, another] = new Set(rule.expr.match(WINDOW));
  if (another) throw new Error(`${rule.alert} has two windows, ${window} and ${another}.`);
  const expr = rule.expr.replace(THRESHOLD, '@threshold@').replace(WINDOW, '@window@');
  const countsOneThing = window && expr.search(COUNTED) >= 0;
  return {
    ...rule,
    expr,
    defaults: { threshold, window },
    ...(countsOneThing && {
      line: {
        expr: shareOfThreshold(expr),
        legendFormat: `${rule.labels?.problem} (@threshold@ in @window@)`,
      },
    }),
  };
}

export function withDefaults(text: string, { defaults }: RuleTemplate): string {
  return text
    .replaceAll('@threshold@', defaults.threshold ?? '')
    .replaceAll('@window@', defaults.window ?? '');
}
