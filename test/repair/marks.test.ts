import fc from 'fast-check';
import { expect, it } from 'vitest';
import { markOwners } from '../../src/policy/marks.js';

import { changeOf, NO_MARKS } from '../../src/repair/marks/changes.js';

const SHIELD = ['cluster-autoscaler.kubernetes.io/scale-down-disabled'];

const LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';
const SCALE_DOWN = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';

const cordonFor = (node, report, shield = []) => changeOf(node, report, { cordon: true, shield });
const exclude = (node, report) => changeOf(node, report, { exclusion: true });
const release = (node, report, kept = {}) => changeOf(node, report, { ...NO_MARKS, ...kept });

function changed(node, change = {}) {
  const merge = (old, patch) =>
    Object.fromEntries(Object.entries({ ...old, ...patch }).filter(([, value]) => value !== null));
  return {
    ...node,
    unschedulable: change.unschedulable ?? node.unschedulable,
    labels: merge(node.labels, change.labels),
    annotations: merge(node.annotations, change.annotations),
  };
}

const plain = { unschedulable: false, labels: {}, annotations: {} };

it('leaves any node as it was found, however often and in whatever order it was marked', () => {
  const nodes = fc.record({
    unschedulable: fc.boolean(),
    labels: fc.constantFrom({}, { [LABEL]: '' }),
    annotations: fc.constantFrom({}, { [SCALE_DOWN]: 'true' }, { [SCALE_DOWN]: 'false' }),
  });
  const marks = fc.array(
    fc.constantFrom(
      (node) => cordonFor(node, 'own', SHIELD),
      (node) => cordonFor(node, 'own'),
      (node) => exclude(node, 'own'),
      (node) => changeOf(node, 'own', { exclusion: false }),
      (node) => changeOf(node, 'other', { shield: SHIELD }),
      (node) => release(node, 'own', { cordon: undefined }),
    ),
  );
  const owners = fc.shuffledSubarray(['own', 'other'], { minLength: 2 });
  fc.assert(
    fc.property(nodes, marks, owners, (before, steps, order) => {
      const marked = steps.reduce((node, step) => changed(node, step(node)), before);
      expect(order.reduce((node, owner) => changed(node, release(node, owner)), marked)).toEqual(
        before,
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('keeps only the cordon after a failure', () => {
  const cordoned = changed(plain, cordonFor(plain, 'own', SHIELD));
  const held = changed(cordoned, exclude(cordoned, 'own'));
  const failed = changed(held, release(held, 'own', { cordon: undefined }));
  expect(failed).toMatchObject({ unschedulable: true });
  expect([failed.labels, failed.annotations[SCALE_DOWN]]).toEqual([{}, undefined]);
  expect(markOwners(failed)).toEqual(['own']);
});

it("undoes nothing on another report's word, or on a damaged mark", () => {
  const held = changed(plain, cordonFor(plain, 'own', SHIELD));
  expect(changed(held, release(held, 'other'))).toEqual(held);
  const damaged = {
    ...plain,
    unschedulable: true,
    annotations: { 'node-remediator.dev/hold': '{' },
  };
  expect(changed(damaged, release(damaged, 'own'))).toEqual(damaged);
});
