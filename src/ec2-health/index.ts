import type { Registry } from 'prom-client';
import type { Leadership } from '../cluster/port.js';
import type { ReportStore } from '../reports/port.js';
import { addHealthGauges } from './gauges.js';
import { UnjoinedInstances, type UnjoinedServices } from './unjoined.js';
import { HealthWatch, type HealthServices } from './watch.js';

export interface HealthPorts extends HealthServices, UnjoinedServices {
  leadership: Leadership;
  reports: ReportStore;
}

/** Exports what EC2 warns of, for rules to act on. Returns the function that stops it. */
export function watchEc2Health(ports: HealthPorts, registry: Registry): () => void {
  const { clock, cluster, leadership, reports } = ports;
  const unjoined = new UnjoinedInstances(ports);
  const watch = new HealthWatch(ports, () => unjoined.review());
  let stopped = false;
  const follow = (held: boolean): void => {
    unjoined.forget();
    watch.leadershipChanged(held && !stopped);
  };
  addHealthGauges(registry, () => {
    const reading = leadership.held() ? watch.latest : undefined;
    return (
      reading && {
        now: clock.now(),
        reading,
        unjoined: unjoined.overdue(),
        nodes: cluster.nodes(),
        reports,
      }
    );
  });
  leadership.onChange(follow);
  follow(leadership.held());
  return () => {
    stopped = true;
    follow(false);
  };
}
