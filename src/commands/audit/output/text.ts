import type { Paint } from '../../../terminal/colour.js';
import { safe } from '../../../terminal/text.js';
import type { AuditReport } from '../report.js';
import { gapsOf, sectionsOf, summaryOf } from './outline.js';

const COLOURS = {
  critical: 'red',
  warning: 'yellow',
  advice: 'cyan',
  'not checked': 'magenta',
} as const;

export function toText(report: AuditReport, paint: Paint): string {
  const heading = (word: keyof typeof COLOURS): string => paint(word.toUpperCase(), COLOURS[word]);

  const sections = sectionsOf(report).map((findings) => {
    const [{ severity, check, title, why, fix }] = findings;
    return [
      `${heading(severity)}  ${title} [${check}]`,
      ...findings.map(({ object, detail }) => `  - ${safe(object)}: ${safe(detail)}`),
      `  Why: ${why}`,
      `  Fix: ${fix}`,
    ];
  });
  const gaps = gapsOf(report).map(({ checks, reason }) => [
    `${heading('not checked')}  ${checks}`,
    `  ${safe(reason)}`,
  ]);
  return [...sections, ...gaps, summaryOf(report)]
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}
