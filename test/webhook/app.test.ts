import { once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { MIB, start } from './support.js';

describe('POST /webhook', () => {
  it('hands the alerts over, whatever other fields there are', async () => {
    const { post, intake } = await start();
    await post({ version: '4', routeLabels: {}, alerts: [{ a: 1 }, 7] }).expect(200);
    expect(intake).toHaveBeenCalledExactlyOnceWith([{ a: 1 }, 7], expect.any(Function));
  });

  it.each(['', 'right', 'Bearer', 'Bearer wrong', 'Bearer righ', 'Bearer right2', 'Basic right'])(
    'answers 401 to the authorization "%s"',
    async (authorization) => {
      const { post, intake } = await start();
      await post({ alerts: [] }, authorization).expect(401);
      expect(intake).not.toHaveBeenCalled();
    },
  );

  it('answers 401 before any of the body has come', async () => {
    const call = (await start()).announce(MIB, 'wrong');
    call.flushHeaders();
    const [response] = await once(call, 'response');
    expect(response.statusCode).toBe(401);
  });

  it.each(['', '{', '[]', '"text"', 'null', '{}', '{"alerts":{}}'])(
    'answers 400 to the body %j',
    async (body) => {
      const response = await (await start()).post(body);
      expect([response.status, typeof response.body.error]).toEqual([400, 'string']);
    },
  );

  it('takes a body just under 16 MiB, and answers 413 to one over', async () => {
    const { post } = await start();
    const padded = (size) => `{"alerts":[]}`.padEnd(size);
    await post(padded(16 * MIB)).expect(200);
    await post(padded(16 * MIB + 1)).expect(413);
  });

  it('answers 503, which Alertmanager retries, when a write fails', async () => {
    const { post } = await start({ intake: () => Promise.reject(new Error('etcd is away')) });
    await post({ alerts: [] }).expect(503, { error: 'etcd is away' });
  });

  it('counts answers and alerts that Alertmanager left out', async () => {
    const { post, get, log } = await start();
    await post({ alerts: [], truncatedAlerts: 3 });
    await post({ alerts: [] }, 'Bearer wrong');
    const { text } = await get('/metrics');
    expect(text).toContain('node_remediator_webhook_requests_total{code="200"} 1');
    expect(text).toContain('node_remediator_webhook_requests_total{code="401"} 1');
    expect(text).toContain('node_remediator_alerts_truncated_total 3');
    expect(log.warn).toHaveBeenCalledWith(
      { truncatedAlerts: 3 },
      expect.stringMatching(/max_alerts/),
    );
  });
});

describe('the other routes', () => {
  it('is alive but not ready while it cannot record', async () => {
    const { get } = await start({ notReady: () => 'starting' });
    await get('/healthz').expect(200);
    await get('/readyz').expect(503, 'starting\n');
  });

  it('is ready otherwise', async () => {
    await (await start()).get('/readyz').expect(200);
  });

  it('serves probe targets, and an error rather than an empty list before it knows them', async () => {
    await (
      await start({ probeTargets: () => [{ targets: ['a'] }] })
    )
      .get('/probes')
      .expect(200, [{ targets: ['a'] }]);
    await (await start({ probeTargets: () => undefined })).get('/probes').expect(503);
  });
});

it.each([
  ['/readyz/', 200],
  ['/READYZ?verbose=1', 200],
  ['/readyz/more', 404],
  ['/webhook', 404],
  ['/', 404],
])('answers GET %s with %i', async (path, code) => {
  await (await start()).get(path).expect(code);
});
