import { Tally } from '../../src/history/tally.js';
import { GROUPINGS } from '../../src/history/traits.js';
import { reportSchema } from '../../src/reports/schema.js';
import { DAY, HOUR, MINUTE } from '../../src/support/duration.js';

export const NOW = Date.now();
export const ago = (hours: number) => new Date(NOW - hours * HOUR).toISOString();

const demand = (problem, ladder) => ({
  key: problem + ladder,
  alertname: `Node${problem}`,
  problem,
  ladder,
  summary: '',
});

/** `hours` says how long ago each episode began, oldest first. */
export function alert(problem: string, hours: number[], { ladder = ['reboot'], ...rest } = {}) {
  const starts = hours.map(ago);
  return {
    ...demand(problem, ladder),
    count: starts.length,
    firstSeen: starts[0],
    startsAt: starts.at(-1),
    earlierStarts: starts.slice(0, -1).slice(-10),
    sources: [],
    ...rest,
  };
}

export function repair(
  problem: string,
  hours: number,
  outcome: string,
  { minutes = 5, message = '', ...rest } = {},
) {
  return {
    id: `${problem}-${hours}`,
    cause: demand(problem, ['reboot']),
    fingerprints: [],
    startedAt: ago(hours),
    endedAt: ago(hours - (minutes * MINUTE) / HOUR),
    rung: 0,
    steps: [],
    ending: { outcome, reason: outcome, message },
    ...rest,
  };
}

export function report(name: string, alerts, { pool = 'web', ...status } = {}) {
  return reportSchema.parse({
    metadata: { name },
    spec: { nodeName: name, nodeUID: name, instanceID: `i-${name}`, pool, alerts },
    status: {
      phase: 'Observed',
      reason: 'Recorded',
      message: '',
      since: ago(0),
      format: 2,
      revision: 1,
      ...status,
    },
  });
}

export const onKernel = (kernel: string, share: number) => ({
  machine: { faultAt: ago(1), kernel, shares: { kernel: share } },
});

export const killed = (workload: string, hours: number, share = 0.1) => ({
  reason: 'OOMKilling',
  podUID: workload,
  workload,
  share,
  firstSeen: ago(hours),
  lastSeen: ago(hours),
});

export function sumUp(reports, since = NOW - 30 * DAY) {
  const tally = new Tally(since, GROUPINGS);
  for (const each of reports) tally.add(each);
  return tally.finish();
}
