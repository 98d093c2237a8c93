import { z } from 'zod';
import { type Matcher, matchesAll } from '../../alertmanager/matchers.js';
import { listOf, stringMap } from '../../cluster/wire/index.js';
import { HOUR, parseDuration } from '../../support/duration.js';
import type { Labels } from '../../support/selector.js';
import { OutOfSight } from './finding.js';

// Alertmanager has no API that says where an alert would go, so its route tree is walked here.

interface Route {
  receiver?: string;
  repeat_interval?: string;
  continue: boolean;
  active_time_intervals: string[];
  mute_time_intervals: string[];
  matchers: string[];
  match: Labels;
  match_re: Labels;
  routes: Route[];
}

export interface Destination {
  receiver: string;
  /** In milliseconds. */
  repeatInterval: number;
  /** Its route delivers only at some times. */
  isTimed?: boolean;
}

const routeSchema: z.ZodType<Route> = z.object({
  receiver: z.string().optional(),
  repeat_interval: z.string().optional(),
  continue: z.boolean().default(false),
  active_time_intervals: listOf(z.string()),
  mute_time_intervals: listOf(z.string()),
  matchers: listOf(z.string()),
  match: stringMap,
  match_re: stringMap,
  routes: listOf(z.lazy(() => routeSchema)),
});

const webhook = z.object({
  send_resolved: z.boolean().default(true),
  max_alerts: z.number().default(0),
});

export const routingSchema = z.object({
  route: routeSchema,
  receivers: listOf(z.object({ name: z.string(), webhook_configs: listOf(webhook) })),
});

export type Routing = z.infer<typeof routingSchema>;

const ALERTMANAGER_DEFAULTS: Destination = { receiver: '', repeatInterval: 4 * HOUR };

export function destinationsOf({ route }: Routing, labels: Labels): Destination[] {
  return descend(route, labels, ALERTMANAGER_DEFAULTS);
}

function descend(route: Route, labels: Labels, inherited: Destination): Destination[] {
  const own = {
    receiver: route.receiver ?? inherited.receiver,
    repeatInterval: parseDuration(route.repeat_interval ?? '') ?? inherited.repeatInterval,
  };
  const found: Destination[] = [];
  for (const child of route.routes) {
    if (!matchesAll(matchersOf(child), labels)) continue;
    found.push(...descend(child, labels, own));
    if (!child.continue) break;
  }
  // Unlike the rest, a route's time intervals are not inherited.
  const isTimed = route.active_time_intervals.length + route.mute_time_intervals.length > 0;
  return found.length > 0 ? found : [{ ...own, ...(isTimed && { isTimed }) }];
}

function matchersOf({ matchers, match, match_re }: Route): Matcher[] {
  const older = (pairs: Labels, isRegex: boolean): Matcher[] =>
    Object.entries(pairs).map(([name, value]) => ({ name, value, isRegex, isEqual: true }));
  return [...matchers.map(parseMatcher), ...older(match, false), ...older(match_re, true)];
}

/** As Alertmanager prints one: on its own, with the value quoted. */
function parseMatcher(text: string): Matcher {
  const [, name, operator, quoted] = /^"?(.+?)"?(=~|!~|!=|=)"(.*)"$/s.exec(text) ?? [];
  if (!name || !operator || quoted === undefined) {
    throw new OutOfSight(`cannot read the route's matcher ${text}`);
  }
  const value = quoted.replace(/\\(.)/gs, (_, next: string) => (next === 'n' ? '\n' : next));
  return { name, value, isRegex: operator.endsWith('~'), isEqual: operator.startsWith('=') };
}
