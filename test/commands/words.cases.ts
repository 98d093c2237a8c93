import { describe, expect, test } from 'vitest';
import type { Lab } from '../lab/index.js';
import { fetchJson } from '../lab/network.js';
import { NAMESPACE } from '../lab/receivers.js';

const AN_HOUR_BEHIND = '--import=data:text/javascript,const{now}=Date;Date.now=()=>now()-3600000';

/** These stop the receiver and Alertmanager, so nothing may run beside them. */
export function describeWords(getLab: () => Lab, node: string) {
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await getLab().run(...args);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const waitUntil = (what: string, holds) =>
    getLab().waitForReport(node, what, (report) => report.status && holds(report));

  describe("a person's word", () => {
    test('a repair that is cancelled while nobody leads never begins', async () => {
      const lab = getLab();
      await lab.receivers.replicas()[0].stop('SIGTERM');

      await run('repair', node, '--steps', 'replace', '--reason', 'Slow disk');
      await run('cancel', node, '--reason', 'Wrong node');
      await lab.receivers.start({ ...lab.settings, nodeFlags: [AN_HOUR_BEHIND] });

      const { status } = await waitUntil('to be taken', ({ spec }) => !spec.requests.repair);
      expect(status).toMatchObject({ reason: 'CancelledByRequest' });
      expect([status.request, status.repair, status.history].filter(Boolean)).toEqual([]);
      const { timeline } = JSON.parse(await run('explain', node, '-o', 'json'));
      expect(timeline.filter(({ source }) => source === 'person')).toMatchObject([
        { text: 'Asked for replace: Slow disk' },
        { text: 'Asked to cancel: Wrong node' },
      ]);
    });

    test('status hears from the leader, whose clock is an hour behind', async () => {
      const { leader } = JSON.parse(await run('status', '-o', 'json'));
      expect(leader).toMatchObject({ state: 'leading', dryRun: false });
      expect(getLab().receivers.log()).toContain("this machine's clock is off");
    });

    test('a silence that Alertmanager has lost holds until a retry', async () => {
      const lab = getLab();
      const labels = { alertname: 'Hot', namespace: NAMESPACE, node, remediation: 'cordon' };
      const alert = { labels, startsAt: new Date(), endsAt: new Date(Date.now() + 3_600_000) };
      const fire = () => fetchJson(`${lab.alertmanager.url}/api/v2/alerts`, [alert]);
      await lab.alertmanager.silence({ node });
      await fire();
      await waitUntil('to keep the silence', ({ status }) => status.silences);

      await lab.alertmanager.restartWithoutStorage();
      await fire();

      await waitUntil('to wait', ({ status }) => /Alertmanager has lost/.test(status.message));
      expect(await fetchJson(`${lab.alertmanager.url}/api/v2/silences`)).toEqual([]);
      expect(lab.journal.of(node, 'cordoned')).toEqual([]);
      expect(await run('retry', node)).toMatch(/lost silence [\da-f-]{36} no longer holds/);
      await waitUntil('to cordon', ({ status }) => status.repair?.steps[0]?.progress.cordon);
    });
  });
}
