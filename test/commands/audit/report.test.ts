import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { CHECKS } from '../../../src/commands/audit/checks/index.js';
import { fails } from '../../../src/commands/audit/command.js';
import { toMarkdown } from '../../../src/commands/audit/output/markdown.js';
import { toText } from '../../../src/commands/audit/output/text.js';
import { withoutCloud } from '../../../src/commands/audit/read/cloud.js';
import { UserError } from '../../../src/support/errors.js';
import { plain } from '../../../src/terminal/colour.js';
import { ACCEPT, budget } from './manifests.js';
import { useWorld } from './world.js';

const { auditOf } = useWorld();
const ids = (list) => list.map(({ check }) => check);
const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
const lonely = (w) => w.deploy('shop/web', { replicas: 1 });

test('every check passes on a cluster that follows the advice', async () => {
  const report = await auditOf();
  expect(report.passed).toEqual(CHECKS.map(({ id }) => id));
  expect(report.drains).toContainEqual({ node: 'a1', drainable: true });
});

test("a drain's verdict names a node's owner, and honours what protects it from a repair", async () => {
  const { drains } = await auditOf((w) => {
    const spot = { inGroup: false, labels: { 'karpenter.sh/nodepool': 'spot' } };
    w.addNode('a3', spot);
    for (const node of [w.addNode('a4', spot), w.addNode('a5')])
      node.metadata.annotations = { 'karpenter.sh/do-not-repair': 'true' };
  });
  expect(drains.slice(-3)).toMatchObject([
    { node: 'a3', owner: 'Karpenter', nodePool: 'spot', drainable: true },
    { node: 'a4', drainable: false, reason: 'NodeProtected' },
    { node: 'a5', drainable: true },
  ]);
});

test.each(CHECKS)('$id has cases of its own and a row in the manual', ({ id, severity }) => {
  const cases = readdirSync(new URL('checks', import.meta.url)).map((file) =>
    read(`checks/${file}`),
  );
  expect(cases.join()).toMatch(new RegExp(`^  '?${id}'?: \\{\\s+fires:`, 'm'));
  expect(read('../../../docs/prevention.md')).toMatch(new RegExp(`\\| \`${id}\` +\\| ${severity}`));
});

describe('grouping', () => {
  const container = { resources: { requests: { cpu: '1m', memory: '1Mi' } } };

  test('a thousand pods of one Deployment, read over several pages, are one line', async () => {
    const { findings } = await auditOf((w) => {
      w.groups[0].maxSize = 4;
      w.deploy('shop/many', {
        replicas: 1000,
        container,
        on: ['a1'],
        spec: { topologySpreadConstraints: [] },
      });
    });
    expect(findings.map(({ check, object }) => `${check} ${object}`)).toEqual(
      ['drain', 'shared-node', 'shared-zone', 'missing-memory-limit'].map(
        (check) => `${check} Deployment shop/many`,
      ),
    );
    expect(findings[1].detail).toBe('1000 of 1000 pods are on a1');
  });

  test("a CronJob's runs are one workload, and a Job named after a date is not one of them", async () => {
    const { findings } = await auditOf((w) => {
      for (const name of ['report-29670000', 'report-29670060', 'report-20260101']) {
        w.deploy(`shop/${name}`, { kind: 'Job', container });
      }
    });
    expect(findings.map(({ object }) => object)).toEqual([
      'CronJob shop/report',
      'Job shop/report-20260101',
    ]);
  });
});

describe('accepting', () => {
  const accept = { [ACCEPT]: 'cpu-limit, single-replica' };

  test.each([
    ['Deployment', 'shop/web'],
    ['Pod', 'shop/web-5d4f-0'],
    ['Namespace', 'shop'],
  ])('on the %s', async (kind, path) => {
    const report = await auditOf((w) => (lonely(w), w.annotate(kind, path, accept)));
    expect([ids(report.findings), ids(report.accepted)]).toEqual([[], ['single-replica']]);
    expect(report.passed).not.toContain('single-replica');
  });

  test('covers only the named checks and the own namespace', async () => {
    const report = await auditOf((w) => {
      lonely(w);
      w.annotate('Deployment', 'shop/web', { [ACCEPT]: 'cpu-limit' });
      w.annotate('Namespace', 'kube-system', accept);
    });
    expect(ids(report.findings)).toEqual(['single-replica']);
  });

  test('a node speaks for itself, and kube-system for the cluster', async () => {
    const { findings, accepted } = await auditOf((w) => {
      ['a3', 'a4'].forEach((name) => w.addNode(name));
      w.annotate('Node', 'a3', { [ACCEPT]: 'problem-detector' });
      w.remove('Deployment', 'kube-system/headroom');
      w.annotate('Namespace', 'kube-system', { [ACCEPT]: 'spare-capacity' });
    });
    expect(findings).toMatchObject([{ check: 'problem-detector', nodes: ['a4'] }]);
    expect(ids(accepted)).toEqual(['problem-detector', 'spare-capacity']);
  });
});

