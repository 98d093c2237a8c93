import { z } from 'zod';
import type { Access } from '../support/access.js';
import { toMillis, toTimestamp, type Clock, type Millis } from '../support/clock.js';
import { MINUTE, SECOND } from '../support/duration.js';
import { get, readAddress, type Address } from '../support/http.js';
import { matches, type Selector } from '../support/selector.js';
import { equalityFilter, matcherSchema, matchesAll } from './matchers.js';
import {
  HEARTBEAT_ALERT,
  nodeLabelOf,
  stateOfCopies,
  type Alertmanager,
  type AlertQuery,
  type AlertState,
  type ListedAlert,
  type Silence,
  type Suppressor,
} from './port.js';

export interface AlertmanagerOptions {
  /** May have a path prefix, and a user and password. */
  url: string;
  access?: Access;
  clock: Clock;
  /** `alerts.match`. */
  match?: Selector;
  /** The deadline of each request, in milliseconds. */
  timeout?: number;
}

const DEFAULT_TIMEOUT = 3 * SECOND;
/** In a storm the list has an alert for every node, and no repair waits for it. */
const LIST_TIMEOUT = 20 * SECOND;

/** Alerts live in memory, and Prometheus sends them again every minute or two. */
const WARM_UP = 2 * MINUTE;

const PLAIN_NAME = /^[a-z_]\w*$/i;

const time = z.iso.datetime({ offset: true }).transform(toMillis);
const names = z.array(z.string()).nullish();

const strings = z
  .record(z.string(), z.string())
  .nullish()
  .transform((map) => map ?? {});
const suppression = z.object({
  state: z.string(),
  silencedBy: names,
  inhibitedBy: names,
  mutedBy: names,
});

const alertSchema = z
  .object({
    fingerprint: z.string(),
    labels: strings,
    annotations: strings,
    startsAt: time,
    updatedAt: time.optional(),
    receivers: z.array(z.object({ name: z.string() })).nullish(),
    status: suppression,
  })
  .transform(({ status, receivers, ...alert }): ListedAlert => ({
    ...alert,
    receivers: receivers?.map(({ name }) => name) ?? [],
    suppressor: status.state === 'suppressed' ? suppressor(status) : undefined,
  }));

const silenceSchema = z.object({
  id: z.string(),
  status: z.object({ state: z.string() }),
  startsAt: time.transform(toTimestamp),
  endsAt: time.transform(toTimestamp),
  matchers: z.array(matcherSchema),
});

/** Despite its name, `uptime` is the time of the start. Grafana and AWS may not give it. */
const statusSchema = z.object({ uptime: time.nullish() });

export class AlertmanagerClient implements Alertmanager {
  readonly address: Address;
  /** Since when every look has found a heartbeat. */
  private beatingSince: Millis | undefined;

  constructor(private readonly options: AlertmanagerOptions) {
    this.address = readAddress('alertmanager.url', options.url, options.access);
  }

  async lookUp({ labels, isCopy }: AlertQuery): Promise<AlertState> {
    const name = nodeLabelOf(labels);
    const alerts = await this.alerts(equalityFilter(name, labels[name] ?? ''));
    const found = stateOfCopies(alerts.filter(isCopy));
    if (found) return found;

    // Asked after the alerts, so that a restart in between makes the answer untrusted.
    const [silences, trusted] = await Promise.all([
      this.get('silences', z.array(silenceSchema)),
      this.isWarm(),
    ]);
    const silence = silences.find(
      (each) => each.status.state === 'active' && matchesAll(each.matchers, labels),
    );
    if (!silence) return { state: 'absent', trusted };
    const by = `silence ${silence.id}`;
    return { state: 'suppressed', kind: 'silence', by, firing: false, trusted };
  }

  /** Where the start is not known, a gap in the heartbeat or in the answers stands in for it. */
  async isWarm(): Promise<boolean> {
    const { uptime } = await this.get('status', statusSchema);
    if (!uptime) await this.heartbeats();
    return this.options.clock.now() - (uptime ?? this.beatingSince ?? Infinity) >= WARM_UP;
  }

  async heartbeats(): Promise<ListedAlert[]> {
    let beats: ListedAlert[] = [];
    try {
      beats = await this.alerts(equalityFilter('alertname', HEARTBEAT_ALERT));
      return beats;
    } finally {
      const now = this.options.clock.now();
      this.beatingSince = beats.length > 0 ? (this.beatingSince ?? now) : undefined;
    }
  }

  async silences(): Promise<Silence[]> {
    const silences = await this.get('silences', z.array(silenceSchema));
    // Alertmanager's clock may be ahead of ours.
    return silences.map(({ status, ...silence }) =>
      status.state === 'expired' ? { ...silence, endsAt: toTimestamp(0) } : silence,
    );
  }

  list(): Promise<ListedAlert[]> {
    return this.alerts('remediation=~".+"', LIST_TIMEOUT);
  }

  private async alerts(filter: string, timeout?: number): Promise<ListedAlert[]> {
    const { match = [] } = this.options;
    // A central Alertmanager would otherwise send every cluster's alerts.
    const narrowing = match.flatMap(({ key, operator, values: [value, ...more] }) =>
      operator === 'In' && value && more.length === 0 && PLAIN_NAME.test(key)
        ? equalityFilter(key, value)
        : [],
    );
    const query = [filter, ...narrowing].map((each) => `filter=${encodeURIComponent(each)}`);
    const alerts = await this.get('alerts', z.array(alertSchema), query.join('&'), timeout);
    return alerts.filter(({ labels }) => matches(match, labels));
  }

  private async get<T>(
    resource: string,
    schema: z.ZodType<T>,
    query = '',
    timeout = this.options.timeout ?? DEFAULT_TIMEOUT,
  ): Promise<T> {
    const path = `/api/v2/${resource}`;
    try {
      return await get(this.address, query ? `${path}?${query}` : path, schema, timeout);
    } catch (cause) {
      throw new Error(`cannot read ${this.address.base}${path}`, { cause });
    }
  }
}

function suppressor({ silencedBy, mutedBy, inhibitedBy }: z.infer<typeof suppression>): Suppressor {
  if (silencedBy?.length) return { kind: 'silence', by: `silence ${silencedBy.join(', ')}` };
  if (mutedBy?.length) return { kind: 'interval', by: `time interval ${mutedBy.join(', ')}` };
  const by = inhibitedBy?.length ? `inhibiting alert ${inhibitedBy.join(', ')}` : 'Alertmanager';
  return { kind: 'inhibition', by };
}
