import { expect, test } from 'vitest';
import { WITH_MONITORING } from './clusters.js';
import { missesOf } from './verdict.js';

const FINE = { end: 'finished', approvals: 0, gap: 0, verification: 0 };
const SLOW = { gap: 16_000, verification: 6000 };

test.for([
  ['a failure', 'packed', { defaults: { end: 'failed alone' } }, /end with the defaults/],
  ['a needless approval', 'hook', { surge: { approvals: 1 } }, /end with surge/],
  ['a termination that nobody approved', 'reserved', {}, /end with the defaults/],
  ['a halted pool', 'budget', { defaults: { end: 'not finished' } }, /end with the defaults/],
  ['any gap under surge', 'packed', { surge: { gap: 1 } }, /gap with surge/],
  ['a longer gap where there is room', 'hook', { defaults: SLOW }, /gap with the defaults/],
  ['more than the verification', 'fixed', { surge: { ...SLOW, gap: 17_000 } }, /gap with surge/],
  ['nothing else', 'fixed', { defaults: SLOW, surge: SLOW }, /^$/],
] as const)('the targets of the ordinary clusters object to %s', ([, name, arms, miss]) => {
  const row = {
    cluster: WITH_MONITORING.find((each) => each.name === name),
    defaults: { ...FINE, ...arms['defaults'] },
    surge: { ...FINE, ...arms['surge'] },
    kubectl: { ...FINE, gap: 10_000 },
  };
  expect(missesOf(row as never).join()).toMatch(miss);
});
