import { describe, expect, it } from 'vitest';
import { SoakRecord } from './record.js';
import { watchRoom } from './room.js';
import { NODE_POOL } from './setup.js';

/** Each change is of batch-1, with the machines that there are after it. There are three workers. */
function violationsOf(step: string, ...changes: [change: string, machines: number][]) {
  const instance = { id: 'i-1', group: NODE_POOL, state: 'running' };
  const record = Object.assign(new SoakRecord(), { say() {} });
  record.episodes.push({ machine: { name: 'batch-1', instance }, steps: [step] } as never);
  const cloud = { instances: [] as object[] };
  let listener = (entry: object): unknown => entry;
  const journal = { onEntry: (each) => (listener = each) };
  watchRoom({ cloud, journal, karpenter: { removals: new Map() } } as never, record);
  for (const [change, machines] of changes) {
    cloud.instances = Array(machines).fill(instance);
    listener({ change, node: 'batch-1', pod: 'worker-1' });
  }
  return record.violations.size;
}

describe.for(['reboot', 'replace'])("the soak's check for room before a %s", (step) => {
  it('objects to an eviction from a pool that has been full throughout', () => {
    expect(violationsOf(step, ['cordoned', 3], ['pod leaving', 3])).toBe(1);
  });

  it('objects if the room has gone since the cordon', () => {
    expect(violationsOf(step, ['cordoned', 4], ['Ready=True', 4], ['pod leaving', 3])).toBe(1);
  });

  it('accepts an eviction once a machine has come', () => {
    expect(violationsOf(step, ['cordoned', 3], ['pod leaving', 4])).toBe(0);
  });
});
