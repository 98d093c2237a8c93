import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { inRepository } from '../../scripts/generate/repository.js';
import { Detector, shippedMonitors } from '../lab/machines/detector.js';
import { startPrometheus } from '../lab/monitoring.js';
import { fetchJson } from '../lab/network.js';
import { startControls } from './controls.js';

async function start() {
  const rules = { groups: [{ name: 'shipped', rules: [{ record: 'one', expr: 'vector(1)' }] }] };
  const prometheus = await startPrometheus({ scrapeConfigs: [], rules });
  onTestFinished(() => prometheus.stop());
  const [detector, counted] = [new Detector(shippedMonitors()), []];
  const writeKernelLine = (line) =>
    counted.push(...detector.readKernelLine(line).map(({ reason }) => reason));
  const fleet = { nodes: new Map([['web-4', {}]]), machine: () => ({ writeKernelLine }) };
  const { guide, stop } = await startControls({ fleet, prometheus });
  onTestFinished(stop);
  const curls = guide.filter((line) => line.startsWith('curl'));
  const groups = async () =>
    (await fetchJson(`${prometheus.url}/api/v1/rules`)).data.groups.map(({ name }) => name).sort();
  return { curls, counted, groups, url: /http:\/\/[^/]+/.exec(curls[0])[0] };
}

test('the printed commands load the example rule, and cause the faults that they promise', async () => {
  const { curls, counted, groups } = await start();

  const options = { cwd: inRepository(''), env: { PATH: process.env.PATH } };
  for (const command of curls) await promisify(exec)(command, options);

  expect(await groups()).toEqual(['my-rule', 'shipped']);
  expect(counted).toEqual(['TaskHung', 'OOMKilling']);
});

test('a mistake is answered with what to do, and the shipped rules go on', async () => {
  const { url, groups } = await start();
  const post = async (path, body) => {
    const response = await fetch(url + path, { method: 'POST', body });
    return `${response.status} ${await response.text()}`;
  };

  expect(await post('/web-9/kmsg', 'a line')).toMatch(/^400 The nodes are web-4/);
  expect(await post('/rules', 'words')).toMatch(/^400 Expected a PrometheusRule/);
  expect(await post('/rules', 'groups: [{ name: a, rules: [{ alert: A, expr: "(" }] }]')).toMatch(
    /^400 Prometheus refuses/,
  );
  expect(await groups()).toEqual(['shipped']);
});
