import {
  keepsAnnotation,
  type LiveNode,
  type Node,
  type NodeChange,
} from '../../../src/cluster/model.js';
import { Conflict, type Cluster } from '../../../src/cluster/port.js';
import type { World } from '../world.js';
import { podView } from '../world/pod-cache.js';
import type { Replica } from '../world/replica.js';

const without = (object, ...keys: string[]) => {
  const copy = { ...object };
  for (const key of keys) delete copy[key];
  return copy;
};

function liveView(node?: LiveNode) {
  if (!node) return undefined;
  const kept = Object.entries(node.annotations).filter(([key]) => keepsAnnotation(key));
  return { ...node, annotations: Object.fromEntries(kept) };
}

const cachedView = (node?: LiveNode) =>
  node && without(liveView(node), 'resourceVersion', 'conditions', 'finalizers');

/** One replica's view of Kubernetes. */
export class SimCluster implements Cluster {
  private world: World;
  private cache = new Map<string, Node>();
  private seen = new Map<string, { node?: LiveNode; version: number }>();
  private events;
  private cachedPause;
  private listeners = [];
  private watches = new Set<{ nodeName: string; listener: () => void }>();

  constructor(private replica: Replica) {
    this.world = replica.world;
    const { byName, detectorEvents, pause } = this.world.nodes;
    for (const [name, node] of byName) this.cache.set(name, cachedView(node));
    this.events = new Map(detectorEvents);
    this.cachedPause = pause;
  }

  nodes = () => this.cache.values();
  node = (name) => this.cache.get(name);
  detectorEvents = (name) => this.events.get(name) ?? [];
  pause = () => this.cachedPause;
  onChange = (listener) => void this.listeners.push(listener);

  readNode = (name) => this.through(name, (effect) => this.read('readNode', name, effect));
  readPause = () => this.read('readPause', '', () => this.world.nodes.pause);
  listPods = (name, notOlderThan?) =>
    this.read('listPods', name, () => this.world.podCache.list(name, notOlderThan));
  listDnsPods = () =>
    this.read('listDnsPods', '', () => this.labelled('kube-system', 'k8s-app', 'kube-dns'));
  listLabelledPods = (namespace, { key, value }) =>
    this.read('listLabelledPods', namespace, () => this.labelled(namespace, key, value));
  listBudgets = (namespace) =>
    this.read('listBudgets', namespace, () => this.world.workloads.listBudgets(namespace));
  readDevices = () => this.read('readDevices', '', () => this.world.gpus.inventory());
  readVolume = (_namespace, claim) =>
    this.read('readVolume', claim, () => this.world.workloads.readVolume(claim));
  listClaimedVolumes = () =>
    this.read('listClaimedVolumes', '', () => {
      const { workloads } = this.world;
      return [...workloads.volumes.keys()].map((claim) => workloads.readVolume(claim));
    });
  listAttachedVolumes = (name) =>
    this.read('listAttachedVolumes', name, () =>
      [...this.world.workloads.attachments].filter(([, on]) => on === name).map(([claim]) => claim),
    );

  changeNode = (node, change) =>
    this.through(node.name, (effect) =>
      this.write('changeNode', node.name, () => {
        const stored = this.stored(node.name);
        if (stored?.resourceVersion !== node.resourceVersion) {
          throw new Conflict(`${node.name} has changed`);
        }
        this.witness(stored, change);
        this.world.nodes.patch(node.name, change);
        return effect();
      }),
    );

  deleteNode = ({ name, uid }) =>
    this.write('deleteNode', name, () => {
      if (this.stored(name)?.uid !== uid) return;
      this.world.timeline.act('deleteNode', this.world.machine(name));
      this.world.nodes.delete(name);
    });

  evict = (pod, options?) =>
    options?.dryRun
      ? this.read('tryEviction', pod.nodeName, () => this.world.workloads.tryEviction(pod))
      : this.write('evict', pod.nodeName, () =>
          this.world.workloads.evict(pod, options?.immediately ?? false),
        );

  hasAutoscaler = () =>
    this.read('hasAutoscaler', '', () =>
      this.world.workloads.of('cluster-autoscaler').some((pod) => pod.ready),
    );

  listMonitoringPods = () =>
    this.read('listMonitoringPods', '', () =>
      ['prometheus', 'alertmanager', 'kube-state-metrics'].flatMap((name) =>
        this.world.workloads.of(name).map(podView),
      ),
    );

