import type { Cloud } from '../../src/cloud/port.js';
import type { Cluster } from '../../src/cluster/port.js';
import type { ReportStore } from '../../src/reports/port.js';

export interface StagedNode {
  name: string;
  instanceId: string;
}

/** The ports, one Auto Scaling group of two Ready nodes, and ways to change things behind them. */
export interface Stage {
  cluster: Cluster;
  reports: ReportStore;
  /** Another replica's store. */
  otherReports: ReportStore;
  cloud: Cloud;
  /** The group's and the pool's name, which no other test uses. */
  pool: string;
  nodes: StagedNode[];
  /** Lets time pass until the check returns something truthy. */
  eventually<T>(check: () => T | Promise<T>): Promise<T>;
  /** A StatefulSet named like the pool, with a Ready pod on each node, and a budget if asked. */
  deploy(options?: { minAvailable: number }): Promise<void>;
  /** A Deployment named like the pool, with one Ready pod, under a budget of `minAvailable: 1`. */
  deployOne(strategy: 'RollingUpdate' | 'Recreate'): Promise<void>;
  /** Until the test ends, the node's kubelet is silent and its instance impaired. */
  die(node: StagedNode): unknown;
  stopAgent(node: StagedNode): void;
  denyReboots(node: StagedNode): void;
  pause(reason: string | undefined): Promise<void>;
}

export type OpenStage = () => Promise<Stage>;
