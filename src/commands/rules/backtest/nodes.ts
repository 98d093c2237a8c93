import type { Node } from '../../../cluster/model.js';
import type { Config } from '../../../config/schema.js';
import { OWNER_LABELS } from '../../../policy/ownership.js';
import type { Selector } from '../../../support/selector.js';
import type { Fleet } from './fleet.js';

const ZONE = 'topology.kubernetes.io/zone';

export interface Knowledge {
  fleet: Fleet;
  config: Config;
  /** What the rules' `node_selector` labels require. */
  selectors: Selector;
}

/** The Node as policy needs it. What Prometheus does not know counts as fit for a repair. */
export function toNode(name: string, { fleet, config, selectors }: Knowledge, time: number): Node {
  const { optIn, optOut, poolLabels } = config.nodes;
  const machine = fleet.machine(name, time);
  const wanted = [...optIn.selector, ...selectors];
  const selected = [...wanted, ...optOut.selector].map(({ key }) => key);
  const labels: Record<string, string> = {};
  for (const key of [...selected, ...poolLabels, ...OWNER_LABELS, ZONE]) {
    const value = fleet.label(name, key, time);
    if (value !== undefined) labels[key] = value;
  }
  for (const { key, operator, values } of wanted) {
    const isNeeded = operator === 'In' || operator === 'Exists';
    if (isNeeded && !fleet.knowsOf(name, key)) labels[key] ??= values[0] ?? '';
  }
  return {
    name,
    uid: `${name} ${machine?.from ?? ''}`,
    createdAt: machine?.created ?? -Infinity,
    deleting: false,
    labels,
    annotations: {},
    providerId: 'i-00000000',
    unschedulable: false,
    taints: [],
    ready: 'True',
    trueConditions: [],
    bootId: '',
    osImage: '',
    internalIp: '',
    allocatable: {},
  };
}
