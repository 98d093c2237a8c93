import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { readSource } from '../../scripts/generate/repository.js';
import { configSchema } from '../../src/config/schema.js';
import { formatMessage } from '../../src/notices/formats/index.js';
import { toMessage } from '../../src/notices/wording.js';
import { oom, story } from '../scenarios/story.js';

const FORMATS = ['text', 'json', 'amazon-q'];
const SCHEMA = z.fromJSONSchema(JSON.parse(readSource('deploy/aws/notice.schema.json')));
const MARKUP =
  '``` <!channel> <at>all</at> @here [fix](https://example.com) www.example.com *now* "x\\';

function bodyOf(notices, headline, lines, cluster = 'shop', entries = []) {
  const message = { ...toMessage('id', cluster, headline, lines), entries };
  return formatMessage(message, configSchema.parse({ cluster, notices })).body;
}

function expectInert({ version, source, content, metadata }) {
  expect([version, source]).toEqual(['1.0', 'custom']);
  expect(content.title.length).toBeLessThanOrEqual(250);
  expect(content.description.length).toBeLessThanOrEqual(8000);
  const [, inside] = /^```\n([^]*\n)?```$/.exec(content.description);
  for (const text of [inside ?? '', content.title, metadata.summary]) {
    expect(text).not.toMatch(/``|<|\B@|\]\(|:\/\/|www\./i);
  }
  expect(content.title).not.toMatch(/[`*_~]|:\w+:/);
}

/** A node's notice, an approval, a breaker's summary, a digest and both of the heartbeat's. */
async function everyKind(format) {
  const { world, node, second } = await story({
    pools: { a: 8, b: 8 },
    config: { notices: { format } },
  });
  oom(node, { message: MARKUP });
  await world.until(() => node.phase === 'Repaired');
  oom(second, { labels: { approval: 'required' } });
  await world.run('2m');
  for (const each of world.machines.slice(2)) oom(each);
  await world.run('20m');
  const end = world.prometheus.outage();
  await world.run('20m');
  end();
  await world.run('3m');
  const subjects = world.notices.map(({ subject }) => subject).join('\n');
  for (const kind of ['Repaired', 'pprov', 'Breaker', 'Digest', 'is down', 'is back']) {
    expect(subjects).toContain(kind);
  }
  for (const { attributes } of world.notices) {
    expect(Object.keys(attributes)).toEqual(['cluster', 'outcome', 'needsAttention']);
  }
  return { node, notices: world.notices };
}

describe('every kind of notice', () => {
  it("as text keeps the node's words, and names the cluster in each command", async () => {
    const { notices } = await everyKind('text');
    const text = notices.map(({ body }) => body).join('');
    expect(text).toContain(MARKUP);
    expect(text).toContain('kubectl --context sim patch nir');
    const commands = text.match(/`node-remediator [^`]*|kubectl .*/g);
    expect(commands).toContain('`node-remediator explain NODE --context sim');
    expect(commands.filter((command) => !command.includes('--context sim'))).toEqual([]);
  });

  it('as JSON meets the published schema, and says what its attributes say', async () => {
    const { node, notices } = await everyKind('json');
    const all = notices.map(({ body, attributes }) => {
      const notice = SCHEMA.parse(JSON.parse(body));
      const { cluster, outcome, needsAttention } = notice;
      expect({ cluster, outcome, needsAttention: `${needsAttention}` }).toEqual(attributes);
      return notice;
    });
    expect(all[0]).toMatchObject({
      outcome: 'Repaired',
      text: expect.stringContaining(MARKUP),
      entries: [{ node: node.name, problem: 'OOMKilling', steps: ['reboot'] }],
    });
    const digest = all.find(({ outcome }) => outcome === 'Digest');
    expect(digest.headline).toContain(`${digest.entries.length} notices`);
    expect(all.findLast(({ headline }) => headline === 'Monitoring is back').entries).toEqual([]);
  });

  it('for Amazon Q can mention nobody and link nowhere, and loses no word', async () => {
    const { notices } = await everyKind('amazon-q');
    for (const { body } of notices) expectInert(JSON.parse(body));
    expect(JSON.parse(notices[0].body).content.description.normalize('NFKC')).toContain(MARKUP);
  });
});

it('no mixture of markup acts in Amazon Q, in the title or the text', () => {
  const unit = fc.constantFrom(...'`<>@[]():/*_~ \n\r\u202ea', 'www', '.', '```');
  const text = fc.string({ unit, maxLength: 40, size: 'max' });
  fc.assert(
    fc.property(text, text, text, (cluster, headline, line) => {
      expectInert(JSON.parse(bodyOf({ format: 'amazon-q' }, headline, [line], cluster)));
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('a long notice for Amazon Q is trimmed inside its code block', () => {
  const notice = JSON.parse(bodyOf({ format: 'amazon-q' }, '<'.repeat(400), ['<'.repeat(50_000)]));
  expectInert(notice);
  expect(notice.content.description).toContain('[trimmed');
});

it.each(FORMATS)('the largest notice still fits SNS as %s', (format) => {
  const entries = Array(2000).fill({ node: 'n'.repeat(200) });
  const lines = Array(5000).fill('"\u0001\\`kubectl get`');
  const body = bodyOf({ format, context: '"'.repeat(200) }, 'Digest', lines, 'shop', entries);
  expect(Buffer.byteLength(body)).toBeLessThan(256_000);
  if (format !== 'json') return;
  const { entries: kept, omitted } = JSON.parse(body);
  expect([omitted > 0, kept.length + omitted]).toEqual([true, 2000]);
});

it('an instance that never joins is told of in the same format', async () => {
  const config = { notices: { format: 'amazon-q' }, ec2Events: { enabled: true } };
  const { world } = await story({ config });
  world.createMachine('web').consoleOutput = MARKUP;
  await world.run('20m');
  expect(world.notices).toHaveLength(1);
  expectInert(JSON.parse(world.notices[0].body));
});

it('text cannot steer a terminal or reverse itself', () => {
  expect(bodyOf({}, 'Title', ['a\u001b[2J\rb\u202ec'])).toBe('Title\n\na [2J b c\n');
});

describe('a command', () => {
  const lines = ['Run `node-remediator retry a`, or: kubectl get nodes', '  said: kubectl get x'];

  it("names notices.context, quoted, unless it is in the node's own words", () => {
    expect(bodyOf({ context: 'my shop' }, 'Title', lines).split('\n').slice(2, 4)).toEqual([
      "Run `node-remediator retry a --context 'my shop'`, or: kubectl --context 'my shop' get nodes",
      lines[1],
    ]);
  });

  it('stays as it is for a cluster with no name', () => {
    expect(bodyOf({}, 'Title', lines, '')).toContain(lines[0]);
  });

  it.each(['ann@shop.eu-west-1.eksctl.io', 'arn:aws:eks:eu-west-1:111122223333:cluster/shop'])(
    'can be pasted from a chat with the context %s',
    (context) => {
      expect(bodyOf({ format: 'amazon-q', context }, 'Title', lines)).toContain(
        `retry a --context ${context}`,
      );
    },
  );
});

it("the manual's example meets the schema", () => {
  const [, example] = /```json\n(\{\s+"version"[^]*?)```/.exec(readSource('deploy/README.md'));
  expect(SCHEMA.safeParse(JSON.parse(example)).error).toBeUndefined();
  expect(SCHEMA.safeParse({ ...JSON.parse(example), entries: [{}] }).success).toBe(false);
});
