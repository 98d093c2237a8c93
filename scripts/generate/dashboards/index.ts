import type { Dashboard } from '@grafana/grafana-foundation-sdk/dashboard';
import { queryForChart } from '../chart/placeholders.js';
import { causes } from './causes.js';
import { fleet } from './fleet.js';
import { node } from './node.js';
import { DATASOURCE } from './parts.js';
import { receiver } from './receiver.js';

/** By file name. Panels are numbered, since links to a panel need an ID. */
export function dashboards(): [string, Dashboard][] {
  return Object.entries({ causes, fleet, node, receiver }).map(([name, build]) => {
    const dashboard = build();
    const panels = dashboard.panels?.map((panel, index) => ({ ...panel, id: index + 1 }));
    return [name, { ...dashboard, panels }];
  });
}

/** Panels and annotations have a query in `expr`, and variables in `query`. */
function forChart(key: string, value: unknown): unknown {
  const isQuery = (key === 'expr' || key === 'query') && typeof value === 'string';
  return isQuery && value !== DATASOURCE.type ? queryForChart(value) : value;
}

export async function generate(): Promise<Record<string, string>> {
  return Object.fromEntries(
    dashboards().flatMap(([name, dashboard]) => [
      [`dashboards/${name}.json`, JSON.stringify(dashboard)],
      [`deploy/chart/files/dashboards/${name}.json`, JSON.stringify(dashboard, forChart)],
    ]),
  );
}
