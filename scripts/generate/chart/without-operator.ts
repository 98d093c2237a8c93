import { ofKind, type Manifest } from './render.js';

export interface Rule {
  alert?: string;
  record?: string;
  expr: string;
  for?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

export interface RuleFile<R = Rule> {
  groups: { name: string; interval?: string; rules: R[] }[];
}

/** Every PrometheusRule as one file for Prometheus' `rule_files`. */
export function toRuleFile(objects: Manifest[]): RuleFile {
  const specs = ofKind(objects, 'PrometheusRule').map(({ spec }) => spec as RuleFile);
  return { groups: specs.flatMap(({ groups }) => groups) };
}

interface OperatorRoute {
  receiver: string;
  matchers: { name: string; matchType: string; value: string }[];
  groupBy?: string[];
  groupWait?: string;
  groupInterval?: string;
  repeatInterval?: string;
  activeTimeIntervals?: string[];
  routes?: OperatorRoute[];
}

interface OperatorInterval {
  times?: { startTime: string; endTime: string }[];
  daysOfMonth?: { start: number; end: number }[];
}

interface OperatorRouting {
  route: OperatorRoute;
  receivers: {
    name: string;
    webhookConfigs: { url: string; sendResolved: boolean; maxAlerts: number }[];
  }[];
  muteTimeIntervals?: { name: string; timeIntervals: OperatorInterval[] }[];
}

export interface RoutingOptions {
  /** The webhook's bearer token, or a file that holds it. */
  authorization: { credentials: string } | { credentials_file: string };
  /** Instead of the Service's address. */
  url?: string;
  /** As the operator does, qualify each name, and add the namespace matcher and `continue`. */
  asOperator?: boolean;
}

/** Every AlertmanagerConfig as one Alertmanager configuration. Other alerts go to `default`. */
export function toAlertmanagerConfig(objects: Manifest[], options: RoutingOptions) {
  const configs = ofKind(objects, 'AlertmanagerConfig').map((object) => convert(object, options));
  const receivers = new Map(
    configs.flatMap((each) => each.receivers).map((each) => [each.name, each]),
  );
  const intervals = configs.flatMap((each) => each.intervals);
  return {
    route: { receiver: 'default', routes: configs.map((each) => each.route) },
    receivers: [{ name: 'default' }, ...receivers.values()],
    ...(intervals.length > 0 && {
      [options.asOperator ? 'mute_time_intervals' : 'time_intervals']: intervals,
    }),
  };
}

function convert({ metadata, spec }: Manifest, options: RoutingOptions) {
  const { route, receivers, muteTimeIntervals = [] } = spec as OperatorRouting;
  const prefix = options.asOperator ? `${metadata.namespace}/${metadata.name}/` : '';
  const plain = toRoute(route, prefix);
  const matchers = [...plain.matchers, `namespace="${metadata.namespace}"`];
  return {
    route: options.asOperator ? { ...plain, matchers, continue: true } : plain,
    receivers: receivers.map((each) => toReceiver({ ...each, name: prefix + each.name }, options)),
    intervals: muteTimeIntervals.map(({ name, timeIntervals }) => ({
      name: prefix + name,
      time_intervals: timeIntervals.map(toInterval),
    })),
  };
}

export interface Route {
  receiver: string;
  matchers: string[];
  group_by?: string[];
  group_wait?: string;
  group_interval?: string;
  repeat_interval?: string;
  active_time_intervals?: string[];
  routes?: Route[];
}

function toRoute(route: OperatorRoute, prefix: string): Route {
  return withoutUndefined({
    receiver: prefix + route.receiver,
    matchers: route.matchers.map(
      ({ name, matchType, value }) => `${name}${matchType}${JSON.stringify(value)}`,
    ),
    group_by: route.groupBy,
    group_wait: route.groupWait,
    group_interval: route.groupInterval,
    repeat_interval: route.repeatInterval,
    active_time_intervals: route.activeTimeIntervals?.map((name) => prefix + name),
    routes: route.routes?.map((each) => toRoute(each, prefix)),
  });
}

function toReceiver(receiver: OperatorRouting['receivers'][number], options: RoutingOptions) {
  return {
    name: receiver.name,
    webhook_configs: receiver.webhookConfigs.map((webhook) => ({
      url: options.url ?? webhook.url,
      send_resolved: webhook.sendResolved,
      max_alerts: webhook.maxAlerts,
      http_config: { authorization: { ...options.authorization } },
    })),
  };
}

function toInterval({ times, daysOfMonth, ...spelledAlike }: OperatorInterval) {
  return withoutUndefined({
    ...spelledAlike,
    times: times?.map((each) => ({ start_time: each.startTime, end_time: each.endTime })),
    days_of_month: daysOfMonth?.map(({ start, end }) => `${start}:${end}`),
  });
}

function withoutUndefined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}
