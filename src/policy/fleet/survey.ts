import { poolOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import { dailyLimit } from '../../config/shares.js';
import type { Replacement } from '../../reports/archive.js';
import type { Archive } from '../../reports/report-index.js';
import type { Report, Status } from '../../reports/schema.js';
import type { Millis } from '../../support/clock.js';
import { isOptedIn } from '../ownership.js';
import { surveyActivity, type Activity } from './activity.js';
import { updateBreakers, type Breaker } from './breakers.js';
import { takeCensus, type Census, type Sizes } from './census.js';
import type { Machines } from './machines.js';
import { findSuccessors, type Successor } from './successors.js';

/** The state of all nodes and repairs, from which every limit is judged. */
export interface Survey extends Activity {
  at: Millis;
  census: Census;
  successors: Map<string, Successor>;
  breakers: Breaker[];
  dailyLimit: number;
  /** What this instance has replaced. A report that this could be asked about gets no label. */
  replacedBy(instanceId: string): Replacement | undefined;
  /** Absent where nobody asks AWS. */
  machines: Machines | undefined;
}

export interface FleetFacts {
  nodes: Node[];
  /** The sizes of the nodes that are left out of `nodes`. None of them has a report. */
  quiet?: Sizes;
  reports: Report[];
  config: Config;
  now: Millis;
  /** Those of the survey before, which cool down rather than close at once. */
  breakers?: Breaker[];
  /** A status that is not known to be stored. */
  unsaved?: (name: string) => Status | undefined;
  machines?: Machines;
  /** The reports that are left out of `reports`. */
  archive?: Archive;
}

export function surveyFleet(facts: FleetFacts): Survey {
  const { nodes, reports, config, now, unsaved = () => undefined } = facts;
  const reportsByUid = new Map(reports.map((report) => [report.spec.nodeUID, report]));
  const reported = new Map(
    nodes.filter(({ uid }) => reportsByUid.has(uid)).map((node) => [node.uid, node]),
  );
  // Labels change, and the report knows only the pool at its last alert.
  const poolNow = ({ spec }: Report): string | undefined => {
    const node = reported.get(spec.nodeUID);
    return node ? poolOf(node, config.nodes.poolLabels) : spec.pool;
  };
  const { machines, quiet } = facts;
  const known = { nodes, reportsByUid, config, now, machines, quiet };
  const successors = findSuccessors(known);
  const census = takeCensus({ ...known, successors });
  // Where a status is not known to be stored, both versions count.
  const versions = reports.flatMap((report) => {
    const known = { name: report.metadata.name, spec: report.spec, pool: poolNow(report) };
    return [report.status, unsaved(known.name)].flatMap((status) =>
      status ? { ...known, status } : [],
    );
  });
  const activity = surveyActivity(versions, now);
  // Whoever opts a failed node out has taken it in hand.
  const optedOut = [...reported.values()].filter(
    (node) => activity.halts.length > 0 && !isOptedIn(node, config),
  );
  const waived = new Set(optedOut.map(({ uid }) => reportsByUid.get(uid)?.metadata.name));
  return {
    ...activity,
    halts: activity.halts.filter(({ report }) => !waived.has(report)),
    successors,
    at: now,
    machines,
    census,
    breakers: updateBreakers(facts.breakers ?? [], census, known),
    dailyLimit: dailyLimit(config, nodes.length + (quiet?.size ?? 0)),
    replacedBy: (instanceId) =>
      activity.replacements.get(instanceId) ??
      facts.archive?.predecessorOf(instanceId)?.replacement,
  };
}
