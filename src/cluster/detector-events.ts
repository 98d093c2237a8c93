import { isDeepStrictEqual } from 'node:util';
import { fairShare } from '../support/collections.js';
import type { Log } from '../support/log.js';
import { describeMismatch } from './api/errors.js';
import { field } from './api/resources.js';
import { compact } from './cache/compact.js';
import type { Sink } from './cache/reflector.js';
import type { DetectorEvent } from './model.js';
import { COMPONENT, type NodeEventRecord, nodeEventSchema } from './wire/event.js';

/** Detectors name their monitors freely, so it is the others that are listed. */
const NOT_DETECTORS = [
  COMPONENT,
  'kubelet',
  'kube-proxy',
  'node-controller',
  'cidrAllocator',
  'cloud-node-controller',
  'cloud-node-lifecycle-controller',
  'route_controller',
  'service-controller',
  'vpc-resource-controller',
  'cluster-autoscaler',
  'karpenter',
  'eks-auto-mode/compute',
];

export const DETECTOR_EVENT_SELECTOR = [
  field('involvedObject.kind', '=', 'Node'),
  ...NOT_DETECTORS.map((source) => field('source', '!=', source)),
].join(',');

const KEPT_PER_NODE = 8;

type ByNode = Map<string, NodeEventRecord[]>;

/** Each node's newest detector Events of every reason, for as long as the API server keeps them. */
export class DetectorEvents implements Sink {
  private byNode: ByNode = new Map();

  constructor(
    private readonly log: Log,
    private readonly onChange: (nodeName: string) => void,
  ) {}

  /** Oldest first. */
  of(nodeName: string): DetectorEvent[] {
    return (this.byNode.get(nodeName) ?? []).map((record) => record.event);
  }

  changed(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: unknown): void {
    const record = this.parse(object);
    if (!record) return;
    apply(this.byNode, record, type !== 'DELETED');
    if (type !== 'DELETED') this.onChange(record.nodeName);
  }

  beginList(): { add(object: unknown): void; finish(): void } {
    const listed: ByNode = new Map();
    return {
      add: (object) => {
        const record = this.parse(object);
        if (record) apply(listed, record, true);
      },
      finish: () => {
        const before = this.byNode;
        this.byNode = listed;
        for (const [nodeName, records] of listed) {
          if (!isDeepStrictEqual(records, before.get(nodeName))) this.onChange(nodeName);
        }
      },
    };
  }

  private parse(object: unknown): NodeEventRecord | undefined {
    const parsed = nodeEventSchema.safeParse(object);
    if (parsed.success) {
      return NOT_DETECTORS.includes(parsed.data.source) ? undefined : compact(parsed.data);
    }
    this.log.warn({ error: describeMismatch(parsed.error) }, 'skipped an Event that is not valid');
    return undefined;
  }
}

function apply(byNode: ByNode, record: NodeEventRecord, exists: boolean): void {
  const records = (byNode.get(record.nodeName) ?? []).filter(({ name }) => name !== record.name);
  if (exists) records.push(record);
  records.sort((a, b) => a.event.lastSeen - b.event.lastSeen).reverse();
  const kept = fairShare(records, ({ event }) => event.reason, KEPT_PER_NODE).reverse();
  if (kept.length > 0) byNode.set(record.nodeName, kept);
  else byNode.delete(record.nodeName);
}
