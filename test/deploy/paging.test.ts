import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { renderChart } from '../../scripts/generate/chart/render.js';
import { rulesOf } from '../../scripts/generate/chart/rule-sets.js';
import { toRuleFile } from '../../scripts/generate/chart/without-operator.js';
import { inRepository, readSource } from '../../scripts/generate/repository.js';
import { EVERYTHING } from './everything.js';
import { receiversOf } from './support.js';

const EXAMPLE = 'deploy/alertmanager/examples/page-on-call.yaml';

test('of all the shipped alerts, only NodeRemediatorNeedsAttention pages', () => {
  const paging = rulesOf(toRuleFile(renderChart({ values: EVERYTHING })))
    .filter(({ alert }) => alert)
    .map(({ alert, labels }) => [
      alert,
      receiversOf(inRepository(EXAMPLE), { alertname: alert, node: 'a', ...labels }),
    ])
    .filter(([, receivers]) => receivers.includes('on-call'));
  expect(paging).toEqual([['NodeRemediatorNeedsAttention', 'on-call']]);
});

test("the manual's route is the example's", () => {
  const [, text] = /^## Paging\n[^]*?```yaml\n([^]*?)```/m.exec(readSource('docs/monitoring.md'));
  expect(parse(text).route.routes).toEqual(parse(readSource(EXAMPLE)).route.routes.slice(0, 1));
});