describe('what cannot be read', () => {
  test.each([
    ['poddisruptionbudgets', ['drain', 'blocking-budget', 'overlapping-budgets', 'dns-budget']],
    ['resourcequotas', ['resource-quota']],
    ['configmaps', ['dns-metrics']],
    ['horizontalpodautoscalers', ['dns-autoscaling']],
  ])('without %s, %j are not checked and the rest pass', async (plural, expected) => {
    const { notChecked, passed } = await auditOf((w) => (w.refusals[plural] = 403));
    expect(ids(notChecked)).toEqual(expected);
    expect(notChecked[0].reason).toContain(`${plural} is refused`);
    expect(passed).toHaveLength(CHECKS.length - expected.length);
  });

  test('without AWS its checks are not checked', async () => {
    const { notChecked } = await auditOf((w) => (w.cloud = withoutCloud('no credentials')));
    expect(ids(notChecked)).toEqual(['node-group', 'deprecated-ami']);
  });

  test('an audit that could check nothing fails', async () => {
    const report = await auditOf((w) => (w.refusals = new Proxy({}, { get: () => 403 })));
    expect(report.notChecked).toHaveLength(CHECKS.length);
    expect(fails(report, {})).toBe(true);
  });

  test.each([401, 500])('status %i is an error, not a gap', async (code) => {
    await expect(auditOf((w) => (w.refusals.pods = code))).rejects.toThrow(`refused with ${code}`);
  });
});

describe('one namespace', () => {
  test('leaves other namespaces and the cluster-wide checks out', async () => {
    const report = await auditOf((w) => {
      lonely(w);
      w.deploy('other/web', { replicas: 1 });
      w.addNode('a3');
    }, 'shop');
    expect(report.findings).toMatchObject([{ object: 'Deployment shop/web' }]);
    expect(report.passed).not.toContain('dns-replicas');
    expect(toText(report, plain)).toContain('cluster-wide checks did not run');
  });

  test('that does not exist is a mistake', async () => {
    await expect(auditOf(undefined, 'shpo')).rejects.toThrow(UserError);
  });
});

describe('output', () => {
  const mixed = (w) => {
    lonely(w);
    w.remove('LimitRange', 'shop/defaults');
    w.cloud = withoutCloud('a | b\n<c>\x1b[2J');
  };

  test.each([
    [{}, false],
    [{ failOn: 'critical' }, false],
    [{ failOn: 'warning' }, true],
    [{ failOn: 'advice' }, true],
    [{ strict: true }, true],
  ])('a warning and a gap fail with %j: %s', async (options, expected) => {
    expect(fails(await auditOf(mixed), options)).toBe(expected);
  });

  test('text gives the gravest first, each with its why and fix, then the gaps', async () => {
    const report = await auditOf((w) => (mixed(w), w.add(budget('shop/all', {}))));
    const text = toText(report, plain);
    expect(text.match(/^[A-Z ]+(?= {2})/gm)).toEqual([
      'CRITICAL',
      'WARNING',
      'WARNING',
      'ADVICE',
      'NOT CHECKED',
    ]);
    expect(text).toMatch(
      /\[single-replica]\n {2}- Deployment shop\/web: 1 replica, .+\n {2}Why: .+\n {2}Fix: /,
    );
    expect(text).toContain('3 of 4 nodes could be drained now.');
    expect(text).not.toContain('\x1b');
    expect(toText(report, (word, colour) => `<${colour}>${word}`)).toContain('<red>CRITICAL');
  });

  test("Markdown keeps a server's words inside their cell", async () => {
    const markdown = toMarkdown(await auditOf(mixed));
    expect(markdown).toContain(
      '| Deployment shop/web | 1 replica, which drain.surge would move with no gap |',
    );
    expect(markdown).toContain('| node-group, deprecated-ami | a \\| b \\<c\\> \\[2J |');
  });
});
