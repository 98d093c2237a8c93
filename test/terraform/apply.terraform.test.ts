import { afterAll, beforeAll, expect, test } from 'vitest';
import { snakeCase } from '../deploy/terraform/plan.js';
import { evaluateStack } from '../deploy/terraform/stack.js';
import { startMotoServer } from '../lab/cloud/moto.js';
import { Cleanup } from '../lab/process.js';
import { serveAssociations } from './associations.js';
import { PLUGINS } from './provider.js';
import { createWorkspace } from './workspace.js';

/** moto's. */
const ACCOUNT = '123456789012';

const cleanup = new Cleanup();
let moto: string;
let eks: Awaited<ReturnType<typeof serveAssociations>>;

beforeAll(async () => {
  moto = await startMotoServer(cleanup);
  eks = cleanup.add(await serveAssociations());
});

afterAll(cleanup.stop);

/** What the account holds, asked of moto and not of OpenTofu's state. */
async function inAccount(region: string) {
  async function ask(service: string, headers: object, body: string) {
    const authorization = `AWS4-HMAC-SHA256 Credential=lab/20240101/${region}/${service}/aws4_request`;
    const response = await fetch(moto, {
      method: 'POST',
      headers: { authorization, ...headers },
      body,
    });
    expect(response.status).toBe(200);
    return response.text();
  }
  const form = { 'content-type': 'application/x-www-form-urlencoded' };
  const list = async (service: string, query: string, tag: string) =>
    [...(await ask(service, form, query)).matchAll(new RegExp(`<${tag}>(.*?)</`, 'g'))].map(
      ([, value]) => value,
    );
  const own = JSON.stringify({ Filters: [{ Key: 'Owner', Values: ['Self'] }] });
  const documents = await ask('ssm', { 'x-amz-target': 'AmazonSSM.ListDocuments' }, own);
  return {
    policies: (await list('iam', 'Action=ListPolicies&Scope=Local', 'Arn')).sort(),
    roles: await list('iam', 'Action=ListRoles', 'Arn'),
    topics: await list('sns', 'Action=ListTopics', 'TopicArn'),
    documents: JSON.parse(documents).DocumentIdentifiers.map(({ Name }) => Name),
    associations: eks.all(),
  };
}

test.for([
  {
    name: 'the defaults',
    partition: 'aws',
    region: 'eu-west-1',
    parameters: { ClusterName: 'shop' },
  },
  {
    name: 'IRSA and every option, in China',
    partition: 'aws-cn',
    region: 'cn-north-1',
    parameters: {
      ClusterName: 'shop',
      Identity: 'irsa',
      OidcProvider: 'oidc.eks.cn-north-1.amazonaws.com.cn/id/AB12',
      ScopeTagKey: 'team:cluster',
      ScopeTagValue: 'shop floor',
      DocumentName: 'repair-shop',
      Email: 'you@example.com',
      PrometheusWorkspaceArn: `arn:aws-cn:aps:cn-north-1:${ACCOUNT}:workspace/ws-1`,
    },
  },
])('the module applies, plans no change and is destroyed, with $name', async (given) => {
  const { partition, region, parameters } = given;
  const variables = Object.entries(parameters).map(([name, value]) => [snakeCase(name), value]);
  const tofu = createWorkspace(Object.fromEntries(variables), {
    AWS_REGION: region,
    AWS_ENDPOINT_URL: moto,
    AWS_ENDPOINT_URL_EKS: eks.url,
    AWS_ACCESS_KEY_ID: 'lab',
    AWS_SECRET_ACCESS_KEY: 'lab',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_MAX_ATTEMPTS: '2',
  });
  const { resources } = evaluateStack({
    'AWS::Partition': partition,
    'AWS::Region': region,
    'AWS::AccountId': ACCOUNT,
    ...parameters,
  });

  await tofu('init', `-plugin-dir=${PLUGINS}`);
  expect(await tofu('apply', '-auto-approve')).not.toContain('Warning:');

  const { values } = JSON.parse(await tofu('show', '-json'));
  const outputs = values.outputs.all.value;
  const policy = values.root_module.child_modules[0].resources.find(({ address }) =>
    address.endsWith('.aws_iam_policy.policy'),
  );
  expect(JSON.parse(policy.values.policy)).toEqual(
    JSON.parse(resources.Policy.PolicyDocument.replace('<Topic.arn>', outputs.topic_arn)),
  );
  const association = {
    clusterName: 'shop',
    namespace: 'node-remediator',
    roleArn: outputs.role_arn,
  };
  expect(await inAccount(region)).toMatchObject({
    policies: [outputs.policy_arn, outputs.workspace_policy_arn].filter(Boolean).sort(),
    roles: [outputs.role_arn],
    topics: [outputs.topic_arn],
    documents: [resources.Document.Name],
    associations: resources.Association ? [association] : [],
  });

  expect(await tofu('plan', '-detailed-exitcode')).toContain('No changes.');

  await tofu('destroy', '-auto-approve');
  expect(Object.values(await inAccount(region)).flat()).toEqual([]);
});
