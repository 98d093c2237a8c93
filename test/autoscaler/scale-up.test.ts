import { expect, test } from 'vitest';
import { scaleUp } from './scale-up.js';

const template = { labels: { pool: 'web' }, size: { cpu: 4000 } };
const WEB = { name: 'web', size: 2, maxSize: 5, upcoming: 0, template };
const POD = { unschedulable: true, priority: 0, requests: { cpu: 2000 }, tolerations: [] };
const elsewhere = [[{ key: 'pool', operator: 'In', values: ['db'] }]];

test.for([
  ['packs the pods onto as few nodes as it can', {}, {}, 4],
  ['counts on the nodes that are coming', { upcoming: 1 }, {}, 3],
  ["stops at the group's maximum", { maxSize: 3 }, {}, 3],
  ['adds a node for pods at the cutoff of priority', {}, { priority: -10 }, 4],
  ['adds none for pods below it', {}, { priority: -11 }, undefined],
  ['adds none before the scheduler has tried', {}, { unschedulable: false }, undefined],
  ['adds none that would not match', {}, { nodeTerms: elsewhere }, undefined],
  ['adds none that would be too small', {}, { requests: { cpu: 5000 } }, undefined],
] as const)("Cluster Autoscaler's stand-in %s", ([, group, pod, size]) => {
  const pods = Array(3).fill({ ...POD, ...pod });
  expect(scaleUp([{ ...WEB, ...group }], pods).get('web')).toBe(size);
});
