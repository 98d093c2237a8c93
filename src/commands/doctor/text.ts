import { plural } from '../../support/text.js';
import type { Colour, Paint } from '../../terminal/colour.js';
import { safe } from '../../terminal/text.js';
import type { Link } from './chain.js';
import type { Verdict } from './finding.js';

const COLOURS: Record<Verdict, Colour> = {
  ok: 'green',
  warning: 'yellow',
  broken: 'red',
  'not checked': 'magenta',
};

const COLUMN = 14;

export function linkText(
  { link, verdict, detail, fix }: Link,
  before: Link[],
  paint: Paint,
): string {
  const head = paint(verdict.toUpperCase().padEnd(COLUMN), COLOURS[verdict]) + link.padEnd(COLUMN);
  const twin = before.find((each) => each.detail === detail);
  if (twin) return `${head}as for ${twin.link}`;
  return head + safe(detail) + (fix ? `\n${' '.repeat(2 * COLUMN)}Fix: ${safe(fix)}` : '');
}

export function summaryText(links: Link[]): string {
  const having = (verdict: Verdict): Link[] => links.filter((each) => each.verdict === verdict);
  const [first] = having('broken');
  if (first) return `The first broken link is ${first.link}. ${safe(first.fix ?? '')}`;
  const unchecked = having('not checked').map(({ link }) => link);
  const warnings = having('warning').length;
  const verdict =
    unchecked.length > 0
      ? `No broken link was found, but these were not checked: ${unchecked.join(', ')}.`
      : 'Every link holds.';
  return warnings > 0 ? `${verdict} See ${plural(warnings, 'warning')} above.` : verdict;
}
