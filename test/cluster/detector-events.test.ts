import { expect, it } from 'vitest';
import { DetectorEvents } from '../../src/cluster/detector-events.js';

it.each([
  ['eks-auto-mode/compute', []],
  ['karpenter', []],
  ['kernel-monitor', ['DisruptionBlocked']],
])("takes an Event from %s for a detector's: %j", (component, reasons) => {
  const events = new DetectorEvents(console, () => undefined);

  events.changed('ADDED', {
    metadata: { name: 'a.1' },
    involvedObject: { name: 'a' },
    source: { component },
    reason: 'DisruptionBlocked',
  });

  expect(events.of('a').map(({ reason }) => reason)).toEqual(reasons);
});