  allowsSurge = ({ name }) =>
    this.read(
      'allowsSurge',
      name,
      () => this.world.workloads.of(name)[0]?.workload.deployment === 'rolling',
    );

  isStillWanted = (pod) =>
    this.read(
      'isStillWanted',
      pod.nodeName,
      () => !this.world.workloads.find(pod)?.workload.deleted,
    );

  setSurged = (pod, surged) =>
    this.write('setSurged', pod.nodeName, () => this.world.workloads.setSurged(pod, surged));

  createEvent = ({ name, uid }, event) =>
    this.write('createEvent', name, () => {
      this.world.timeline.note('event', `${name} ${event.reason}: ${event.message}`, true);
      this.world.nodes.events.push({ ...event, name, uid, at: this.world.clock.now() });
    });

  watchWorkloads = (nodeName, listener) => {
    const watch = { nodeName, listener };
    this.watches.add(watch);
    this.replica.watch('pods', () => this.watches.has(watch) && listener());
    return () => void this.watches.delete(watch);
  };

  private labelled(namespace: string, key: string, value: string) {
    return [...this.world.workloads.pods]
      .filter((pod) => pod.namespace === namespace && pod.labels[key] === value)
      .filter((pod) => !(pod.surged && key === 'pod-template-hash'))
      .map(podView);
  }

  get openWatches() {
    return this.watches.size;
  }

  nodeChanged(name: string) {
    const seen = this.snapshot(name);
    this.replica.watch('nodes', () => this.enter(name, seen));
  }

  detectorEventsChanged(name: string) {
    const events = this.world.nodes.detectorEvents.get(name);
    this.replica.watch('events', () => {
      this.events.set(name, events);
      this.emit({ kind: 'detectorEvent', name });
    });
  }

  pauseChanged() {
    const { pause } = this.world.nodes;
    this.replica.watch('pause', () => {
      this.cachedPause = pause;
      this.emit({ kind: 'pause' });
    });
  }

  workloadsChanged(nodeName: string) {
    for (const watch of this.watches) {
      if (watch.nodeName !== nodeName) continue;
      this.replica.watch('pods', () => this.watches.has(watch) && watch.listener());
    }
  }

  /** Enters each real difference that a patch makes in the timeline. */
  private witness(node: LiveNode, change: NodeChange) {
    const act = (kind, key?, value?) =>
      this.world.timeline.act(kind, this.world.machine(node.name), key, { value });
    if ((change.unschedulable ?? node.unschedulable) !== node.unschedulable) {
      act(change.unschedulable ? 'cordon' : 'uncordon');
    }
    for (const [field, verb] of [
      ['labels', 'label'],
      ['annotations', 'annotate'],
    ]) {
      for (const [key, value] of Object.entries(change[field] ?? {})) {
        if (value !== (node[field][key] ?? null))
          act(value === null ? `un${verb}` : verb, key, value);
      }
    }
    const before = node.taints.map(({ key }) => key);
    const after = change.taints?.map(({ key }) => key) ?? before;
    for (const key of after) if (!before.includes(key)) act('taint', key);
    for (const key of before) if (!after.includes(key)) act('untaint', key);
  }

  /** The API server's answers enter the cache too. */
  private async through(name: string, ask) {
    const seen = await ask(() => this.snapshot(name));
    this.enter(name, seen);
    return liveView(seen.node);
  }

  private snapshot(name: string) {
    return { node: this.stored(name), version: this.world.nodes.version };
  }

  private enter(name: string, { node, version }) {
    const known = this.seen.get(name);
    if (version <= known?.version) return;
    this.seen.set(name, { node, version });
    if (known && known.node === node) return;
    const view = cachedView(node);
    if (JSON.stringify(view) === JSON.stringify(this.cache.get(name))) return;
    if (view) this.cache.set(name, view);
    else this.cache.delete(name);
    this.emit({ kind: 'node', name });
  }

  private stored(name: string) {
    return this.world.nodes.byName.get(name);
  }

  private emit(change) {
    for (const listener of this.listeners) listener(change);
  }

  private read<T>(name: string, subject: string, effect: () => T) {
    return this.replica.call({ service: 'kubernetes', name, subject, writes: false }, effect);
  }

  private write<T>(name: string, subject: string, effect: () => T) {
    return this.replica.call({ service: 'kubernetes', name, subject, writes: true }, effect);
  }
}
