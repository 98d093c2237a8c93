import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { loadConfig, loadReceiverConfig, parseConfig } from '../../src/config/load.js';
import { UserError } from '../../src/support/errors.js';

const folder = mkdtempSync(join(tmpdir(), 'config-'));
afterAll(() => rmSync(folder, { recursive: true }));

function load(content) {
  const path = join(folder, 'config.yaml');
  writeFileSync(path, content);
  return loadConfig(path);
}

const CLEAN = `cluster: 北京
dryRun: true
limits:
  maxConcurrent: 3
drain:
  onTimeout: proceed
alertmanager:
  url: http://alertmanager:9093
`;

describe('a configuration as people save it', () => {
  it('is read', () => {
    expect(load(CLEAN)).toMatchObject({
      cluster: '北京',
      dryRun: true,
      limits: { maxConcurrent: 3, minInterval: 60_000 },
      drain: { onTimeout: 'proceed' },
      alertmanager: { url: 'http://alertmanager:9093' },
    });
  });

  it.each([
    ['a byte-order mark', `\uFEFF${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le').swap16()],
    ['a comment in GBK', Buffer.concat([Buffer.from('2320d6d00a', 'hex'), Buffer.from(CLEAN)])],
    ['// comments', `// it's: "ours\n${CLEAN.replaceAll('\n', ' // why: {not\n')}`],
    ['no-break spaces', CLEAN.replaceAll(' ', '\u00A0')],
    ['upper case', CLEAN.replace(/\w+:(?=\s)|proceed|true/g, (word) => word.toUpperCase())],
    ['a Markdown fence', `\`\`\`yaml\n${CLEAN}\`\`\`\n`],
    ['a whole number with a point', CLEAN.replace(': 3', ': 3.0')],
    ['full-width characters', CLEAN.replace(': 3', ': ３').replace('true', 'ｔｒｕｅ')],
    ['quoted values', CLEAN.replace(/: (.+)/g, ': "$1"')],
    ['empty sections', `${CLEAN}verify:\nreboot: ~\nforbid:\n  pools:\n  cluster:\n`],
    ['document markers', `---\n${CLEAN}---\n`],
    [
      'JSON with tabs and comments',
      `{\n\t"cluster": "北京", /* a\n "b */ "dryRun": true,// c\n\t"limits": {"maxConcurrent": 3// d\n},
      "drain": {"onTimeout": "proceed",}, "alertmanager": {"url": "http://alertmanager:9093"}}`,
    ],
  ])('means the same with %s', (_, content) => {
    expect(load(content)).toEqual(load(CLEAN));
  });

  it.each(['', '\n', '# nothing yet\n', '---\n', '{}'])('has the defaults for %j', (content) => {
    expect(load(content)).toEqual(loadConfig(undefined));
  });

  it("reads a pool's own settings, and refuses a misspelt one", () => {
    expect(load('pools: { gpu: { Reboot: { Timeout: 30m } } }').pools).toEqual({
      gpu: { reboot: { timeout: 1_800_000 } },
    });
    expect(() => load('pools: { gpu: { drain: { surg: true } } }')).toThrow(/surg: unknown key/);
  });

  it('keeps names as they were typed', () => {
    const config = load('cluster: 1.10\nforbid: { pools: { GPU: Replace, gpu: [reboot] } }');
    expect(config.cluster).toBe('1.10');
    expect(config.forbid.pools).toEqual({ GPU: ['replace'], gpu: ['reboot'] });
  });

  it('keeps slashes and hashes that start no comment', () => {
    const config = load('cluster: "a // b # c"\nalertmanager:\n  url: http://am:9093//x#y // why');
    expect([config.cluster, config.alertmanager.url]).toEqual([
      'a // b # c',
      'http://am:9093//x#y',
    ]);
  });

  it.each([' #', ' //', ' /* */', '\n// a'])('may hold 200 kB of %j', (piece) => {
    expect(load(CLEAN + piece.repeat(200_000 / piece.length))).toEqual(load(CLEAN));
  });

  it('follows anchors and merge keys', () => {
    const config = load('reboot: &slow { timeout: 1h }\nverify: { <<: *slow, settle: 0s }');
    expect(config.verify).toMatchObject({ timeout: 3_600_000, settle: 0 });
  });
});

describe('a mistake', () => {
  it.each([
    [
      'limits:\n  maxConcurent: 2',
      'c.yaml:2: limits.maxConcurent: unknown key; did you mean "maxConcurrent"?',
    ],
    ['maxPerDay: 2', 'c.yaml:1: maxPerDay: unknown key; did you mean to put it under limits?'],
    ['ssm:\n  colour: red', 'c.yaml:2: ssm.colour: unknown key; expected one of document'],
    ['\nDrain:\n  timeout: 30', 'c.yaml:3: drain.timeout: expected a duration'],
    [
      'forbid:\n  cluster:\n  - reboot\n  - notify',
      'c.yaml:4: forbid.cluster[1]: unknown name "notify"; expected one of isolate-gpu, cordon, drain',
    ],
    ['dryRun: true\ndryrun: false', 'c.yaml:2: "dryrun" is already given as "dryRun" on line 1'],
    ['dryRun: true\ndryRun: false', 'c.yaml:2: "dryRun" is already given on line 1'],
    ['limits: { maxPerDay: 1.000 }', 'c.yaml:1: limits.maxPerDay: expected a whole number'],
    ['dryRun：true\ncluster: a', 'c.yaml:1: expected "key: value", with an ASCII colon'],
    ['dryRun:', 'c.yaml:1: dryRun: expected true or false'],
    ['dryRun: [true]', 'c.yaml:1: dryRun: expected true or false'],
    ['limits: 3', 'c.yaml:1: limits: expected keys and values'],
    ['limits:\n\tmaxPerDay: 3', 'c.yaml:2: YAML is indented with spaces'],
    ['cluster: “prod”', 'c.yaml:1: “prod” has typographic quotes'],
    ['cluster: a\n---\ncluster: b', 'c.yaml:3: a second YAML document'],
    ['limits: &a { maxPerDay: *a }', 'c.yaml:1: *a names no anchor that ends above it'],
    ['\ncluster: "a\ndryRun: true\n', 'c.yaml:2: the quote or bracket here is never closed'],
    ['\nlimits: { maxPerDay: 3\n\n', 'c.yaml:2: the quote or bracket here is never closed'],
    [
      'cluster: "a\ndryRun: true\nssm: { document: "b" }',
      'c.yaml:1: the quote or bracket here is not closed where',
    ],
    ['cluster: a\ndryRun true\nlimits: {}', 'c.yaml:2: expected "key: value"'],
    ['cluster: a\n  dryRun: true', 'c.yaml:2: check the indentation here'],
    ['\ncluster: a: b', 'c.yaml:2: check the indentation here, and quote'],
    ['\ncluster: {{ .Values.name }}', 'c.yaml:2: expected a key; quote a value'],
    ['\ncluster: *prod', 'c.yaml:2: *prod names no anchor that ends above it'],
    ['just words', 'c.yaml:1: expected keys and values'],
  ])('in %j is named with its place', (text, message) => {
    expect(() => parseConfig(text, 'c.yaml')).toThrow(UserError);
    expect(() => parseConfig(text, 'c.yaml')).toThrow(message);
  });

  it('is listed with the others, in the order of the file', () => {
    expect(() => parseConfig('dryRun: maybe\nlimit: {}', 'c.yaml')).toThrow(
      /^c.yaml:1: dryRun.*\nc.yaml:2: limit: .*"limits"/,
    );
  });

  it('in the path or the encoding is named', () => {
    expect(() => loadConfig(join(folder, 'absent'))).toThrow(/absent: no such file/);
    expect(() => loadConfig(folder)).toThrow(/is a directory/);
    expect(() => load(Buffer.from('\ncluster: é', 'latin1'))).toThrow(/:2: .*save the file as/);
    expect(() => load(Buffer.from(CLEAN, 'utf16le'))).toThrow(/:1: .*save the file as/);
  });
});

describe("the receiver's configuration", () => {
  const loadForReceiver = (content) => {
    const path = join(folder, 'receiver.yaml');
    writeFileSync(path, content);
    return loadReceiverConfig(path);
  };

  it.each(['', 'dryRun: true', 'alertmanager: { alertExpiry: 20m }', 'alertmanager:\n  url:'])(
    'is refused if it does not say where Alertmanager is: %j',
    (content) => {
      expect(() => loadForReceiver(content)).toThrow(/receiver\.yaml.*alertmanager\.url.*''/);
    },
  );

  it('is refused if there is no file', () => {
    expect(() => loadReceiverConfig(undefined)).toThrow(/--config.*alertmanager\.url/);
  });

  it.each(['', 'http://alertmanager:9093'])('takes the address %j', (url) => {
    expect(loadForReceiver(`alertmanager: { url: '${url}' }`).alertmanager.url).toBe(url);
  });
});
