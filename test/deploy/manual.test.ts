import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { receiverConfig, renderChart } from '../../scripts/generate/chart/render.js';
import { inRepository, readSource } from '../../scripts/generate/repository.js';
import { parseConfig } from '../../src/config/load.js';
import { unwindowedPattern } from '../../src/policy/steps/registry.js';

const VALUES = Object.keys(parse(readSource('deploy/chart/values.yaml')));

const examples = readdirSync(inRepository('docs'))
  .flatMap((page) =>
    [...readSource(`docs/${page}`).matchAll(/^( *)```yaml\n(.*?)^\1```/gms)].flatMap(([, , text]) =>
      parseAllDocuments(text).map((document) => ({ page, values: document.toJS() })),
    ),
  )
  .filter(({ values }) => Object.keys(values).some((key) => VALUES.includes(key)))
  .map((example) => ({ ...example, keys: Object.keys(example.values).join(', ') }));

test.each(examples)(
  'the chart and the receiver take the example of $keys in $page',
  ({ values }) => {
    expect(() => parseConfig(receiverConfig(renderChart({ values })), 'config.yaml')).not.toThrow();
  },
);

test('every promise of the index names a test that exists', () => {
  const rows = [...readSource('test/README.md').matchAll(/\]\((\S+\.test\.ts)\) +\| (.+?) +\|$/gm)];

  const missing = rows.filter(([, file, words]) => !readSource(`test/${file}`).includes(words));

  expect(rows.length).toBeGreaterThan(40);
  expect(missing.map(([row]) => row)).toEqual([]);
});

test("the inhibition for pulled alerts has the window's own matcher", () => {
  expect(readSource('docs/monitoring.md')).toContain(`remediation!~"${unwindowedPattern()}"`);
});
