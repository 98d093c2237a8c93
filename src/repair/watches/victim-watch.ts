import pLimit from 'p-limit';
import type { Pod } from '../../cluster/model.js';
import { ANY_VERSION, type Cluster } from '../../cluster/port.js';
import { label, workloadOf } from '../../cluster/workload.js';
import { roundShare } from '../../history/traits.js';
import type { Victim } from '../../reports/fault-context.js';
import type { Clock, Millis } from '../../support/clock.js';
import { distinct } from '../../support/collections.js';
import { SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import type { Log } from '../../support/log.js';
import { oneLine } from '../../support/text.js';

type Owner = Pick<Victim, 'workload' | 'share'>;

/** `oom_memcg` is whose limit was hit, and `task_memcg` who died. systemd writes `_` for `-`. */
const VICTIM =
  /oom-kill:.*,task_memcg=[^,]*[-/]pod([\da-f]{8}(?:[-_][\da-f]{4}){3}[-_][\da-f]{12})/;
/** Whoever makes a pod may give its owner any name. */
const LONGEST_NAME = 400;
const CONCURRENT_LISTS = 4;
const GAP_AFTER_FAILURE = 30 * SECOND;

export function victimUidOf(message: string): string | undefined {
  return VICTIM.exec(message)?.[1]?.replaceAll('_', '-');
}

/**
 * Finds whose pod the kernel has killed as soon as the detector says so. By the time that an alert
 * has made a report, a Job's pod may be gone.
 */
export class VictimWatch {
  /** By node name and pod UID. A pod that was gone already has an empty entry. */
  private readonly owners = new Map<string, Map<string, Owner>>();
  private readonly looking = new Set<string>();
  private readonly limit = pLimit(CONCURRENT_LISTS);
  private nextLookAt: Millis = -Infinity;

  constructor(private readonly services: { clock: Clock; cluster: Cluster; log: Log }) {}

  /** Undefined until the pod has been looked for. */
  ownerOf(nodeName: string, podUID: string): Owner | undefined {
    return this.owners.get(nodeName)?.get(podUID);
  }

  /** Lists the node's pods if its Events name a new victim. Returns when the answer may be there. */
  look(nodeName: string): Millis {
    const now = this.services.clock.now();
    const isBehind = this.victimsOn(nodeName).some((uid) => !this.ownerOf(nodeName, uid));
    if (isBehind && now >= this.nextLookAt && !this.looking.has(nodeName)) {
      this.looking.add(nodeName);
      void this.limit(() => this.list(nodeName));
    }
    return Math.max(now + SECOND, this.nextLookAt);
  }

  nodeChanged(name: string): void {
    if (!this.services.cluster.node(name)) this.owners.delete(name);
  }

  private victimsOn(nodeName: string): string[] {
    const { cluster } = this.services;
    if (!cluster.node(nodeName)) return [];
    return distinct(cluster.detectorEvents(nodeName).map(({ message }) => victimUidOf(message)));
  }

  private async list(nodeName: string): Promise<void> {
    const { clock, cluster, log } = this.services;
    try {
      const uids = this.victimsOn(nodeName);
      const pods = await cluster.listPods(nodeName, ANY_VERSION);
      const ownerOf = (uid: string): Owner => this.ownerOf(nodeName, uid) ?? ownerAmong(pods, uid);
      this.owners.set(nodeName, new Map(uids.map((uid) => [uid, ownerOf(uid)])));
      this.nodeChanged(nodeName);
    } catch (error) {
      log.warn({ node: nodeName, error: describeError(error) }, "could not find an OOM's victim");
      this.nextLookAt = clock.now() + GAP_AFTER_FAILURE;
    }
    this.looking.delete(nodeName);
    this.look(nodeName);
  }
}

function ownerAmong(pods: Pod[], uid: string): Owner {
  const victim = pods.find((pod) => pod.uid === uid);
  if (!victim) return {};
  const workload = label(workloadOf(victim));
  const candidates = pods.filter((pod) => !pod.finished || pod === victim);
  const own = candidates.filter((pod) => label(workloadOf(pod)) === workload);
  const share = roundShare(own.length / candidates.length);
  return { workload: oneLine(workload, LONGEST_NAME), share };
}
