import type { Node } from '../cluster/model.js';
import { loadConfig } from '../config/load.js';
import type { Archive } from '../reports/report-index.js';
import type { Report } from '../reports/schema.js';
import { readConfigIfSound, type Installation } from './installation.js';
import { readLeader, type Leader } from './leader.js';
import { readPause, type PauseState } from './pause-state.js';
import { readReports } from './reports.js';
import type { Moment } from './standing.js';
import { mayMean } from './subject.js';

/** Everything beyond one node that bears on it. */
export interface ClusterState extends Moment {
  /** False if `config` holds the defaults because the real one cannot be read. */
  configKnown: boolean;
  leader: Leader;
  pause: PauseState;
  reports: Report[];
  /** The finished reports of other nodes, which are left out of `reports`. */
  archive?: Archive;
  /** The Nodes of the reports that have failed, since one that is opted out halts nothing. */
  failedNodes?: Node[];
}

/** `subjects` are the nodes that the command was given. */
export async function readClusterState(
  installation: Installation,
  subjects: string[],
): Promise<ClusterState> {
  const now = Date.now();
  const [known, leader, pause] = await Promise.all([
    readConfigIfSound(installation),
    readLeader(installation, now),
    readPause(installation, now),
  ]);
  const stored = known ?? loadConfig(undefined);
  const config = { ...stored, dryRun: leader.dryRun ?? stored.dryRun };
  const archive = await readReports(installation.api, config, (report) =>
    subjects.some((subject) => mayMean(subject, report)),
  );
  const reports = [...archive.whole.values()];
  return { now, config, configKnown: known !== undefined, leader, pause, reports, archive };
}
