import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { harden } from '../../../src/commands/harden/command.js';
import { POOL } from '../audit/manifests.js';
import { useWorld } from '../audit/world.js';

const { serve } = useWorld();
const run = (change, options) =>
  harden({ kubeconfig: serve(change), format: 'kubelet', ...options });
const sized = (cpu, memory, pool) => ({
  capacity: { cpu, memory, pods: '110' },
  allocatable: { cpu, memory },
  labels: { [POOL]: pool },
});
const withBatch = (w) => w.addNode('a3', sized('16', '64Gi', 'batch'));

test('gives each pool its own document, and allocatable as it is now', async () => {
  const { configuration, explanation } = await run(withBatch);
  const documents = parseAllDocuments(configuration).map((each) => each.toJS());
  expect(documents.map(({ kubeReserved }) => kubeReserved.memory)).toEqual(['4096Mi', '5160Mi']);
  expect(configuration).toContain('# Pool batch');
  expect(explanation).toMatch(
    /Pool batch.*\n.*before: 16000m CPU and 65536Mi\n.*15640m CPU and 59364Mi/,
  );
});

test('--pool picks one, and names the pools if there is no such one', async () => {
  const { configuration } = await run(withBatch, { pool: 'batch' });
  expect(parse(configuration).kubeReserved.cpu).toBe('260m');
  await expect(run(withBatch, { pool: 'btach' })).rejects.toThrow('the pools are: general, batch');
});

test('eksctl gets managed and self-managed groups under their own keys', async () => {
  const labels = { [POOL]: undefined, 'alpha.eksctl.io/nodegroup-name': 'own' };
  const { configuration } = await run((w) => w.addNode('a3', { labels }), { format: 'eksctl' });
  expect(parse(configuration)).toMatchObject({
    nodeGroups: [{ name: 'own' }],
    managedNodeGroups: [{ name: 'general' }],
  });
});

test('names the pods that would no longer fit, sparing daemons and higher priorities', async () => {
  const { explanation } = await run((w) => {
    w.addNode('a3', sized('4', '16Gi', 'general'));
    const large = {
      on: ['a3'],
      replicas: 1,
      container: { resources: { requests: { memory: '5Gi' } } },
    };
    w.deploy('shop/cache', large);
    w.deploy('shop/till', { ...large, spec: { priority: 10 } });
    w.deploy('shop/agent', { ...large, kind: 'DaemonSet' });
  });
  expect(explanation).toMatch(/1 pod would no longer fit:\n {2}- Deployment shop\/cache: \S+$/);
  expect((await run()).explanation).toContain('Every pod would still fit');
});

test('does not claim that pods fit when it may not list them', async () => {
  const { explanation } = await run((w) => (w.refusals.pods = 403));
  expect(explanation).toContain('Not checked whether the pods would still fit');
});

test('leaves Windows and Fargate nodes out, with a note', async () => {
  const { configuration, explanation } = await run((w) => {
    w.addNode('a3', { labels: { [POOL]: 'win', 'kubernetes.io/os': 'windows' } });
    w.addNode('a4', { labels: { [POOL]: 'far', 'eks.amazonaws.com/compute-type': 'fargate' } });
  });
  expect(parseAllDocuments(configuration)).toHaveLength(1);
  expect(explanation).toMatch(/not Windows \(1 node: a3\)[^]*Fargate.*\(1 node: a4\)/);
});

test('a pool of mixed sizes gets a document for each', async () => {
  const { configuration, explanation } = await run((w) =>
    w.addNode('a3', sized('16', '64Gi', 'general')),
  );
  expect(configuration).toContain('# Pool general-16cpu-64gi-110pods');
  expect(explanation).toContain('mixes 2 sizes');
});

test('a pool that is too small is named, and the others are still served', async () => {
  const { configuration, errors } = await run((w) => w.addNode('a3', sized('2', '1Gi', 'tiny')));
  expect(errors).toEqual([expect.stringMatching(/^pool tiny: .* too small/)]);
  expect(parse(configuration).kubeReserved.memory).toBe('4096Mi');
});
