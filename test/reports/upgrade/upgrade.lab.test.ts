import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  actionsOn,
  expectNothingLeftOn,
  expectReplaced,
  SIDE_BY_SIDE,
  waitForNotice,
} from '../../e2e/support.js';
import { type Lab, startLab } from '../../lab/index.js';
import { allOf } from '../../lab/wait.js';
import { deploy } from '../../lab/workloads.js';
import { momentsOf, readRecordings, stageAfter, type Write } from './recording.js';
import { STORIES } from './stories.js';
import { transplant } from './transplant.js';

/** Between them they have every stage that is ever stored. The four restarts share their stages. */
const CHOSEN = ['notify-first', 'cordon', 'drain', 'restart-kubelet', 'reboot'].concat(
  'replace',
  'replace-quickly',
  'dead-with-volume',
);
const OPERATIONS = {
  reboot: 'RebootInstances',
  detach: 'DetachInstances',
  terminate: 'TerminateInstances',
};

const endsInCall = (done: Write[]) =>
  ['command', ...Object.keys(OPERATIONS)].includes(done.at(-1).kind);
const evicts = (writes: Write[]) => writes.some(({ kind }) => kind === 'evict');

/** For each stage its first moment, or the worse one if it has it: AWS has acted, unanswered. */
function catchAtEachStage(version: string, isWanted?: (done: Write[]) => boolean) {
  const recordings = readRecordings().filter((each) => each.version === version);
  const cases = new Map();
  for (const name of CHOSEN) {
    const { writes } = recordings.find(({ story }) => story === name);
    const moments = momentsOf(writes).filter((done) => isWanted?.(done) ?? true);
    for (const done of [...moments.filter(endsInCall), ...moments]) {
      const stage = stageAfter(done);
      if (!stage || cases.has(stage)) continue;
      const pool = `${stage}-${version}`.toLowerCase().replace(/\W/g, '-');
      const hasPods = evicts(writes) && !evicts(done);
      const size = hasPods ? 2 : 1;
      cases.set(stage, { version, stage, pool, hasPods, size, done, ...STORIES[name] });
    }
  }
  return [...cases.values()];
}

/** The record of a drain, of a call and of the finalizer, each of which today's status keeps elsewhere. */
const hasMoved = (done: Write[]) =>
  endsInCall(done) || ['reboot Draining', 'replace ReleasingPods'].includes(stageAfter(done));

const cases = [...catchAtEachStage('0.1.0'), ...catchAtEachStage('0.1.0-fea0ff3', hasMoved)];
const resolvers = new Map<string, () => Promise<unknown>>();
let lab: Lab;

beforeAll(async () => {
  const limits = { ...SIDE_BY_SIDE, maxConcurrent: cases.length };
  // Deadlines run while the other nodes are prepared and the receiver starts.
  const patient = { timeout: '40m' };
  const verify = { ...patient, restartTimeout: '40m' };
  // A lease that lapses between an intent and its call, on busy cores, costs minutes of watching.
  const leaderElection = { leaseDuration: '20m' };
  lab = await startLab({
    replicas: 0,
    values: {
      config: { limits, verify, drain: patient, reboot: patient, replace: patient, leaderElection },
    },
    pools: Object.fromEntries(cases.map(({ pool, size }) => [pool, { size }])),
  });
  await allOf(
    cases.map(async ({ pool, hasPods, size, done }) => {
      if (hasPods) await deploy(lab.kube, { name: pool, pool, replicas: size });
      resolvers.set(pool, await transplant(lab, lab.fleet.machine(`${pool}-1`), done));
    }),
  );
  await lab.startReplica();
});

afterAll(() => lab?.stop());

test.concurrent.for(cases)('what $version left at $stage is finished', async (each) => {
  const { pool, hasPods, size, calls, ending } = each;
  const machine = lab.fleet.machine(`${pool}-1`);

  // The alert fires until the repair waits for nothing else, so a repeated call has its chance.
  await lab.waitForReport(machine.name, 'to wait for its alert', ({ status }) =>
    [undefined, 'Holding', 'Verifying'].includes(status.repair?.steps.at(-1).stage),
  );
  await resolvers.get(pool)();
  const { status } = await lab.waitForPhase(machine.name, 'Repaired');
  await waitForNotice(lab, machine, /repaired/i);

  expect(`${status.phase}/${status.reason}`).toBe(ending);
  expect(status.history).toHaveLength(1);
  expect(actionsOn(lab, machine)).toEqual(calls.map((call) => OPERATIONS[call] ?? call));
  expect(lab.journal.of(machine.name, 'pod leaving').length > 0).toBe(hasPods);
  const isReplaced = calls.includes('terminate');
  if (isReplaced) await expectReplaced(lab, machine, size);
  await expectNothingLeftOn(lab, isReplaced ? lab.fleet.machine(`${pool}-${size + 1}`) : machine);
});
