import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { harden } from '../../../src/commands/harden/command.js';
import { inManagedGroup } from '../../../src/commands/harden/formulas.js';
import { UserError } from '../../../src/support/errors.js';

const run = (options) => harden({ cpu: '16', memory: '64Gi', format: 'kubelet', ...options });
const settings = async (options) => parse((await run(options)).configuration);

describe('the table', () => {
  test('16 cores, 64Gi and 110 pods', async () => {
    expect(await settings({ maxPods: '110' })).toEqual({
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      maxPods: 110,
      kubeReserved: { cpu: '260m', memory: '5160Mi' },
      systemReserved: { cpu: '100m', memory: '500Mi', 'ephemeral-storage': '1Gi' },
      evictionHard: {
        'memory.available': '512Mi',
        'nodefs.available': '10%',
        'nodefs.inodesFree': '5%',
      },
      evictionSoft: {
        'memory.available': '1Gi',
        'nodefs.available': '12%',
        'nodefs.inodesFree': '7%',
      },
      evictionSoftGracePeriod: {
        'memory.available': '30s',
        'nodefs.available': '2m',
        'nodefs.inodesFree': '2m',
      },
      evictionMaxPodGracePeriod: 60,
    });
  });

  test.each([
    ['1', '60m'],
    ['2', '100m'],
    ['3', '120m'],
    ['4', '140m'],
    ['5', '150m'],
    ['8', '180m'],
    ['16000m', '260m'],
    ['32', '420m'],
    ['64', '740m'],
    ['192', '2020m'],
  ])('%s cores reserve %s', async (cpu, reserved) => {
    expect((await settings({ cpu })).kubeReserved.cpu).toBe(reserved);
  });

  test.each([
    ['12500Mi', '10', '600Mi'],
    ['12549Mi', '10', '600Mi'],
    ['12550Mi', '10', '601Mi'],
    ['8Gi', '51', '2035Mi'],
    ['8Gi', '52', '2048Mi'],
    ['4Gi', '110', '1024Mi'],
  ])('%s and %s pods reserve %s for the kubelet', async (memory, maxPods, reserved) => {
    expect((await settings({ memory, maxPods })).kubeReserved.memory).toBe(reserved);
  });

  test.each([
    ['8Gi', '300Mi', '250Mi', '500Mi'],
    ['8193Mi', '300Mi', '375Mi', '750Mi'],
    ['32767Mi', '300Mi', '375Mi', '750Mi'],
    ['32Gi', '400Mi', '512Mi', '1Gi'],
    ['65535Mi', '400Mi', '512Mi', '1Gi'],
    ['64Gi', '500Mi', '512Mi', '1Gi'],
  ])(
    '%s gives the system %s, and evicts at %s hard and %s soft',
    async (memory, system, hard, soft) => {
      expect(await settings({ memory })).toMatchObject({
        systemReserved: { memory: system },
        evictionHard: { 'memory.available': hard },
        evictionSoft: { 'memory.available': soft },
      });
    },
  );
});

test('shows allocatable before and after', async () => {
  const { explanation } = await run({ maxPods: '110' });
  expect(explanation).toContain('before: 15890m CPU and 63971Mi');
  expect(explanation).toContain('after:  15640m CPU and 59364Mi');
});

test('a pod limit that was only assumed is said, and not imposed on the node', async () => {
  expect(await settings({})).not.toHaveProperty('maxPods');
  expect((await run({})).explanation).toContain('other than 110 pods');
});

test.each([
  [2, 29, 29],
  [16, 234, 110],
  [32, 234, 234],
  [64, 737, 250],
])('a managed group of %i cores with addresses for %i pods runs %i', (cores, maxPods, capped) => {
  expect(inManagedGroup({ cpu: cores * 1000, memory: 1, maxPods }).maxPods).toBe(capped);
});

test('--enforce names the slices of the EKS AMI and warns', async () => {
  expect(await settings({ enforce: true })).toMatchObject({
    enforceNodeAllocatable: ['pods', 'kube-reserved', 'system-reserved'],
    kubeReservedCgroup: '/runtime.slice',
    systemReservedCgroup: '/system.slice',
  });
  expect((await run({ enforce: true })).explanation).toContain("caps the host's own agents");
  expect((await run({})).explanation).not.toContain('Warning');
});

