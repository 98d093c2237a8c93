import { HEARTBEAT_ALERT } from '../../../alertmanager/port.js';
import { formatDuration } from '../../../support/duration.js';
import type { Labels } from '../../../support/selector.js';
import { listSome, plural } from '../../../support/text.js';
import { NAME } from '../../installation.js';
import type { Heartbeat } from '../alertmanager.js';
import { broken, type Finding, notChecked, ok, warning } from '../finding.js';
import type { Inspection } from '../inspection.js';
import type { Rule } from '../prometheus.js';
import { type Destination, destinationsOf, type Routing } from '../routing.js';
import { judgePull } from './pull.js';

type Receivers = Routing['receivers'];

const LOAD_ROUTE =
  "Have Alertmanager's alertmanagerConfigSelector and namespace selector admit our " +
  'AlertmanagerConfigs, or merge deploy/alertmanager/alertmanager.yaml into its configuration.';

export async function checkRoute(inspection: Inspection): Promise<Finding> {
  const { name, routing, heartbeats } = await inspection.alertmanager();
  if (!routing) return notChecked(`${name} does not show its routes`);
  const settings = (await inspection.config()).alertmanager;
  const ours = ourReceivers(routing, heartbeats);
  if (ours.length === 0 && !settings.pull)
    return broken(`${name} has no webhook receiver for ${NAME}`, LOAD_ROUTE);
  const { remediating, rules } = await inspection.prometheus();
  if (remediating.length === 0) return notChecked('there is no rule whose route could be followed');

  // What Prometheus adds to every alert, such as a cluster's name, shows on the heartbeat.
  const heartbeat = rules.find((rule) => rule.name === HEARTBEAT_ALERT);
  const external = Object.entries(heartbeats[0]?.labels ?? {}).filter(
    ([key]) => !Object.hasOwn(heartbeat?.labels ?? {}, key),
  );
  const labelsOf = (rule: Rule): Labels => ({
    ...Object.fromEntries(external),
    ...(rule !== heartbeat && { node: 'any-node' }),
    ...rule.labels,
    alertname: rule.name,
  });
  if (settings.pull) {
    const destinations = (rule: Rule): Destination[] => destinationsOf(routing, labelsOf(rule));
    return judgePull(
      remediating.map((rule) => ({ rule: rule.name, destinations: destinations(rule) })),
      settings,
    );
  }
  const routes = [...remediating, ...(heartbeat ? [heartbeat] : [])].map((rule) => ({
    rule: rule.name,
    toUs: destinationsOf(routing, labelsOf(rule)).filter(({ receiver }) =>
      ours.some((each) => each.name === receiver),
    ),
  }));
  const astray = routes.filter(({ toUs }) => toUs.length === 0).map(({ rule }) => rule);
  if (astray.length > 0) {
    return broken(
      `no route takes ${listSome(astray)} to ${listSome(ours.map((each) => each.name))}`,
      `Give each rule the label namespace: ${inspection.namespace}, which the operator's route ` +
        'requires, and put our routes before any that matches without `continue`.',
    );
  }
  const repeat = Math.max(...routes.flatMap(({ toUs }) => toUs.map((each) => each.repeatInterval)));
  return (
    weaknessOf(ours, repeat, settings.alertExpiry) ??
    ok(
      `${plural(remediating.length, 'rule')}${heartbeat ? ' and the heartbeat' : ''} can reach the webhook`,
    )
  );
}

/** Alertmanager hides a webhook's URL. So ours is known by name, or by getting the heartbeat. */
function ourReceivers(routing: Routing, heartbeats: Heartbeat[]): Receivers {
  const webhooks = routing.receivers.filter((each) => each.webhook_configs.length > 0);
  const named = webhooks.filter((each) => each.name.includes(NAME));
  if (named.length > 0) return named;
  const beaten = heartbeats.flatMap(({ labels }) => destinationsOf(routing, labels));
  return webhooks.filter(
    ({ name }) => name !== routing.route.receiver && beaten.some((each) => each.receiver === name),
  );
}

function weaknessOf(ours: Receivers, repeat: number, alertExpiry: number): Finding | undefined {
  if (repeat >= alertExpiry) {
    return warning(
      `repeat_interval is ${formatDuration(repeat)}, so an alert that waits expires after ${formatDuration(alertExpiry)}`,
      "Set the route's repeat_interval to 5m, or raise config.alertmanager.alertExpiry.",
    );
  }
  const webhooks = ours.flatMap((each) => each.webhook_configs);
  if (webhooks.every((each) => each.send_resolved && each.max_alerts === 0)) return undefined;
  return warning(
    'the webhook is not sent every alert and resolution',
    'Set send_resolved: true and max_alerts: 0.',
  );
}
