import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { toTimestamp } from '../support/clock.js';
import type { Log } from '../support/log.js';
import { check } from './api/check.js';
import {
  ATTACHMENTS,
  BUDGETS,
  CLAIMS,
  CONFIG_MAPS,
  EVENTS,
  field,
  hasCode,
  NODES,
  PODS,
  VOLUMES,
  type ApiClient,
} from './api/index.js';
import { Cache } from './cache/cache.js';
import { Listeners } from './cache/listeners.js';
import { Reflector, type Timing } from './cache/reflector.js';
import { orConflict } from './conflict.js';
import { DETECTOR_EVENT_SELECTOR, DetectorEvents } from './detector-events.js';
import { listDevices } from './devices.js';
import { evict } from './eviction.js';
import type {
  Budget,
  DetectorEvent,
  DeviceInventory,
  LiveNode,
  Node,
  NodeChange,
  NodeEvent,
  Pause,
  Pod,
  Volume,
} from './model.js';
import type { Cluster, ClusterChange, Eviction } from './port.js';
import { COMPONENT, NODE_EVENT_NAMESPACE } from './wire/event.js';
import type { Identity } from './workload.js';
import { allowsSurge, isStillWanted, setSurged } from './surge.js';
import { watchWorkloads } from './workload-watch.js';
import * as wire from './wire/index.js';

export interface ClusterOptions {
  api: ApiClient;
  /** Holds the pause ConfigMap. */
  namespace: string;
  log: Log;
  timing?: Timing;
  /** While this is true, changes to Nodes may be read half a second late. */
  isIdle?: () => boolean;
}

/** Nearly all of an idle replica's work is the Nodes' heartbeats. */
const IDLE_REST = 500;

const NODE_EVENTS = { ...EVENTS, namespace: NODE_EVENT_NAMESPACE };

export class KubernetesCluster implements Cluster {
  private readonly api: ApiClient;
  private readonly listeners: Listeners<ClusterChange>;
  private readonly nodeCache: Cache<Node>;
  private readonly pauseCache: Cache<Pause>;
  private readonly events: DetectorEvents;
  private readonly reflectors: Record<'nodes' | 'pause' | 'events', Reflector>;
  private readonly workloadWatches = new Set<() => void>();

  constructor(private readonly options: ClusterOptions) {
    const { api, namespace, log, timing, isIdle } = options;
    this.api = api;
    this.listeners = new Listeners(log);
    this.nodeCache = new Cache({
      kind: 'Node',
      schema: wire.nodeSchema,
      log,
      onChange: (name) => this.listeners.tell({ kind: 'node', name }),
    });
    this.pauseCache = new Cache({
      kind: 'ConfigMap',
      schema: wire.pauseSchema,
      log,
      onChange: () => this.listeners.tell({ kind: 'pause' }),
    });
    this.events = new DetectorEvents(log, (name) =>
      this.listeners.tell({ kind: 'detectorEvent', name }),
    );

    const optional = { api, log, timing, optional: true };
    const rest = (): number => (isIdle?.() ? IDLE_REST : 0);
    this.reflectors = {
      nodes: new Reflector(this.nodeCache, { api, log, timing, rest, collection: NODES }),
      pause: new Reflector(this.pauseCache, {
        ...optional,
        collection: { ...CONFIG_MAPS, namespace },
        selection: { fieldSelector: field('metadata.name', '=', wire.PAUSE_CONFIG_MAP) },
      }),
      events: new Reflector(this.events, {
        ...optional,
        collection: NODE_EVENTS,
        selection: { fieldSelector: DETECTOR_EVENT_SELECTOR },
      }),
    };
  }

  /** Resolves when the Nodes are cached. Waits out an outage, but throws if it is refused them. */
  async start(): Promise<void> {
    try {
      await Promise.all(Object.values(this.reflectors).map((each) => each.start()));
    } catch (cause) {
      this.stop();
      throw new Error('cannot list Nodes', { cause });
    }
  }

  stop(): void {
    for (const reflector of Object.values(this.reflectors)) reflector.stop();
    for (const end of this.workloadWatches) end();
  }

  healthy(): boolean {
    return this.reflectors.nodes.healthy();
  }

  nodes(): Iterable<Node> {
    return this.nodeCache.values();
  }

  node(name: string): Node | undefined {
    return this.nodeCache.get(name);
  }

  detectorEvents(nodeName: string): DetectorEvent[] {
    return this.events.of(nodeName);
  }

  pause(): Pause | undefined {
    return this.pauseCache.get(wire.PAUSE_CONFIG_MAP);
  }

  onChange(listener: (change: ClusterChange) => void): void {
    this.listeners.add(listener);
  }

  async readNode(name: string): Promise<LiveNode | undefined> {
    const read = (): Promise<unknown> => this.api.get({ ...NODES, name }, z.unknown());
    const object = await this.nodeCache.readThrough(name, read);
    return object === undefined ? undefined : check(NODES, wire.liveNodeSchema, object);
  }

  async readPause(): Promise<Pause | undefined> {
    const item = { ...CONFIG_MAPS, namespace: this.options.namespace, name: wire.PAUSE_CONFIG_MAP };
    const read = (): Promise<unknown> => this.api.get(item, z.unknown());
    const object = await this.pauseCache.readThrough(item.name, read);
    return object === undefined ? undefined : check(item, wire.pauseSchema, object);
  }

