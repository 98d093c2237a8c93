import { expect, test } from 'vitest';
import { budgetsOf, mustLeave, protection } from '../../../src/policy/preview/pods.js';
import { MINUTE } from '../../../src/support/duration.js';
import { having, pod, POLICY } from './builders.js';

const daemon = { controller: { kind: 'DaemonSet', name: 'agent' } };

test.each([
  [{}, true],
  [{ controller: undefined }, true],
  [{ deleteBy: 5 }, true],
  [daemon, false],
  [{ mirror: true }, false],
  [{ finished: true }, false],
])('a pod with %j must leave: %s', (fields, expected) => {
  expect(mustLeave(pod('p', 'a', fields))).toBe(expected);
});

test.each([
  [{}, {}, undefined],
  [{ doNotDisrupt: 'true' }, {}, 'DoNotDisrupt'],
  [{ doNotDisrupt: 'true', ...daemon }, {}, 'DoNotDisrupt'],
  [{ doNotDisrupt: 'true', finished: true }, {}, undefined],
  [{ doNotDisrupt: 'true', deleteBy: 0 }, {}, undefined],
  [{ doNotDisrupt: 'false' }, {}, undefined],
  [{ doNotDisrupt: '2h or so' }, {}, undefined],
  [{ doNotDisrupt: '1h30m' }, {}, undefined],
  [{ doNotDisrupt: '1h30m1s' }, {}, 'DoNotDisrupt'],
  [{ doNotDisrupt: '1.6h' }, {}, 'DoNotDisrupt'],
  [{ doNotDisrupt: '99999999999999h' }, {}, 'DoNotDisrupt'],
  [{ controller: undefined }, {}, 'UnsafeEviction'],
  [{ controller: undefined }, { unmanagedPods: 'evict' }, undefined],
  [{ controller: undefined, mirror: true }, {}, undefined],
  [{ usesEmptyDir: true }, {}, undefined],
  [{ usesEmptyDir: true }, { emptyDirPods: 'wait' }, 'UnsafeEviction'],
  [{ usesEmptyDir: true, ...daemon }, { emptyDirPods: 'wait' }, undefined],
])('a 90-minute-old pod with %j under %j: %s', (fields, policy, reason) => {
  const obstacle = protection(pod('p', 'a', fields), { ...POLICY, ...policy }, 90 * MINUTE);
  expect(obstacle?.reason).toBe(reason);
});

test('a budget covers the pods of its namespace that it selects', () => {
  const budgets = [
    { namespace: 'shop', name: 'web', selector: having('app', 'web') },
    { namespace: 'shop', name: 'all', selector: [] },
    { namespace: 'shop', name: 'none' },
    { namespace: 'shop', name: 'db', selector: having('app', 'db') },
    { namespace: 'other', name: 'foreign', selector: [] },
  ];
  const found = budgetsOf(pod('p', 'a', { labels: { app: 'web' } }), budgets);
  expect(found.map(({ name }) => name)).toEqual(['web', 'all']);
});

const byName = [having('metadata.name', 'a')];
const byHostname = [having('kubernetes.io/hostname', 'a')];
const custom = { kind: 'Agent', name: 'agent' };

test.each([
  ["a per-node controller's pod", false, { controller: custom, nodeTerms: byName }],
  ['a helper that names its node', false, { controller: undefined, nodeTerms: byName }],
  ['a helper that says so', false, { controller: undefined, servesNode: true }],
  [
    'a tolerant helper',
    false,
    { controller: undefined, nodeTerms: byHostname, tolerations: [{ operator: 'Exists' }] },
  ],
  ['a bare pod that a person pinned', true, { controller: undefined, nodeTerms: byHostname }],
  ["an operator's database", true, { controller: custom, nodeTerms: byName, claims: ['data'] }],
  ["a Deployment's pinned pod", true, { nodeTerms: byName }],
])('a drain waits for %s: %s', (_, leaves, fields) => {
  expect(mustLeave(pod('p', 'a', fields))).toBe(leaves);
});

test.each([
  ['a running pod', 'DoNotDisrupt', {}],
  ['a pod that has not started', undefined, { pending: true }],
  ["a DaemonSet's pod", undefined, { controller: { kind: 'DaemonSet', name: 'agent' } }],
])('safe-to-evict gives %s the protection %s', (_, reason, fields) => {
  expect(protection(pod('p', 'a', { safeToEvict: 'false', ...fields }), POLICY, 0)?.reason).toBe(
    reason,
  );
});
