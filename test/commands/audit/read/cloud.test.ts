import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { readCloud } from '../../../../src/commands/audit/read/cloud.js';
import { harden } from '../../../../src/commands/harden/command.js';
import { UserError } from '../../../../src/support/errors.js';
import { serve } from '../../../lab/network.js';

// A stand-in for AWS, because the lab's has no deprecation times.

const idOf = (index) => `i-${String(index).padStart(17, '0')}`;
const nodes = (count) => () =>
  Array.from({ length: count }, (_, index) => ({
    providerId: `aws:///cn-northwest-1a/${idOf(index)}`,
    labels: { 'topology.kubernetes.io/region': 'cn-northwest-1' },
  }));
const tag = (name, ...parts) => `<${name}>${parts.join('')}</${name}>`;
const filterValues = (form) =>
  [...form].flatMap(([key, value]) => (/\.Value\./.test(key) ? value : []));

function group(name, cluster, ...ids) {
  const instances = ids.map((id) => tag('member', tag('InstanceId', id)));
  const tags = tag('member', tag('Key', `kubernetes.io/cluster/${cluster}`));
  return tag(
    'member',
    tag('AutoScalingGroupName', name),
    tag('Instances', ...instances),
    tag('Tags', tags),
  );
}

const ANSWERS = {
  DescribeInstances(form) {
    const instances = filterValues(form).map((id) =>
      tag('item', tag('instanceId', id), tag('imageId', id === idOf(0) ? 'ami-gone' : 'ami-old')),
    );
    return tag('reservationSet', tag('item', tag('instancesSet', ...instances)));
  },
  DescribeImages(form) {
    const old = tag(
      'item',
      tag('imageId', 'ami-old'),
      tag('deprecationTime', '2025-01-01T00:00:00Z'),
    );
    return tag('imagesSet', form.get('IncludeDeprecated') === 'true' ? old : '');
  },
  DescribeAutoScalingGroups(form) {
    const page = form.has('NextToken')
      ? tag('AutoScalingGroups', group('empty', 'ours'))
      : tag('AutoScalingGroups', group('main', 'ours', idOf(1)), group('x', 'theirs', 'i-f')) +
        tag('NextToken', 'more');
    return tag('DescribeAutoScalingGroupsResult', page);
  },
  DescribeInstanceTypes(form) {
    const type = tag(
      'item',
      tag('instanceType', 'm5.large'),
      tag('vCpuInfo', tag('defaultVCpus', 2)),
      tag('memoryInfo', tag('sizeInMiB', 8192)),
      tag('networkInfo', tag('maximumNetworkInterfaces', 3), tag('ipv4AddressesPerInterface', 10)),
    );
    return tag('instanceTypeSet', filterValues(form).includes('m5.large') ? type : '');
  },
};

let server, answers, calls;

beforeEach(async () => {
  [answers, calls] = [{ ...ANSWERS }, []];
  server = await serve(async (request, response) => {
    const form = new URLSearchParams(await text(request));
    const action = form.get('Action');
    calls.push({ action, form, signature: request.headers.authorization });
    if (answers[action]) return response.end(tag(`${action}Response`, answers[action](form)));
    const error = tag('Error', tag('Code', 'UnauthorizedOperation'), tag('Message', 'not allowed'));
    response.writeHead(403).end(tag('Response', tag('Errors', error)));
  });
  vi.stubEnv('AWS_ENDPOINT_URL', server.url);
  vi.stubEnv('AWS_REGION', 'us-east-1');
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'test');
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'test');
  vi.stubEnv('AWS_PROFILE', undefined);
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await server.stop();
});

test("reads instances in batches, their images, and the cluster's groups, in the nodes' region", async () => {
  const cloud = await readCloud(nodes(450));
  expect(cloud.instances().size).toBe(450);
  expect(Object.fromEntries(cloud.images())).toEqual({
    'ami-gone': { available: false },
    'ami-old': { available: true, deprecatedAt: Date.parse('2025-01-01') },
  });
  expect(cloud.groups().map(({ name }) => name)).toEqual(['main', 'empty']);
  const batches = calls.filter(({ action }) => action === 'DescribeInstances');
  expect(batches.map(({ form }) => filterValues(form).length)).toEqual([200, 200, 50]);
  expect(calls.filter(({ signature }) => !signature.includes('/cn-northwest-1/'))).toEqual([]);
});

test('one denied call leaves the others usable', async () => {
  delete answers.DescribeImages;
  const cloud = await readCloud(nodes(2));
  expect(cloud.images).toThrow('no AWS access (ec2:DescribeImages): not allowed');
  expect(cloud.groups()).toHaveLength(2);
});

test('credentials for another account do not make every node look groupless', async () => {
  answers.DescribeInstances = () => tag('reservationSet');
  expect((await readCloud(nodes(2))).groups).toThrow('another account');
  expect(calls).toHaveLength(1);
});

test('refused credentials cost one call, and the reason is given', async () => {
  answers = {};
  expect((await readCloud(nodes(2))).groups).toThrow('(ec2:DescribeInstances): not allowed');
  expect(calls).toHaveLength(1);
});

test('an endpoint that does not answer is a gap, not an error', async () => {
  await server.stop();
  expect((await readCloud(nodes(2))).groups).toThrow(/no AWS access.*ECONNREFUSED/);
});

test("harden takes an instance type's size and its pod limit from EC2", async () => {
  const { configuration, explanation } = await harden({
    instanceType: 'm5.large',
    format: 'kubelet',
  });
  expect(explanation).toContain('2000m CPU and 8192Mi, up to 29 pods');
  expect(configuration).toContain('memory: 1265Mi');
});

test('harden names a type that EC2 does not offer, and says what to do without AWS', async () => {
  const run = (instanceType) => harden({ instanceType, format: 'kubelet' });
  await expect(run('m5.lrage')).rejects.toEqual(
    new UserError('--instance-type: EC2 offers no m5.lrage in this region'),
  );
  await expect(run('m5.*')).rejects.toThrow('expected a name such as');
  delete answers.DescribeInstanceTypes;
  await expect(run('m5.large')).rejects.toThrow(/not allowed.*--cpu, --memory/);
});

test('harden names the flag for a missing region', async () => {
  vi.stubEnv('AWS_REGION', undefined);
  vi.stubEnv('AWS_CONFIG_FILE', '/dev/null');
  await expect(harden({ instanceType: 'm5.large', format: 'kubelet' })).rejects.toEqual(
    new UserError('--instance-type needs a region: give --region, or set AWS_REGION'),
  );
});
