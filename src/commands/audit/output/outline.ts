import { groupBy } from '../../../support/collections.js';
import { plural } from '../../../support/text.js';
import type { AuditReport, ReportedFinding } from '../report.js';
import { SEVERITIES } from '../severity.js';

/** The findings of one check at one severity. */
export type Section = [ReportedFinding, ...ReportedFinding[]];

export function sectionsOf({ findings }: AuditReport): Section[] {
  return [...groupBy(findings, ({ severity, check }) => `${severity} ${check}`).values()];
}

export function gapsOf({ notChecked }: AuditReport): { checks: string; reason: string }[] {
  return [...groupBy(notChecked, ({ reason }) => reason)].map(([reason, gaps]) => ({
    checks: gaps.map(({ check }) => check).join(', '),
    reason,
  }));
}

export function summaryOf(report: AuditReport): string[] {
  const { findings, accepted, passed, notChecked, drains, namespace } = report;
  const counts = SEVERITIES.map(
    (severity) => `${findings.filter((each) => each.severity === severity).length} ${severity}`,
  );
  const lines = [
    findings.length > 0 ? `Findings: ${counts.join(', ')}.` : 'No findings.',
    `${plural(passed.length, 'check')} passed, ${notChecked.length} not checked, ${plural(accepted.length, 'finding')} accepted.`,
  ];
  if (drains) {
    const drainable = drains.filter((verdict) => verdict.drainable).length;
    lines.push(`${drainable} of ${plural(drains.length, 'node')} could be drained now.`);
  }
  if (namespace) lines.push(`Namespace ${namespace} only: cluster-wide checks did not run.`);
  return lines;
}
