import { expect, it } from 'vitest';
import { recordDisruption } from '../../src/repair/steps/drain/evictions.js';
import { describeDisruptions } from '../../src/reports/history.js';
import { pod } from '../policy/preview/builders.js';

const replica = (app, index) =>
  pod(`${app}-5d4f-${index}`, 'a', {
    controller: { kind: 'ReplicaSet', name: `${app}-5d4f` },
    labels: { 'pod-template-hash': '5d4f' },
  });

it('sums pods up by workload, and counts a repeated one once', () => {
  const repair = {};
  for (const index of [0, 1, 1]) recordDisruption(repair, replica('cart', index), 'Evicted');
  recordDisruption(repair, pod('debug', 'a', { controller: undefined }), 'Released');

  expect(describeDisruptions(repair)).toEqual([
    'Evicted 2 pods: Deployment shop/cart (2)',
    'Released 1 pod: Pod shop/debug (1)',
  ]);
});

it('stays small for a full node, and keeps the total', () => {
  const repair = {};
  for (let index = 0; index < 250; index++)
    recordDisruption(repair, replica(`app${index % 25}`, index), 'Evicted');

  expect(repair.disrupted).toHaveLength(21);
  expect(repair.disrupted.flatMap(({ pods }) => pods)).toHaveLength(105);
  expect(describeDisruptions(repair)[0]).toMatch(/^Evicted 250 pods: .*, Others \(50\)$/);
});
