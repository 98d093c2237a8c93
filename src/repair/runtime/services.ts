import type { Alertmanager } from '../../alertmanager/port.js';
import type { Cloud, LoadBalancers } from '../../cloud/port.js';
import type {
  Cluster,
  DeviceTaints,
  Jobs,
  Karpenter,
  Leadership,
  Placeholders,
} from '../../cluster/port.js';
import type { Config } from '../../config/schema.js';
import type { Reason } from '../../policy/reasons/index.js';
import type { Step } from '../../policy/steps/registry.js';
import type { Delivery } from '../../reports/episodes.js';
import type { ReportStore } from '../../reports/port.js';
import type { Ending, StepOutcome } from '../../reports/schema.js';
import type { Clock, Millis } from '../../support/clock.js';
import type { Log } from '../../support/log.js';
import type { AlertList } from '../watches/alert-list.js';
import type { BootWatch } from '../watches/boot-watch.js';
import type { Inventory } from '../watches/inventory.js';
import type { VictimWatch } from '../watches/victim-watch.js';

export interface RepairObserver {
  refused(reason: Reason): void;
  stepEnded(step: Step, outcome: StepOutcome): void;
  repairEnded(outcome: Ending['outcome'], seconds: number): void;
  reconcileFailed(): void;
}

/** What the heartbeat alert says about Prometheus. */
export interface Monitoring {
  hasHeard(): boolean;
  /** True if it was heard once, by this replica or at that time, and has lapsed. */
  isMissing(knownSince: () => Millis | undefined): boolean;
  /** True if none has come lately, whether or not one ever has. */
  isSilent(): boolean;
  /** False from a lapse until alerts have had time to fire again. */
  isSteady(knownSince: Millis | undefined): boolean;
}

/** Everything outside that a repair may use. */
export interface Services {
  config: Config;
  clock: Clock;
  log: Log;
  cluster: Cluster;
  karpenter: Karpenter;
  placeholders: Placeholders;
  jobs: Jobs;
  deviceTaints: DeviceTaints;
  reports: ReportStore;
  cloud: Cloud;
  loadBalancers: LoadBalancers;
  /** Absent without `alertmanager.url`. */
  alertmanager?: Alertmanager;
  leadership: Pick<Leadership, 'held'>;
  observer: RepairObserver;
  /** The pod that this process runs in. */
  self?: { namespace: string; name: string };
  /** Absent without `alertmanager.url`. */
  monitoring?: Monitoring;
  /** Absent without `alertmanager.url`. */
  alertList?: Pick<AlertList, 'of' | 'silences'>;
  /** The clusters whose heartbeats arrive. */
  clusters: { names(): string[] };
  boots: BootWatch;
  inventory: Inventory;
  victims: VictimWatch;
  /** Records alerts, as if they had been delivered. */
  store(deliveries: Delivery[]): Promise<void>;
  hasDelivered(reportName: string, noticeId: string): boolean;
}

export class NotLeading extends Error {}

/** Called before every change to the world: a read before it may have taken any time at all. */
export function requireLeadership({ leadership }: Pick<Services, 'leadership'>): void {
  if (!leadership.held()) throw new NotLeading('this replica no longer leads');
}
