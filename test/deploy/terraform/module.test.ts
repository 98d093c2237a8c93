import { expect, test } from 'vitest';
import { inRepository, readSource } from '../../../scripts/generate/repository.js';
import { run } from '../support.js';
import { MODULE, planModule, snakeCase } from './plan.js';
import { evaluateStack, template } from './stack.js';

const IRELAND = {
  'AWS::Partition': 'aws',
  'AWS::Region': 'eu-west-1',
  'AWS::AccountId': '111122223333',
  ClusterName: 'shop',
};
const BEIJING = { ...IRELAND, 'AWS::Partition': 'aws-cn', 'AWS::Region': 'cn-north-1' };

const OWN_SHARED_AND_AMAZONS = [
  'arn:aws-cn:ssm:cn-north-1:111122223333:document/collect-logs',
  'arn:aws-cn:ssm:cn-north-1:444455556666:document/Shared_1.0',
  'arn:aws-cn:ssm:cn-north-1::document/AWS-RunPatchBaseline',
];

const CASES = {
  'the defaults': IRELAND,
  'China, IRSA and every option': {
    ...BEIJING,
    Identity: 'irsa',
    OidcProvider: 'oidc.eks.cn-north-1.amazonaws.com.cn/id/AB12',
    Namespace: 'repair',
    ServiceAccount: 'platform',
    ScopeTagKey: 'team:cluster',
    ScopeTagValue: 'shop floor',
    DocumentName: 'repair-shop',
    ActionDocuments: OWN_SHARED_AND_AMAZONS.join(),
    Email: 'you@example.com',
  },
  "a role and a topic of one's own": {
    ...IRELAND,
    Identity: 'none',
    ExistingTopicArn: 'arn:aws:sns:us-east-1:111122223333:fleet',
    Email: 'you@example.com',
  },
  'a Prometheus workspace': {
    ...IRELAND,
    PrometheusWorkspaceArn: 'arn:aws:aps:us-east-1:111122223333:workspace/ws-1',
  },
};

const JSON_FIELDS = {
  PolicyDocument: 'policy',
  AssumeRolePolicyDocument: 'assume_role_policy',
  Content: 'content',
};
const parsed = (value) => (typeof value === 'string' ? JSON.parse(value) : value);

test.each(Object.entries(CASES))('the module and the stack agree, with %s', (_, given) => {
  const [stack, module] = [evaluateStack(given), planModule(given)];

  expect(Object.keys(module.resources).sort()).toEqual(Object.keys(stack.resources).sort());
  for (const [name, properties] of Object.entries(stack.resources)) {
    for (const [property, value] of Object.entries(properties)) {
      if (['ManagedPolicyArns', 'UpdateMethod'].includes(property)) continue;
      const field = module.resources[name][JSON_FIELDS[property] ?? snakeCase(property)];
      if (property in JSON_FIELDS) expect(parsed(field), name).toEqual(parsed(value));
      else expect(field, `${name}.${property}`).toBe(value);
    }
  }
  expect(module.attachments.map(({ role, policy_arn }) => `${role} ${policy_arn}`).sort()).toEqual(
    (stack.resources.Role?.ManagedPolicyArns ?? []).map((arn) => `<Role.name> ${arn}`).sort(),
  );
  expect(module.outputs).toEqual(stack.outputs);
  expect(new Set(JSON.stringify(module).match(/arn:aws[^:]*/g))).toEqual(
    new Set([`arn:${given['AWS::Partition']}`]),
  );
});

test.each([[[]], [OWN_SHARED_AND_AMAZONS]])('commands may run our document and %j', (listed) => {
  const { Policy } = evaluateStack({ ...BEIJING, ActionDocuments: listed.join() }).resources;
  const sendable = parsed(Policy.PolicyDocument)
    .Statement.filter(({ Action }) => Action.includes('ssm:SendCommand'))
    .flatMap(({ Resource }) => Resource);

  expect(sendable).toEqual([
    'arn:aws-cn:ec2:cn-north-1:111122223333:instance/*',
    'arn:aws-cn:ssm:cn-north-1:111122223333:document/node-remediator-repair',
    ...listed,
  ]);
});

test.each([
  [{ ActionDocuments: 'collect-logs' }, 'Give whole ARNs'],
  [{ ActionDocuments: 'arn:aws:ssm:eu-west-1::document/AWS-*' }, 'Give whole ARNs'],
  [{ Identity: 'irsa' }, 'irsa needs oidc_provider'],
  [{ Identity: 'node' }, 'one of pod-identity, irsa and none'],
  [{ ScopeTagValue: 'owned", "*' }, "A tag's value has"],
])('the module refuses %j, as the stack does', (given, message) => {
  expect(() => planModule({ ...IRELAND, ...given })).toThrow(message);
});

test("the module's variables are the stack's parameters, with their defaults and patterns", () => {
  const blocks = readSource(`${MODULE}/variables.tf`)
    .split(/^variable /m)
    .slice(1);
  const variables = blocks.map((block) => [
    /^"(\w+)"/.exec(block)?.[1],
    /default += "(.*)"/.exec(block)?.[1],
    /regex\("\^(.*)\$"/.exec(block)?.[1],
  ]);

  expect(variables).toEqual(
    Object.keys(template.Parameters).map((name) => {
      const { Default, AllowedPattern } = template.Parameters[name];
      return [snakeCase(name), Default, AllowedPattern];
    }),
  );
});

test('the module is formatted as OpenTofu would', () => {
  expect(run('tofu', ['fmt', '-check', inRepository(MODULE)])).toBe('');
});
