import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { AlertmanagerClient } from '../../src/alertmanager/client.js';
import { HEARTBEAT_ALERT } from '../../src/alertmanager/port.js';
import { checkSilences } from '../../src/commands/doctor/links/alertmanager.js';
import { configSchema } from '../../src/config/schema.js';
import { systemClock } from '../../src/support/clock.js';
import { describeError, UserError } from '../../src/support/errors.js';
import { parseSelector } from '../../src/support/selector.js';
import { startAlertmanager } from '../lab/monitoring.js';
import { fetchJson, serve } from '../lab/network.js';

describe('against the real Alertmanager', () => {
  let server, client;

  beforeAll(async () => {
    server = await startAlertmanager({
      route: { receiver: 'nobody' },
      receivers: [{ name: 'nobody' }],
      inhibit_rules: [
        { source_matchers: ['alertname=Upgrade'], target_matchers: ['node=upgraded'] },
      ],
    });
    client = new AlertmanagerClient({ url: server.url, clock: systemClock, timeout: 30_000 });
  });
  afterAll(() => server?.stop());

  async function fire(labels) {
    await fetchJson(`${server.url}/api/v2/alerts`, [{ labels }]);
    const [{ fingerprint }] = await server.alerts(labels);
    return { labels, isCopy: (alert) => alert.fingerprint === fingerprint };
  }

  it.each(['', '/', '/api/v2', '/api/v2/', '/#/alerts', '/api/v2/alerts', '/am'])(
    'works at an address that ends in "%s" exactly if doctor says so',
    async (ending) => {
      const url = server.url + ending;
      const knownConfig = () => Promise.resolve(configSchema.parse({ alertmanager: { url } }));
      const pods = { alertmanager: () => Promise.resolve([]) };
      const { verdict } = await checkSilences({ inPod: true, knownConfig, pods });
      const works = await new AlertmanagerClient({ url, clock: systemClock }).heartbeats().then(
        () => true,
        () => false,
      );
      expect([verdict, works]).toEqual(
        /^\/(api\/v2\/alerts|am)$/.test(ending) ? ['broken', false] : ['ok', true],
      );
    },
  );

  it('finds an alert whose labels need escaping', async () => {
    const query = await fire({ alertname: 'Oops', node: 'A "b", {c}\\n\n&节点\\' });
    expect(await client.lookUp(query)).toEqual({ state: 'firing' });
  });

  it("finds another replica's copy, and honours a silence on either", async () => {
    const labels = { alertname: 'Oops', node: 'b' };
    const one = await fire({ ...labels, replica: '1' });
    const two = await fire({ ...labels, replica: '2' });
    expect(await client.lookUp({ ...one, isCopy: two.isCopy })).toEqual({
      state: 'firing',
    });
    await server.silence(two.labels);
    const both = { ...one, isCopy: () => true };
    expect(await client.lookUp(both)).toEqual({
      state: 'suppressed',
      kind: 'silence',
      by: expect.stringMatching(/^silence [\da-f-]{36}$/),
      firing: true,
    });
  });

  it("offers only the node's own alerts, by the label that names it", async () => {
    await fire({ alertname: 'Oops', node: 'exporter', exported_node: 'e' });
    const ask = (labels) => client.lookUp({ labels, isCopy: () => true });
    expect(await ask({ node: 'other', exported_node: 'e' })).toEqual({ state: 'firing' });
    expect(await ask({ node: 'e' })).toMatchObject({ state: 'absent' });
  });

  it('lists what asks for a remediation, and leaves out what alerts.match does', async () => {
    const labels = { alertname: 'Listed', node: 'f', remediation: 'reboot' };
    await fire({ ...labels, cluster: 'prod', zone: 'a' });
    await fire({ ...labels, cluster: 'prod', zone: 'b' });
    await fire({ alertname: 'Unlisted', cluster: 'prod' });
    const theirs = await fire({ ...labels, cluster: 'staging' });
    const match = parseSelector('cluster=prod,zone notin (b)');
    const ours = new AlertmanagerClient({
      url: server.url,
      clock: systemClock,
      match,
      timeout: 30_000,
    });

    expect(await ours.list()).toMatchObject([
      { labels: { cluster: 'prod', zone: 'a' }, receivers: ['nobody'], suppressor: undefined },
    ]);
    expect(await ours.lookUp(theirs)).toMatchObject({ state: 'absent' });
  });

  it('sees an inhibition', async () => {
    await fire({ alertname: 'Upgrade' });
    const query = await fire({ alertname: 'Oops', node: 'upgraded' });
    await expect.poll(async () => (await client.lookUp(query)).by).toMatch(/^inhibiting alert /);
  });

  it('sees a silence on an alert that has gone, until the silence ends', async () => {
    const query = { isCopy: () => true, labels: { alertname: 'Oops', node: 'c' } };
    const end = await server.silence({ node: 'c' });
    expect(await client.lookUp(query)).toMatchObject({ state: 'suppressed', firing: false });
    await end();
    await expect.poll(() => client.lookUp(query)).toEqual({ state: 'absent', trusted: false });
  });

  it('trusts an absence two minutes after the start', async () => {
    const clock = { ...systemClock, now: () => Date.now() + 120_000 };
    const later = new AlertmanagerClient({ url: server.url, clock, timeout: 30_000 });
    const state = await later.lookUp({ isCopy: () => true, labels: { node: 'd' } });
    expect(state).toEqual({ state: 'absent', trusted: true });
  });

  it('lists a silence with its end, and still knows one that a person has ended', async () => {
    const end = await server.silence({ node: 'listed' });
    const endOf = async () =>
      Date.parse(
        (await client.silences()).find(({ matchers }) => matchers[0].value === 'listed').endsAt,
      );
    expect(await endOf()).toBeGreaterThan(Date.now());
    await end();
    await expect.poll(endOf).toBe(0);
  });

  it('tells when the heartbeat was last sent, even under a silence', async () => {
    expect(await client.heartbeats()).toEqual([]);
    await server.silence({ alertname: HEARTBEAT_ALERT });
    const before = Date.now();
    const heartbeat = { labels: { alertname: HEARTBEAT_ALERT }, startsAt: '2020-01-01T00:00:00Z' };
    await fetchJson(`${server.url}/api/v2/alerts`, [heartbeat]);
    expect((await client.heartbeats())[0].updatedAt).toBeGreaterThanOrEqual(before);
  });
});

