import { safe } from '../../../terminal/text.js';
import type { AuditReport } from '../report.js';
import { gapsOf, sectionsOf, summaryOf } from './outline.js';

export function toMarkdown(report: AuditReport): string {
  const sections = sectionsOf(report).flatMap((findings) => {
    const [{ severity, check, title, why, fix }] = findings;
    return [
      `## ${severity}: ${title} (\`${check}\`)`,
      table(
        ['Object', 'Finding'],
        findings.map(({ object, detail }) => [object, detail]),
      ),
      `**Why:** ${why}`,
      `**Fix:** ${fix}`,
    ];
  });
  const gaps = gapsOf(report).map(({ checks, reason }) => [checks, reason]);
  const notChecked = gaps.length > 0 ? ['## Not checked', table(['Checks', 'Reason'], gaps)] : [];
  const summary = escape(summaryOf(report).join(' '));
  return `${['# Resilience audit', summary, ...sections, ...notChecked].join('\n\n')}\n`;
}

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map(escape).join(' | ')} |`)
    .join('\n');
}

function escape(text: string): string {
  return safe(text).replace(/[\\`*_[\]<>|&~]/g, '\\$&');
}
