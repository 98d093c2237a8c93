import { expect, onTestFinished, test } from 'vitest';
import { startLab } from '../lab/index.js';
import { waitFor } from '../lab/wait.js';
import { actionsOn, expectNothingLeftOn, runOutOfMemory } from './support.js';

test('when 15 of 20 nodes raise one alert, at most one is touched and one summary is sent', async () => {
  const lab = await startLab({ pools: { web: { size: 20 } }, replicas: 2 });
  onTestFinished(lab.stop);
  const sick = [...lab.fleet.machines.values()].slice(0, 15);
  const held = () => lab.reports().filter(({ status }) => status?.waiting?.breaker);

  await Promise.all(sick.map(runOutOfMemory));
  const explain = () => lab.controlPlane.kubectl(['get', 'nir']);
  await waitFor('a breaker to hold 14 nodes', () => held().length >= 14, { explain });
  // The record alerts end after five scaled minutes, far beyond the gap between two repairs.
  await waitFor('the faults to be history', () =>
    lab
      .reports()
      .every(({ spec }) =>
        spec.alerts.some(({ ladder, sources }) => ladder[0] === 'record' && sources[0].resolvedAt),
      ),
  );
  await waitFor('all to be quiet', () =>
    lab.reports().every(({ status }) => status && !status.repair && !status.notices?.length),
  );

  const touched = sick.filter(
    (machine) => lab.journal.of(machine.name, 'cordoned').length + actionsOn(lab, machine).length,
  );
  expect(touched.length).toBeLessThanOrEqual(1);
  expect(held().length).toBeGreaterThanOrEqual(14);
  for (const machine of sick) await expectNothingLeftOn(lab, machine);

  // The one node that was touched may have a notice on how its repair ended.
  const isEnding = (message: string) => touched.length === 1 && message.includes('What was done');
  const summaries = lab.cloud.notices.filter(({ message }) => !isEnding(message));
  expect(summaries).toHaveLength(1);
  expect(summaries[0].message).toMatch(/OOMKilling/);
  expect(summaries[0].message).toMatch(/of 20/);
  expect(lab.cloud.notices.length).toBeLessThanOrEqual(2);
});
