import { expect, test } from 'vitest';
import { AwsCloud } from '../../../src/cloud/aws-cloud.js';
import { nodeSchema } from '../../../src/cluster/wire/index.js';
import { tryDocuments, trySsm } from '../../../src/commands/doctor/links/ssm.js';
import { loadConfig, parseConfig } from '../../../src/config/load.js';
import { mockAws } from '../../cloud/mock-aws.js';
import { wireNode } from '../support.js';

const active = (call) => call.reply({ Document: { Status: 'Active' } });
const agents = (list) => (call) => call.reply({ InstanceInformationList: list });

test.each([
  [
    'all is well',
    active,
    agents([{ InstanceId: 'i-0000000000000000a', PingStatus: 'Online' }]),
    /^nothing$/,
  ],
  ['the document is missing', (call) => call.refuse(400, 'InvalidDocument'), active, /is missing/],
  ['the agent never registered', active, agents([]), /web-1 \(not registered\)/],
  ['it is denied', (call) => call.refuse(400, 'AccessDeniedException'), active, /^denied $/],
])('what is said of SSM when %s', async (_, document, agent, words) => {
  const { client } = await mockAws((call) =>
    (call.operation === 'DescribeDocument' ? document : agent)(call),
  );
  const cloud = new AwsCloud({ document: 'repair', client });
  const finding = await trySsm(
    cloud,
    [nodeSchema.parse(wireNode('web-1', 'a'))],
    loadConfig(undefined),
    // The link iam calls a denial broken.
  ).catch(({ failure }) => ({ detail: failure, fix: '' }));
  cloud.close();
  expect(finding ? `${finding.detail} ${finding.fix}` : 'nothing').toMatch(words);
});

test.each([
  [active, /^nothing$/],
  [(call) => call.refuse(400, 'InvalidDocument'), /two of the action b is missing/],
  [(call) => call.refuse(400, 'AccessDeniedException'), /action b is denied.*ActionDocuments/],
])("each action's document is tried: %#", async (second, words) => {
  const { client } = await mockAws((call) => (call.params.Name === 'two' ? second : active)(call));
  const cloud = new AwsCloud({ document: 'repair', client });
  const actions = 'actions: { a: { ssm: { document: one } }, b: { ssm: { document: two } } }';
  const finding = await tryDocuments(cloud, parseConfig(actions, 'config'));
  cloud.close();
  expect(finding ? `${finding.detail} ${finding.fix}` : 'nothing').toMatch(words);
});
