import type { Check, Finding } from './check.js';
import { CHECKS } from './checks/index.js';
import type { DrainVerdict } from './model.js';
import { SEVERITIES, type Severity } from './severity.js';
import type { Snapshot } from './snapshot.js';
import { NotChecked, optional } from './source.js';

export interface ReportedFinding
  extends Omit<Finding, 'accepts'>, Pick<Check, 'title' | 'why' | 'fix'> {
  check: string;
  severity: Severity;
}

export interface AuditReport {
  namespace?: string | undefined;
  /** Gravest first. */
  findings: ReportedFinding[];
  accepted: ReportedFinding[];
  notChecked: { check: string; reason: string }[];
  /** The checks that ran to their end and found nothing, accepted or not. */
  passed: string[];
  /** Absent if the drain check did not run. */
  drains?: DrainVerdict[] | undefined;
}

export function audit(cluster: Snapshot, checks: Check[] = CHECKS): AuditReport {
  const { namespace } = cluster;
  const report: AuditReport = { namespace, findings: [], accepted: [], notChecked: [], passed: [] };
  const namespaces = new Map(optional(cluster.namespaces)?.map((each) => [each.name, each]));

  for (const check of checks.filter((each) => !namespace || each.scope === 'namespace')) {
    const { findings, reason } = attempt(check, cluster);
    if (reason !== undefined) report.notChecked.push({ check: check.id, reason });
    else if (findings.length === 0) report.passed.push(check.id);

    const { id, severity, title, why, fix } = check;
    for (const { accepts = [], ...finding } of findings) {
      // Nodes come and go, and a cluster has no annotations, so kube-system speaks for both.
      const inherited = namespaces.get(finding.namespace ?? 'kube-system')?.accepts ?? [];
      const list = [...accepts, ...inherited].includes(id) ? report.accepted : report.findings;
      list.push({ check: id, severity, title, ...finding, why, fix });
    }
  }
  report.findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  return { ...report, drains: optional(cluster.drains) };
}

function attempt(check: Check, cluster: Snapshot): { findings: Finding[]; reason?: string } {
  const findings: Finding[] = [];
  let reason: string | undefined;
  try {
    for (const finding of check.run(cluster)) findings.push(finding);
  } catch (error) {
    if (!(error instanceof NotChecked)) throw error;
    reason = error.message;
  }
  return { findings: findings.sort((a, b) => a.object.localeCompare(b.object, 'en')), reason };
}