test('every format carries the same settings', async () => {
  const nodeadm = await settings({ format: 'nodeadm' });
  const { config } = nodeadm.spec.kubelet;
  expect(nodeadm).toMatchObject({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig' });
  expect(await settings({})).toEqual({
    apiVersion: expect.any(String),
    kind: expect.any(String),
    ...config,
  });
  expect(await settings({ format: 'eksctl' })).toEqual({
    nodeGroups: [{ name: 'workers', kubeletExtraConfig: config }],
  });
  expect(await settings({ format: 'karpenter' })).toEqual({
    apiVersion: 'karpenter.k8s.aws/v1',
    kind: 'EC2NodeClass',
    spec: { kubelet: config },
  });
  const { configuration } = await run({ format: 'eksctl', managed: true, pool: 'no' });
  const [group] = parse(configuration, { version: '1.1' }).managedNodeGroups;
  expect([group.name, parse(group.overrideBootstrapCommand)]).toEqual(['no', nodeadm]);
});

test('values can be replaced, added and removed', async () => {
  const set = [
    'kubeReserved.memory=2Gi',
    'systemReserved.pid=1000',
    'evictionSoft.memory.available=5%',
    'evictionSoft.nodefs.available=',
    'evictionMaxPodGracePeriod=0',
    'kubeReservedCgroup=/podruntime.slice',
  ];
  const result = await settings({ set, enforce: true });
  expect(result).toMatchObject({
    kubeReserved: { cpu: '260m', memory: '2Gi' },
    systemReserved: { pid: '1000' },
    evictionMaxPodGracePeriod: 0,
    kubeReservedCgroup: '/podruntime.slice',
  });
  expect(result.evictionSoft).toEqual({ 'memory.available': '5%', 'nodefs.inodesFree': '7%' });
  expect(result.evictionSoftGracePeriod).not.toHaveProperty(['nodefs.available']);
  expect((await run({ set })).explanation).toContain('after:  15640m CPU and 62476Mi');
});

test.each([
  [
    { memory: '64GB' },
    '--memory: expected a size with its unit, such as 500Mi or 64Gi, found "64GB"',
  ],
  [{ format: 'karpenter', enforce: true }, 'an EC2NodeClass has no field for --enforce'],
  [{ memory: '64' }, '--memory: expected a size'],
  [{ memory: '-1Gi' }, '--memory: expected a size'],
  [{ memory: '1e400' }, '--memory: expected a size'],
  [{ memory: undefined }, '--cpu needs --memory'],
  [{ cpu: '4Gi' }, '--cpu: expected cores'],
  [{ maxPods: '0' }, '--max-pods: expected a whole number, 1 or more'],
  [{ cpu: '100m' }, 'is too small: the reservations take 106m CPU'],
  [
    { memory: '1Gi' },
    '1024Mi is too small: the reservations and the eviction threshold take 1056Mi',
  ],
  [{ set: ['kubeReserved.memory=64Gi'] }, 'too small'],
  [{ set: ['evictionHard.memory.available=99%', 'evictionSoft.memory.available='] }, 'too small'],
  [{ set: ['kubeReserved.memory'] }, 'expected NAME=VALUE'],
  [{ set: ['kubeReserved.memroy=1Gi'] }, 'did you mean "kubeReserved.memory"?'],
  [{ set: ['kubeReserved.memory=500m'] }, 'kubeReserved.memory: expected a size'],
  [{ set: ['evictionHard.nodefs.available=120%'] }, 'evictionHard.nodefs.available: expected'],
  [{ set: ['evictionSoft.pid.available=10%'] }, 'evictionSoft.pid.available needs a grace period'],
  [{ set: ['evictionSoftGracePeriod.memory.available='] }, 'needs a grace period'],
  [{ set: ['evictionSoftGracePeriod.memory.available=0s'] }, 'a duration above 0'],
  [{ set: ['evictionSoftGracePeriod.memory.available=30'] }, 'a duration above 0'],
  [{ set: ['evictionHard.memory.available=1024Mi'] }, '(1Gi) must be above evictionHard.memory'],
  [{ set: ['evictionHard.memory.available=2%'] }, 'must be above'],
  [{ set: ['evictionSoft.nodefs.available=10%'] }, 'must be above'],
  [{ set: ['evictionSoft.nodefs.available=20Gi'] }, 'cannot be compared'],
  [{ set: ['systemReservedCgroup=system'] }, 'expected a path'],
])('refuses %j', async (options, message) => {
  const error = await run(options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(message);
});
