import { parse } from 'yaml';
import { z } from 'zod';
import { equalityFilter } from '../../alertmanager/matchers.js';
import { HEARTBEAT_ALERT } from '../../alertmanager/port.js';
import { listOf, stringMap } from '../../cluster/wire/index.js';
import { matches, type Selector } from '../../support/selector.js';
import type { Endpoint } from './endpoint.js';
import { type Routing, routingSchema } from './routing.js';

export interface Heartbeat {
  labels: Record<string, string>;
  status: { state: string };
}

export interface Alertmanager {
  name: string;
  /** Grafana's Alertmanager does not show it. */
  routing?: Routing;
  /** Those that `alerts.match` admits, and the rest. */
  heartbeats: Heartbeat[];
  otherHeartbeats: Heartbeat[];
}

const statusAnswer = z.object({ config: z.object({ original: z.string().optional() }).nullish() });
const alertsAnswer = listOf(
  z.object({ labels: stringMap, status: z.object({ state: z.string() }) }),
);

export async function readAlertmanager(endpoint: Endpoint, match: Selector): Promise<Alertmanager> {
  const filter = encodeURIComponent(equalityFilter('alertname', HEARTBEAT_ALERT));
  const [{ config }, all] = await Promise.all([
    endpoint.get('/api/v2/status', statusAnswer),
    endpoint.get(`/api/v2/alerts?filter=${filter}`, alertsAnswer),
  ]);
  const heartbeats = all.filter(({ labels }) => matches(match, labels));
  const otherHeartbeats = all.filter(({ labels }) => !matches(match, labels));
  const routing = config?.original ? routingSchema.safeParse(parse(config.original)) : undefined;
  if (routing?.error) throw new Error('its configuration has a shape that we do not know');
  return { name: endpoint.name, routing: routing?.data, heartbeats, otherHeartbeats };
}
