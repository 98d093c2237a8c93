import { connect } from '../../cluster/api/index.js';
import { distinct } from '../../support/collections.js';
import { withClusterFlags } from '../../terminal/cluster-flags.js';
import { painter } from '../../terminal/colour.js';
import { serialize, type Format } from '../../terminal/serialize.js';
import { readClusterState } from '../cluster-state.js';
import { findInstallation, type ClusterOptions } from '../installation.js';
import { findSubject, nodeOf } from '../subject.js';
import { explain } from './explanation.js';
import { explanationText } from './text.js';

export interface ExplainOptions extends ClusterOptions {
  output?: Format;
}

export async function runExplain(node: string, options: ExplainOptions): Promise<void> {
  const api = connect(options);
  const state = await readClusterState(await findInstallation(api, options), [node]);
  const subject = await findSubject(api, state.reports, node);
  const failed = state.reports.filter(
    ({ status, spec }) => status?.failure && spec.pool === subject.report?.spec.pool,
  );
  const failedNodes = distinct(await Promise.all(failed.map((report) => nodeOf(api, report))));
  const explanation = explain(subject, { ...state, failedNodes });
  for (const move of explanation.next) move.command &&= withClusterFlags(move.command, options);
  const { output } = options;
  console.log(output ? serialize(explanation, output) : explanationText(explanation, painter()));
}
