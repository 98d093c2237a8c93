import type { Config } from '../../config/schema.js';
import type { Millis } from '../../support/clock.js';
import type { DRAINS } from '../reasons/drains.js';

export interface Obstacle {
  reason: keyof typeof DRAINS;
  /** Names the pods and what would clear the way. Stable while nothing changes. */
  message: string;
}

export interface PodPolicy extends Pick<
  Config['drain'],
  'unmanagedPods' | 'emptyDirPods' | 'unplaceablePods'
> {
  /** The annotations that do not protect a pod in this drain. */
  ignores?: string[];
}

export interface PreviewOptions {
  policy: PodPolicy;
  now: Millis;
  /** A new node will take the pods, so only those that are pinned to this one are judged. */
  successorComing: boolean;
  /** The node comes back, as after a reboot, so pods that are pinned to it can wait for it. */
  nodeReturns?: boolean;
  /** A node to try first, such as the successor. */
  preferredNode?: string;
}
