import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { receiverConfig } from '../../scripts/generate/chart/render.js';
import { inRepository, readSource } from '../../scripts/generate/repository.js';
import { parseConfig } from '../../src/config/load.js';
import { tool } from '../lab/tools.js';

const [steps] = /^## From an image[^]*?(?=^## )/m.exec(readSource('docs/install.md'));
const commands = [...steps.matchAll(/^```sh\n([^]*?)\n```/gm)].flatMap(([, text]) =>
  text.replaceAll('\\\n', '').split('\n'),
);

test('a first dry-run notice takes at most eight commands', () => {
  expect(commands.at(-1)).toContain('/dev/kmsg');
  expect(commands.length).toBeLessThanOrEqual(8);
});

test("the page's own command installs the receiver in dry run", () => {
  const install = commands.find((command) => command.startsWith('helm install node-remediator'));
  const script = `${commands[0]}\n${install.replace('helm install', '"$HELM" template')}`;
  const output = execFileSync('sh', ['-euc', script], {
    cwd: inRepository(''),
    env: { HELM: tool('helm'), TOPIC: 'arn:aws:sns:eu-west-1:111122223333:notices' },
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: Infinity,
  });
  const objects = parseAllDocuments(output).flatMap((document) => document.toJS() ?? []);
  expect(parseConfig(receiverConfig(objects), 'config.yaml')).toMatchObject({
    cluster: 'shop',
    dryRun: true,
  });
  expect(output).toContain('arn:aws:sns:eu-west-1:111122223333:notices');
});

test('each build on the page is for both architectures, since the chart schedules on either', () => {
  const page = readSource('docs/install.md').replaceAll('\\\n', '');
  const builds = page.match(/^docker (buildx )?build .*/gm);
  expect(builds).toHaveLength(2);
  for (const build of builds)
    expect(build).toMatch(/--platform linux\/amd64,linux\/arm64 .*--push/);
});
