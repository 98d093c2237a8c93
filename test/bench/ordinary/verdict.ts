import { markdown } from '../table.js';
import type { Cluster } from './clusters.js';
import type { Result } from './play.js';
import type { Arm } from './scene.js';

export type Row = { cluster: Cluster } & Record<Arm, Result>;

/** Gaps are compared to this many milliseconds, since `kubectl drain` looks only once a second. */
const RESOLUTION = 1000;

const seconds = (millis: number) => `${(millis / 1000).toFixed(1)} s`;

/** The verification explains a gap only where the pods wait for that very node. */
const excused = ({ lacksRoom }: Cluster, { verification }: Result) =>
  lacksRoom ? verification : 0;

export function missesOf({ cluster, defaults, surge, kubectl }: Row) {
  const { needs, lacksRoom, workloads } = cluster;
  const endsAs = ({ end, approvals }: Result, need?: Cluster['needs']) =>
    end === (need === 'failure' ? 'failed alone' : 'finished') &&
    approvals === (need === 'approval' ? 1 : 0);
  const isSlower = (result: Result) =>
    kubectl.end === 'finished' && result.gap - excused(cluster, result) >= kubectl.gap + RESOLUTION;
  const maySurge =
    !lacksRoom && workloads.every(({ kind = 'Deployment' }) => kind === 'Deployment');
  return [
    !endsAs(defaults, needs) && 'the end with the defaults',
    !endsAs(surge) && 'the end with surge',
    isSlower(defaults) && 'the gap with the defaults',
    (isSlower(surge) || (maySurge && surge.gap > 0)) && 'the gap with surge',
  ].filter(Boolean);
}

function cell(cluster: Cluster, result: Result, arm: Arm) {
  const { end, approvals, gap } = result;
  const asked = approvals > 0 ? `${approvals} approval${approvals > 1 ? 's' : ''}` : 'no person';
  const person = arm === 'kubectl' ? [] : [end === 'finished' ? asked : 'needs a person'];
  const held = excused(cluster, result);
  const note = held > 0 && arm !== 'kubectl' ? ` (${seconds(held)} verifying)` : '';
  return [end, ...person, seconds(gap) + note].join(', ');
}

export function render(rows: Row[]) {
  return markdown(
    ['Cluster', 'The defaults', 'Surge, terminate first', '`kubectl drain`', 'Targets'],
    rows.map((row) => [
      row.cluster.title,
      ...(['defaults', 'surge', 'kubectl'] as const).map((arm) => cell(row.cluster, row[arm], arm)),
      missesOf(row).length > 0 ? `**missed** ${missesOf(row).join(', ')}` : 'met',
    ]),
  );
}