  async changeNode(node: LiveNode, change: NodeChange): Promise<LiveNode> {
    const { labels, annotations, unschedulable, taints, finalizers } = change;
    const patch = {
      metadata: { resourceVersion: node.resourceVersion, labels, annotations, finalizers },
      spec: { unschedulable, taints },
    };
    const item = { ...NODES, name: node.name };
    const object = await orConflict(this.api.mergePatch(item, patch, z.unknown()));
    this.nodeCache.record(object);
    return check(NODES, wire.liveNodeSchema, object);
  }

  async deleteNode({ name, uid }: Pick<Node, 'name' | 'uid'>): Promise<void> {
    try {
      await this.api.delete({ ...NODES, name }, { uid });
    } catch (error) {
      if (!hasCode(error, 409)) throw error;
    }
  }

  /** A consistent list may have etcd read every pod of the cluster, so the cache is tried first. */
  async listPods(nodeName: string, notOlderThan?: string): Promise<Pod[]> {
    const fieldSelector = field('spec.nodeName', '=', nodeName);
    if (notOlderThan !== undefined) {
      const pods: Pod[] = [];
      let version = NaN;
      const options = { fieldSelector, cached: true };
      for await (const page of this.api.pages(PODS, wire.podSchema, options)) {
        pods.push(...page.items);
        version = Number(page.resourceVersion);
      }
      if (version >= Number(notOlderThan)) return pods;
    }
    return this.api.listAll(PODS, wire.podSchema, { fieldSelector });
  }

  listDnsPods(): Promise<Pod[]> {
    return this.listLabelledPods('kube-system', { key: 'k8s-app', value: 'kube-dns' });
  }

  listLabelledPods(namespace: string, label: { key: string; value: string }): Promise<Pod[]> {
    return this.api.listAll({ ...PODS, namespace }, wire.podSchema, {
      labelSelector: `${label.key}=${label.value}`,
      cached: true,
    });
  }

  listBudgets(namespace: string): Promise<Budget[]> {
    return this.api.listAll({ ...BUDGETS, namespace }, wire.budgetSchema);
  }

  async readVolume(namespace: string, claim: string): Promise<Volume | undefined> {
    const bound = await this.api.get({ ...CLAIMS, namespace, name: claim }, wire.claimSchema);
    if (!bound?.volumeName) return undefined;
    return this.api.get({ ...VOLUMES, name: bound.volumeName }, wire.volumeSchema);
  }

  async readDevices(): Promise<DeviceInventory> {
    try {
      return await listDevices(this.api);
    } catch (error) {
      if (hasCode(error, 403, 404)) return { devices: [], claims: [] };
      throw error;
    }
  }

  async listClaimedVolumes(): Promise<Volume[]> {
    return (await this.api.listAll(VOLUMES, wire.claimedVolumeSchema, { cached: true })).flat();
  }

  async listAttachedVolumes(nodeName: string): Promise<string[]> {
    const names: string[] = [];
    for await (const each of this.api.list(ATTACHMENTS, wire.attachmentSchema)) {
      if (each.nodeName === nodeName && each.volumeName) names.push(each.volumeName);
    }
    return names;
  }

  evict(pod: Pod, options?: { immediately?: boolean; dryRun?: boolean }): Promise<Eviction> {
    return evict(this.api, pod, options);
  }

  async hasAutoscaler(): Promise<boolean> {
    return (await this.listNamed('aws-cluster-autoscaler,cluster-autoscaler')).some(
      (pod) => pod.ready,
    );
  }

  listMonitoringPods(): Promise<Pod[]> {
    return this.listNamed('prometheus,alertmanager,kube-state-metrics');
  }

  /** Helm charts use the first label, and plain manifests the second. */
  private async listNamed(names: string): Promise<Pod[]> {
    const list = (key: string): Promise<Pod[]> =>
      this.api.listAll(PODS, wire.podSchema, {
        labelSelector: `${key} in (${names})`,
        cached: true,
      });
    return (await Promise.all(['app.kubernetes.io/name', 'app'].map(list))).flat();
  }

  allowsSurge(deployment: Identity): Promise<boolean> {
    return allowsSurge(this.api, deployment);
  }

  isStillWanted(pod: Pod): Promise<boolean> {
    return isStillWanted(this.api, pod);
  }

  setSurged(pod: Pod, surged: boolean): Promise<undefined> {
    return setSurged(this.api, pod, surged);
  }

  watchWorkloads(nodeName: string, listener: () => void): () => void {
    const close = watchWorkloads(this.options, nodeName, listener);
    const end = (): void => {
      close();
      this.workloadWatches.delete(end);
    };
    this.workloadWatches.add(end);
    return end;
  }

  async createEvent({ name, uid }: Pick<Node, 'name' | 'uid'>, event: NodeEvent): Promise<void> {
    const now = Date.now();
    // The time in the name keeps the Events of one second in order.
    const suffix = now.toString(16) + randomBytes(4).toString('hex');
    const body = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${suffix}` },
      involvedObject: { apiVersion: 'v1', kind: 'Node', name, uid },
      source: { component: COMPONENT },
      firstTimestamp: toTimestamp(now),
      lastTimestamp: toTimestamp(now),
      count: 1,
      ...event,
    };
    await this.api.create(NODE_EVENTS, body, z.unknown());
  }
}