it('where the start is not told, trusts an absence after two minutes of unbroken heartbeat', async () => {
  const heartbeat = {
    fingerprint: 'a',
    startsAt: '2020-01-01T00:00:00Z',
    status: { state: 'active' },
  };
  let [now, listed] = [0, [heartbeat]];
  const server = await serve(({ url }, response) =>
    response.end(JSON.stringify(url.endsWith('/status') ? { uptime: null } : listed)),
  );
  onTestFinished(server.stop);
  const clock = { ...systemClock, now: () => now };
  const client = new AlertmanagerClient({ url: server.url, clock, timeout: 30_000 });
  const answers = [];
  for (const list of [
    [heartbeat],
    [heartbeat],
    [heartbeat],
    [],
    [heartbeat],
    [heartbeat],
    [heartbeat],
  ]) {
    [now, listed] = [now + 60_000, list];
    answers.push(await client.isWarm());
  }
  expect(answers).toEqual([false, false, true, false, false, false, true]);
});

describe('the address', () => {
  async function ask(handle, timeout) {
    const server = await serve(handle);
    onTestFinished(server.stop);
    const url = `http://me:p%40ss@${server.address}/prefix/`;
    const client = new AlertmanagerClient({ url, clock: systemClock, timeout });
    return client.heartbeats().catch(describeError);
  }

  it('may have a prefix and a password', async () => {
    let seen;
    await ask((request, response) => {
      seen = request;
      response.end('[]');
    });
    expect(seen.url).toMatch(/^\/prefix\/api\/v2\/alerts\?/);
    expect(seen.headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  });

  it.each([
    ['it answered 401', (_, response) => response.writeHead(401).end()],
    ['some other kind of server', (_, response) => response.end('{"status":"success"}')],
    ['timed out', (_, response) => response.write('['), 100],
  ])('is named without its password in the error "%s"', async (why, handle, timeout) => {
    const message = await ask(handle, timeout);
    expect(message).toMatch(/^cannot read http:\/\/127\.0\.0\.1:\d+\/prefix\/api\/v2\/alerts: /);
    expect(message).toContain(why);
  });

  it('must be a URL', () => {
    const options = { url: 'alertmanager:9093', clock: systemClock };
    expect(() => new AlertmanagerClient(options)).toThrow(UserError);
  });
});
