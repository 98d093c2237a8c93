import type { Spec } from '../../src/reports/spec.js';
import type { Status } from '../../src/reports/status.js';
import { REPORTS } from './control-plane.js';
import type { Kube } from './kube.js';
import { waitFor } from './wait.js';

export interface Report {
  metadata: { name: string };
  spec: Spec;
  status?: Status;
}

/** Every step so far, of finished repairs and of the one under way. */
export function stepsOf(report: Report | undefined) {
  const { history = [], repair } = report?.status ?? {};
  return [...history, ...(repair ? [repair] : [])].flatMap(({ steps }) => steps);
}

export async function watchReports(kube: Kube) {
  const { objects } = await kube.watch(REPORTS);
  const reports = () => [...objects.values()] as Report[];
  const report = (node: string) => reports().find(({ spec }) => spec.nodeName === node);

  async function waitForReport(node: string, what: string, check: (report: Report) => unknown) {
    const found = () => [report(node)].find((each) => each && check(each));
    const explain = () => `Its report: ${JSON.stringify(report(node), ['spec', ...SHOWN], 1)}`;
    return (await waitFor(`${node} ${what}`, found, { explain }))!;
  }

  const waitForPhase = (node: string, phase: Status['phase']) =>
    waitForReport(node, `to be ${phase}`, ({ status }) => status?.phase === phase);

  return { reports, report, waitForReport, waitForPhase };
}

const SHOWN = (
  'alerts alertname count sources startsAt resolvedAt status phase reason message repair history ' +
  'steps step stage stageSince outcome sends accepted ending'
).split(' ');
