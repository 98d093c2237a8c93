import { parse, stringify } from 'yaml';
import type { z } from 'zod';
import type { Route, RuleFile } from '../../scripts/generate/chart/without-operator.js';
import { configSchema } from '../../src/config/schema.js';
import { duration } from '../../src/config/values.js';
import { formatDuration, parseDuration } from '../../src/support/duration.js';

/** The lab divides every duration of the rules, the routing and the configuration by this. */
export const SPEED = 20;

/** Milliseconds that nothing is scaled below, because two busy cores would miss such deadlines. */
export const FLOORS = { scrape: 1000, evaluation: 500, lease: 5000 };

export function scale(text: string, speed: number, floor = 1) {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new Error(`Cannot scale "${text}"`);
  return formatDuration(Math.max(milliseconds / speed, Math.min(floor, milliseconds)));
}

/** A range, a subquery's step or an offset. */
const WINDOW = /(?<=\[|\[\w+:|offset )(?:\d+(?:ms|[smhdwy]))+/g;

/** `machineSpeed` is for the durations that measure a machine, by group: windows and `for`. */
export function scaleRules(
  { groups }: RuleFile,
  speed: number,
  machineSpeed: (group: string) => number = () => speed,
): RuleFile {
  return {
    groups: groups.map((group) => ({
      ...group,
      interval: group.interval && scale(group.interval, speed, FLOORS.evaluation),
      rules: group.rules.map((rule) => ({
        ...rule,
        expr: rule.expr.replace(WINDOW, (window) => scale(window, machineSpeed(group.name))),
        for: rule.for && scale(rule.for, machineSpeed(group.name)),
        ...(rule.annotations?.settle && {
          annotations: { ...rule.annotations, settle: scale(rule.annotations.settle, speed) },
        }),
      })),
    })),
  };
}

export function scaleRoute(route: Partial<Route>, speed: number): Partial<Route> {
  const scaled = { ...route };
  for (const key of ['group_wait', 'group_interval', 'repeat_interval'] as const) {
    scaled[key] &&= scale(scaled[key], speed);
  }
  return { ...scaled, routes: route.routes?.map((each) => scaleRoute(each, speed) as Route) };
}

/** Writes out every duration, scaled, whether the file sets it or leaves it at its default. */
export function scaleConfig(text: string, speed: number) {
  const written = parse(text) ?? {};
  const effective = configSchema.parse(written);
  const set = (section: string, key: string, floor?: number) => {
    const value = formatDuration(effective[section as never][key]);
    written[section] = { ...written[section], [key]: scale(value, speed, floor) };
  };
  for (const [section, schema] of Object.entries(configSchema.shape)) {
    const fields = (schema.unwrap() as z.ZodObject).shape ?? {};
    for (const [key, field] of Object.entries(fields)) {
      if (field.unwrap() === duration) set(section, key);
    }
  }
  set('leaderElection', 'leaseDuration', FLOORS.lease);
  return stringify(written);
}
