import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse, parseDocument } from 'yaml';
import { inRepository, readSource } from '../../scripts/generate/repository.js';
import { DETACHED_TAG } from '../../src/cloud/port.js';
import { configSchema } from '../../src/config/schema.js';

const text = readSource('deploy/aws/cloudformation.yaml');
const template = parseDocument(text).toJS();
const { Statement: statements } = JSON.parse(
  template.Resources.Policy.Properties.PolicyDocument[0],
);

const CALL = /new (?:\w+\.)?(\w+)Command\(|\bpaginate([A-Z]\w+)\(/g;

/** Each `new …Command(` and paginator in src/cloud, named after the AWS client that exports that class. */
async function callsInCode() {
  const files = readdirSync(inRepository('src/cloud'), { recursive: true, encoding: 'utf8' });
  const code = files
    .filter((file) => file.endsWith('.ts'))
    .map((file) => readSource(`src/cloud/${file}`));
  const calls = new Set();
  for (const source of code) {
    const clients = [...source.matchAll(/@aws-sdk\/client-([\w-]+)/g)].map(([, name]) => name);
    for (const [, command, paged] of source.matchAll(CALL)) {
      const operation = command ?? paged;
      let owner = 'unknown';
      for (const client of clients) {
        if (`${operation}Command` in (await import(`@aws-sdk/client-${client}`))) owner = client;
      }
      calls.add(`${owner.replace(/-v2$|-/g, '')}:${operation}`);
    }
    for (const [waiter] of source.matchAll(/\bwaitUntil[A-Z]\w+(?=\()/g)) {
      calls.add(`unknown:${waiter}`);
    }
  }
  return calls;
}

describe('the IAM policy', () => {
  test('allows every call that src/cloud makes, and no other', async () => {
    expect(new Set(statements.flatMap(({ Action }) => Action))).toEqual(await callsInCode());
  });

  test("changes only what carries the cluster's tag", () => {
    const unscoped = statements.filter(
      ({ Condition, Resource }) =>
        !JSON.stringify(Condition?.StringEquals ?? {}).includes('esourceTag/${Tag}') &&
        !/\$\{(Notices|Documents)\}$/.test(Resource),
    );
    const changes = unscoped
      .flatMap(({ Action }) => Action)
      .filter((action) => !/:(Describe|List|Get)/.test(action));
    // AWS offers no scope for it.
    expect(changes).toEqual(['ssm:CancelCommand']);
  });

  test('cannot set the tag that scopes it', () => {
    const { Condition } = statements.find(({ Action }) => Action.includes('ec2:CreateTags'));
    expect(Condition['ForAllValues:StringEquals']).toEqual({ 'aws:TagKeys': [DETACHED_TAG] });
  });
});

test('the template names no partition', () => {
  expect(new Set(text.match(/arn:[^:]+:/g))).toEqual(new Set(['arn:${AWS:']));
});

test('the stack holds the SSM document under the name that the receiver expects', () => {
  expect(template.Resources.Document.Properties.Content).toEqual(
    parse(readSource('deploy/aws/ssm-document.yaml')),
  );
  expect(template.Parameters.DocumentName.Default).toBe(configSchema.parse({}).ssm.document);
});
