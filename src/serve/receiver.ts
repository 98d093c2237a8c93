import { Registry } from 'prom-client';
import manifest from '../../package.json' with { type: 'json' };
import type { Health } from '../cloud/health.js';
import type { Publisher } from '../cloud/port.js';
import type { Leadership } from '../cluster/port.js';
import { watchEc2Health } from '../ec2-health/index.js';
import { Counters } from '../metrics/counters.js';
import { addLeaderGauges, addReplicaGauges, type LeaderState } from '../metrics/gauges.js';
import { addInstanceMetrics } from '../metrics/instances.js';
import { HeardClusters } from '../notices/clusters.js';
import { Courier } from '../notices/courier.js';
import { formatting } from '../notices/formats/index.js';
import { HeartbeatWatch } from '../notices/heartbeat.js';
import { isPaused } from '../policy/guards/people.js';
import { registerActions } from '../policy/steps/registry.js';
import { Leader } from '../repair/runtime/leader.js';
import type { Services } from '../repair/runtime/services.js';
import { AlertList } from '../repair/watches/alert-list.js';
import { BootWatch } from '../repair/watches/boot-watch.js';
import { Inventory } from '../repair/watches/inventory.js';
import { VictimWatch } from '../repair/watches/victim-watch.js';
import { createIntake, type Intake } from '../webhook/intake.js';
import { Puller } from '../webhook/pull.js';
import { watchAccess } from './access-watch.js';

export interface Ports extends Omit<
  Services,
  | 'observer'
  | 'hasDelivered'
  | 'store'
  | 'monitoring'
  | 'alertList'
  | 'clusters'
  | 'boots'
  | 'inventory'
  | 'victims'
> {
  publisher: Publisher;
  leadership: Leadership;
  /** Absent without `ec2Events.enabled`. */
  health?: Health;
  counters?: Counters;
}

export interface Receiver {
  record: Intake;
  registry: Registry;
  stop(): Promise<void>;
}

/** The whole receiver but its sockets: the same over AWS, the lab and the simulator. */
export function startReceiver(ports: Ports): Receiver {
  const { config, reports, alertmanager, leadership } = ports;
  registerActions(config.actions);
  const observer = ports.counters ?? new Counters(new Registry());
  const { registry } = observer;
  const publisher = formatting(ports.publisher, config);

  const courier: Courier = new Courier({
    ...ports,
    publisher,
    observer,
    clusterName: config.cluster,
    digestInterval: config.notices.digestInterval,
    archivedVictims: () => leader.controller?.archivist.recentVictims() ?? [],
    onDelivered: (name) => leader.controller?.wake(name),
  });
  const clusters = new HeardClusters(ports);
  const heartbeat =
    alertmanager && new HeartbeatWatch({ ...ports, publisher, alertmanager, observer, clusters });
  const wake = (name: string): void => leader.controller?.wake(name);
  const entrance = createIntake({
    ...ports,
    observer,
    onBusy: (busy) => leader.intakeChanged(busy),
    onHeartbeat(labels) {
      clusters.note(labels);
      heartbeat?.noteDelivery();
    },
  });
  const puller =
    alertmanager && config.alertmanager.pull
      ? new Puller({ ...ports, alertmanager, entrance })
      : undefined;
  const alertList = alertmanager && new AlertList({ ...ports, alertmanager, wake, puller });
  const leader: Leader = new Leader(
    {
      ...ports,
      observer,
      hasDelivered: (name, id) => courier.hasDelivered(name, id),
      store: entrance.store,
      monitoring: heartbeat,
      alertList,
      clusters,
      boots: new BootWatch(ports),
      inventory: new Inventory(ports),
      victims: new VictimWatch(ports),
    },
    () => {
      for (const report of reports.all()) courier.look(report.metadata.name);
    },
  );
  reports.onChange((name) => {
    if (leader.controller) courier.look(name);
  });
  addReplicaGauges(registry, manifest.version, config.dryRun, () => leadership.held());
  addLeaderGauges(registry, () => leaderState(ports, leader));
  addInstanceMetrics(registry, () => {
    const fleet = leadership.held() ? leader.controller?.fleet : undefined;
    return fleet && { nodes: ports.cluster.nodes(), machines: fleet.current().machines, config };
  });
  const { health } = ports;
  const stopEc2Health =
    health && watchEc2Health({ ...ports, publisher, health, observer }, registry);
  leader.start();
  const stopWatchingAccess = watchAccess(ports);
  heartbeat?.start();
  alertList?.start();

  return {
    record: entrance.take,
    registry,
    async stop() {
      stopEc2Health?.();
      heartbeat?.stop();
      alertList?.alarm.stop();
      stopWatchingAccess();
      await Promise.all([courier.stop(), leader.stop()]);
    },
  };
}

function leaderState(ports: Ports, { controller }: Leader): LeaderState | undefined {
  if (!controller || !ports.leadership.held()) return undefined;
  const now = ports.clock.now();
  return {
    now,
    fleet: controller.fleet.recent(),
    reports: [...ports.reports.all()],
    archive: controller.archivist,
    paused: isPaused(ports.cluster.pause(), now),
    config: ports.config,
  };
}
