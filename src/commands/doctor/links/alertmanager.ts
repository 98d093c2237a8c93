import { z } from 'zod';
import { receiverAccess } from '../../../alertmanager/access.js';
import { AlertmanagerClient } from '../../../alertmanager/client.js';
import { HEARTBEAT_ALERT } from '../../../alertmanager/port.js';
import type { Config } from '../../../config/schema.js';
import { systemClock } from '../../../support/clock.js';
import { distinct } from '../../../support/collections.js';
import { describeError } from '../../../support/errors.js';
import { readAddress } from '../../../support/http.js';
import { listSome } from '../../../support/text.js';
import { broken, notChecked, ok, warning, type Finding } from '../finding.js';
import type { Inspection } from '../inspection.js';

const SET_MATCH =
  "Name this cluster's alerts: with monitoring.clusterLabels under a central ruler, or else with " +
  "config.alerts.match and Prometheus' externalLabels.";

/** From Prometheus to Alertmanager. */
export async function checkAlerting(inspection: Inspection): Promise<Finding> {
  const prometheus = await inspection.prometheus();
  const fix = "Point Prometheus' alerting.alertmanagers at the Alertmanager that has our route.";
  // A central ruler does not have this part of the API.
  if ((await prometheus.countAlertmanagers().catch(() => undefined)) === 0) {
    return broken('Prometheus knows no Alertmanager', fix);
  }
  const { name, heartbeats, otherHeartbeats } = await inspection.alertmanager();
  const { text: match } = (await inspection.config()).alerts.match;
  const clusters = distinct(heartbeats.map(({ labels }) => labels.cluster ?? '(no label)'));
  if (clusters.length > 1) {
    const detail = `${name} has the heartbeats of the clusters ${listSome(clusters.sort())}`;
    if (match) return warning(`${detail}, and alerts.match admits them all`, SET_MATCH);
    if (await inspection.knownConfig()) return broken(`${detail}, so no repair starts`, SET_MATCH);
  }
  if (heartbeats.length === 0 && otherHeartbeats.length > 0) {
    return broken(`no heartbeat in ${name} matches alerts.match, which is ${match}`, SET_MATCH);
  }
  if (heartbeats.length > 0) return ok(`the heartbeat alert reaches ${name}`);
  if (prometheus.rules.some((rule) => rule.name === HEARTBEAT_ALERT && rule.state === 'firing')) {
    const detail = `${HEARTBEAT_ALERT} fires, and ${name} does not have it`;
    return broken(detail, `${fix} If that has just started, wait two minutes.`);
  }
  return notChecked(`${HEARTBEAT_ALERT} does not fire, so there is no alert to follow`);
}

const SET_URL =
  "Set config.alertmanager.url to Alertmanager's address, with any credentials it needs.";
const ALLOW_WORKSPACE =
  'Check config.alertmanager.url, and deploy the stack with PrometheusWorkspaceArn.';
const SERVICE_HOST = /^([a-z0-9-]+)\.([a-z0-9-]+)\.svc(\.|$)/;

/** From the receiver back to Alertmanager. While that fails, every repair waits. */
export async function checkSilences(inspection: Inspection): Promise<Finding> {
  const config = await inspection.knownConfig();
  if (!config) return notChecked('config.alertmanager.url is unknown');
  const { url, sigv4 } = config.alertmanager;
  if (url === '')
    return warning(
      'config.alertmanager.url is empty, so a silence stops no repair that has begun',
      SET_URL,
    );

  const { base } = readAddress('alertmanager.url', url);
  if (inspection.inPod) {
    if (sigv4 && !inspection.options.aws) return notChecked(`--no-aws forbids asking ${base}`);
    return lookUpAsReceiver(config).then(
      () => ok(`the receiver reaches ${base}`),
      (error: unknown) =>
        broken(
          `repairs wait, because the receiver ${describeError(error)}`,
          sigv4 ? ALLOW_WORKSPACE : SET_URL,
        ),
    );
  }
  for await (const { spec, status } of inspection.reports()) {
    if (status?.reason === 'AlertmanagerUnreachable' && status.phase !== 'Observed')
      return broken(`${spec.nodeName} waits. ${status.message}`, SET_URL);
  }
  const absence = await missingService(inspection, new URL(url));
  if (absence)
    return broken(`repairs will wait: config.alertmanager.url names ${absence}`, SET_URL);
  return notChecked(
    `only the receiver's pod shows whether it reaches ${base}`,
    inspection.inPodCommand,
  );
}

/** The look-up of an alert that is not there makes every request that the receiver makes. */
async function lookUpAsReceiver({ alertmanager, alerts }: Config): Promise<unknown> {
  const client = new AlertmanagerClient({
    url: alertmanager.url,
    access: receiverAccess(alertmanager, process.env),
    match: alerts.match.selector,
    clock: systemClock,
  });
  return client.lookUp({ labels: { node: 'any-node' }, isCopy: () => false });
}

async function missingService({ api }: Inspection, url: URL): Promise<string | undefined> {
  const [, name, namespace] = SERVICE_HOST.exec(url.hostname) ?? [];
  if (!name || !namespace) return undefined;
  const found = await api.get(
    { apiVersion: 'v1', plural: 'services', namespace, name },
    z.object({}),
  );
  return found ? undefined : `the Service ${namespace}/${name}, which does not exist`;
}
