import type { Registry } from 'prom-client';
import type { GroupMember } from '../cloud/health.js';
import { instanceIdOf } from '../cluster/machine.js';
import type { Node } from '../cluster/model.js';
import type { ReportStore } from '../reports/port.js';
import { reportName } from '../reports/schema.js';
import type { Millis } from '../support/clock.js';
import { groupBy } from '../support/collections.js';
import { addReadGauge, type Sample } from '../support/gauge.js';
import { isCured, isWatched } from './relevance.js';
import type { HealthReading } from './watch.js';

/** What the leader knows at the moment of a scrape. */
export interface HealthState {
  now: Millis;
  reading: HealthReading;
  unjoined: GroupMember[];
  nodes: Iterable<Node>;
  reports: Pick<ReportStore, 'cached'>;
}

/** Other clusters of the account have warnings too. */
function onOurNodes<T extends { instanceId: string }>(
  items: T[],
  nodes: Iterable<Node>,
): [T, Node][] {
  const byInstance = groupBy(items, ({ instanceId }) => instanceId);
  return [...(items.length > 0 ? nodes : [])]
    .filter(isWatched)
    .flatMap((node) =>
      (byInstance.get(instanceIdOf(node) ?? '') ?? []).map((item): [T, Node] => [item, node]),
    );
}

/** Rules repair by these, so no node is left out to bound the series. Most nodes have none. */
export function addHealthGauges(registry: Registry, state: () => HealthState | undefined): void {
  const gauge = (
    name: string,
    help: string,
    labelNames: string[],
    read: (state: HealthState) => Sample[],
  ): void => {
    const definition = {
      name: `node_remediator_ec2_${name}`,
      help: `${help} Leader only, with ec2Events.enabled.`,
      labelNames,
    };
    addReadGauge(registry, definition, () => {
      const current = state();
      return current ? read(current) : [];
    });
  };

  gauge(
    'event_timestamp_seconds',
    "When a node's scheduled event may begin.",
    ['node', 'code', 'event_id'],
    ({ reading, nodes, reports }) =>
      onOurNodes(reading.events, nodes)
        .filter(([event, node]) => !isCured(event, node, reports.cached(reportName(node))))
        .map(([{ code, id, startsAt }, node]) => [
          { node: node.name, code, event_id: id },
          startsAt / 1000,
        ]),
  );
  gauge(
    'check_impaired',
    '1 for each status check that a node fails.',
    ['node', 'check'],
    ({ reading, nodes }) =>
      onOurNodes(reading.impaired, nodes).map(([{ check }, node]) => [
        { node: node.name, check },
        1,
      ]),
  );
  gauge(
    'poll_age_seconds',
    'The age of the last whole answer. Absent before the first.',
    [],
    ({ now, reading }) => [[{}, (now - reading.at) / 1000]],
  );
  gauge(
    'unjoined_instances',
    'InService instances with no Node after ec2Events.joinTimeout.',
    ['group'],
    ({ unjoined }) =>
      [...groupBy(unjoined, ({ group }) => group)].map(([group, { length }]) => [
        { group },
        length,
      ]),
  );
}
