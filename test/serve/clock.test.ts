import { Registry } from 'prom-client';
import { expect, it, onTestFinished, vi } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { Counters } from '../../src/metrics/counters.js';
import { readDelivery } from '../../src/reports/reading.js';
import { createAdapters } from '../../src/serve/adapters.js';
import { readSettings } from '../../src/serve/settings.js';
import { HOUR, MINUTE } from '../../src/support/duration.js';
import { kubeconfigText, mockApi, spyLog, tempFolder } from '../cluster/mock-api.js';

const trueNow = () => performance.timeOrigin + performance.now();
const setClock = (offset) => vi.setSystemTime(trueNow() + offset);

async function receiver(date = () => new Date(trueNow()).toUTCString()) {
  onTestFinished(() => void (vi.useRealTimers(), vi.unstubAllEnvs()));
  const { api } = await mockApi((call) => {
    call.response.setHeader('Date', date());
    call.refuse(404, 'not found');
  });
  vi.stubEnv('KUBECONFIG', tempFolder().write('config', kubeconfigText(api.server)));
  const log = spyLog();
  const settings = readSettings(':0', { WEBHOOK_TOKEN: 't' });
  const counters = new Counters(new Registry());
  const { clock, reports } = createAdapters(loadConfig(undefined), settings, log, counters);
  const labels = { alertname: 'Oops', node: 'web-1', remediation: 'reboot' };
  return {
    log,
    error: () => Math.abs(clock.now() - trueNow()),
    ask: () => reports.read('web-1'),
    readAlert: () => readDelivery({ labels, startsAt: trueNow() }, clock.now()).kind,
  };
}

it("takes a sick node's alert after the machine's clock was set back an hour", async () => {
  const { readAlert, error } = await receiver();
  setClock(-HOUR);
  expect(readAlert()).toBe('delivery');
  expect(error()).toBeLessThan(MINUTE);
});

it.each([-HOUR, HOUR])("follows the API server's time if it began %i ms off", async (offset) => {
  setClock(offset);
  const { ask, readAlert, error, log } = await receiver();
  await ask();
  await ask();
  expect(readAlert()).toBe('delivery');
  expect(error()).toBeLessThan(MINUTE);
  expect(log.warn.mock.calls.filter(([, text]) => /clock/.test(text))).toHaveLength(1);
});

it('keeps its time when an answer has no usable date', async () => {
  const { ask, error } = await receiver(() => 'soon');
  await ask();
  expect(error()).toBeLessThan(MINUTE);
});
