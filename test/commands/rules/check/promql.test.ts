import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { createFolder } from '../../../lab/process.js';
import { tool } from '../../../lab/tools.js';
import { check, ruleFile } from '../support.js';

const SOUND = [
  'x',
  '1',
  'x{a="b", c!~"(?i)d\\\\.e|(?P<n>f)",} # note',
  "x{a='b\"', c=~`\\d+`}",
  '{__name__="x"}',
  'x - x offset 5m * 2 > 1',
  'x and y offset 5m > 1',
  '-x offset 1m',
  'rate(x[5m] offset 1h @ 100)',
  'max_over_time((x > 1)[1h:])',
  'quantile_over_time(0.5, x[5m])',
  'round(x) + round(x, 5) + hour() + time()',
  'label_join(x, "a", "-", "b", "c")',
  'count_values("v", x) > bool on (a) group_left (b) y',
  'x # why\n  > 1',
];

const BROKEN = [
  'x >',
  'sum(x',
  'x{a="b}',
  'x{a=b}',
  'x{a=~"("}',
  'x{a=~"(?!b)c"}',
  'x{a=~"\\d"}',
  'x[5minutes]',
  'x = 1',
  '{}',
  'x[5m] > 1',
  'rate(x)',
  'sum(x[5m])',
  'rate(sum(x)[5m])',
  'sum(x) offset 5m',
  'topk(x)',
  'label_replace(x, "a", "b")',
  '1 > 2',
  'x and 1',
  'x + bool y',
  'x and on (a) group_left y',
  'increse(x[5m])',
];

/** These load, and then fail at every evaluation. */
const UNUSABLE = ['x[5m]', '"text"'];

const asFile = (...queries) => ruleFile(...queries.map((expr) => ({ alert: 'A', expr })));
const folder = createFolder('promql');
let refusals;

beforeAll(() => {
  const all = [...SOUND, ...BROKEN];
  const files = all.map((query, index) => folder.write(`q${index}.yaml`, asFile(query)));
  const { stderr } = spawnSync(tool('promtool'), ['check', 'rules', ...files], {
    encoding: 'utf8',
  });
  refusals = all.filter((_, index) => stderr.includes(`q${index}.yaml`));
});
afterAll(() => folder.remove());

it('has the same idea of broken PromQL as promtool', () => {
  expect(refusals).toEqual(BROKEN);
});

it.each(SOUND)('accepts %s', (query) => {
  expect(check(asFile(query)).findings).toEqual([]);
});

it.each([...BROKEN, ...UNUSABLE])('refuses %s', (query) => {
  expect(check(asFile(query)).findings).toMatchObject([{ code: 'bad-promql' }]);
});
