import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { receiverConfig, renderChart } from '../../scripts/generate/chart/render.js';
import { readSource } from '../../scripts/generate/repository.js';
import { parseConfig } from '../../src/config/load.js';

const { spec } = parse(readSource('deploy/argocd/applicationset.yaml'));

/** Argo CD's own way: fill in the element, and run `helm template`. */
function render(element, change = {}) {
  const filled = JSON.stringify(spec.template.spec).replace(
    /\{\{ \.(\w+) \}\}/g,
    (_, key) => element[key] ?? expect.fail(`${element.cluster} has no ${key}`),
  );
  const { source, destination } = JSON.parse(filled);
  return renderChart({
    values: { ...parse(source.helm.values), ...change },
    namespace: destination.namespace,
    includeCrds: !source.helm.skipCrds,
  });
}

const { elements } = spec.generators[0].list;

test.each(elements)('$cluster gets the CRD and a receiver in dry run', (element) => {
  const objects = render(element);
  expect(objects.map(({ kind }) => kind)).toContain('CustomResourceDefinition');
  expect(parseConfig(receiverConfig(objects), 'config.yaml')).toMatchObject({
    cluster: element.cluster,
    dryRun: true,
    ssm: { document: element.document },
  });
});

test('Argo CD never deletes the CRD, which would take every report with it', () => {
  const crd = render(elements[0]).find(({ kind }) => kind === 'CustomResourceDefinition');

  expect(crd.metadata.annotations).toEqual({
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  });
});

test('every render is the same, which it would not be with a generated token', () => {
  expect(render(elements[0])).toEqual(render(elements[0]));
  const generated = { token: {} };
  expect(render(elements[0], generated)).not.toEqual(render(elements[0], generated));
});
