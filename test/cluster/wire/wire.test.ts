import { describe, expect, it } from 'vitest';
import { nodeEventSchema } from '../../../src/cluster/wire/event.js';
import * as wire from '../../../src/cluster/wire/index.js';
import { object } from '../mock-api.js';

const pod = (spec, metadata) => wire.podSchema.parse(object('web-0', 1, { spec, metadata }));
const asking = (requests, rest) => ({ resources: { requests }, ...rest });

describe('a quantity', () => {
  it.each([
    ['250m', 0.25],
    ['2', 2],
    ['.5', 0.5],
    ['100n', 1e-7],
    ['1k', 1000],
    ['1.5Gi', 1.5 * 2 ** 30],
    ['129e6', 129e6],
    ['1E', 1e18],
    ['1E3', 1000],
    ...['', 'Gi', '1K', '1 Gi', '1ki', '1.2.3'].map((bad) => [bad, undefined]),
  ])('%j is %s', (text, amount) => expect(wire.parseQuantity(text)).toBe(amount));
});

it("keeps the kubelet's last word on a pod whose node has fallen silent", () => {
  const conditions = [
    { type: 'Ready', status: 'False' },
    { type: 'ContainersReady', status: 'True' },
  ];
  const parsed = wire.podSchema.parse(object('web-0', 1, { spec: {}, status: { conditions } }));

  expect(parsed).toMatchObject({ ready: false, containersReady: true });
});

describe('a Node', () => {
  it('is not ready before its kubelet has reported', () => {
    expect(wire.nodeSchema.parse(object('a', 1))).toMatchObject({ ready: 'False', taints: [] });
  });

  it('keeps what a repair needs', () => {
    const since = '2026-01-01T00:00:00Z';
    const node = wire.liveNodeSchema.parse(
      object('a', 7, {
        metadata: { annotations: { 'karpenter.sh/do-not-disrupt': 'true', other: 'x' } },
        status: {
          conditions: [
            { type: 'Ready', status: 'Unknown', lastTransitionTime: since },
            { type: 'KernelDeadlock', status: 'True', lastTransitionTime: null },
            { type: 'Custom', status: 'maybe' },
          ],
          addresses: [
            { type: 'Hostname', address: 'a' },
            { type: 'InternalIP', address: '10.0.0.1' },
          ],
          allocatable: { cpu: '1930m', memory: '1Ki' },
        },
      }),
    );
    expect(node.annotations).toEqual({ 'karpenter.sh/do-not-disrupt': 'true' });
    expect(node.conditions[0].since).toBe(Date.parse(since));
    expect(node).toMatchObject({
      ready: 'Unknown',
      trueConditions: ['KernelDeadlock'],
      internalIp: '10.0.0.1',
      allocatable: { cpu: 1930, memory: 1024 },
    });
  });
});

describe('a Pod', () => {
  it('requests the greater of its start-up and its running, plus overhead', () => {
    const spec = {
      initContainers: [
        asking({ cpu: '100m', memory: '10' }, { restartPolicy: 'Always' }),
        asking({ cpu: '1', memory: '5' }),
      ],
      containers: [asking({ cpu: '200m', memory: '100' }), asking({ memory: '100' })],
      overhead: { cpu: '10m' },
    };
    expect(pod(spec).requests).toEqual({ cpu: 1110, memory: 210 });
    expect(pod({ ...spec, ...asking({ cpu: '2' }) }).requests).toEqual({ cpu: 2010, memory: 210 });
  });

  it.each([
    [{ 'f:spec': { 'f:nodeName': {}, 'f:containers': {} } }, true],
    [{ 'f:spec': { 'f:containers': {} } }, false],
    [undefined, false],
  ])('whose creator owns %j has skipped the scheduler: %s', (fieldsV1, skips) => {
    const managedFields = [{ fieldsV1: { 'f:status': {} } }, { fieldsV1 }];
    expect(pod({ nodeName: 'a' }, { managedFields }).skipsScheduler).toBe(skips);
  });

  it('must meet its nodeSelector and one affinity term, of which an empty one is none', () => {
    const byName = { key: 'metadata.name', operator: 'In', values: ['a'] };
    const required = { nodeSelectorTerms: [{}, { matchFields: [byName] }] };
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } };
    expect(pod({ nodeSelector: { disk: 'ssd' }, affinity }).nodeTerms).toEqual([
      [{ key: 'disk', operator: 'In', values: ['ssd'] }, byName],
    ]);
    expect(pod({ affinity: {} }).nodeTerms).toBeUndefined();
  });

  it('shows its controller and its volumes, ephemeral ones included', () => {
    const volumes = [
      { name: 'data', persistentVolumeClaim: { claimName: 'data-web-0' } },
      { name: 'scratch', ephemeral: {} },
      { name: 'tmp', emptyDir: {} },
    ];
    const ownerReferences = [
      { kind: 'ConfigMap', name: 'x' },
      { kind: 'StatefulSet', name: 'web', controller: true },
    ];
    expect(pod({ volumes }, { ownerReferences })).toMatchObject({
      controller: { kind: 'StatefulSet', name: 'web' },
      claims: ['data-web-0', 'web-0-scratch'],
      usesEmptyDir: true,
    });
  });

  it.each([
    [{ path: '/data/pg' }, {}, true],
    [{ path: '/dev/nvme1n1', type: 'BlockDevice' }, {}, true],
    [{ path: '/runs' }, { readOnly: false }, true],
    [{ path: '/data/pg' }, { readOnly: true }, false],
    [{ path: '/data/pg' }, { name: 'another' }, false],
    [{ path: '/' }, {}, false],
    [{ path: '/etc/localtime' }, {}, false],
    [{ path: '/var/run/docker.sock' }, {}, false],
    [{ path: '/opt/agent.sock', type: 'Socket' }, {}, false],
  ])('with the hostPath %j, mounted with %j, keeps data there: %s', (hostPath, mount, keeps) => {
    const containers = [{ volumeMounts: [{ name: 'host', ...mount }] }];
    const { hostPaths } = pod({ volumes: [{ name: 'host', hostPath }], containers });
    expect(hostPaths).toEqual(keeps ? [hostPath.path] : []);
  });
});

it('a volume is on the machine if it is local or hostPath', () => {
  const onMachine = (spec) => wire.volumeSchema.parse(object('v', 1, { spec })).onMachine;
  const sources = [{ local: { path: '/a' } }, { hostPath: { path: '/a' } }, { csi: {} }];
  expect(sources.map(onMachine)).toEqual([true, true, undefined]);
});

it('a budget selects everything with an empty selector, and nothing without one', () => {
  const selector = (spec) => wire.budgetSchema.parse(object('b', 1, { spec })).selector;
  expect(selector({ selector: {} })).toEqual([]);
  expect(selector({})).toBeUndefined();
});

it('a pause whose end cannot be read has none', () => {
  const until = (text) => wire.pauseSchema.parse({ data: { until: text } }).until;
  expect(until('2026-01-01T08:00:00+08:00')).toBe(Date.parse('2026-01-01T00:00:00Z'));
  expect(until('1')).toBeUndefined();
});

it('an Event of the newer kind gives its series', () => {
  const record = nodeEventSchema.parse({
    ...object('e', 1),
    involvedObject: { name: 'a' },
    reportingComponent: 'agent',
    firstTimestamp: null,
    eventTime: '1970-01-01T00:00:01.000000Z',
    series: { count: 4, lastObservedTime: '1970-01-01T00:00:09.000000Z' },
  });
  expect(record).toMatchObject({
    source: 'agent',
    event: { count: 4, firstSeen: 1000, lastSeen: 9000 },
  });
});
