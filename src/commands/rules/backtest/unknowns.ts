import { poolKeys } from '../../../cluster/machine.js';
import type { Config } from '../../../config/schema.js';
import { OWNER_LABELS } from '../../../policy/ownership.js';
import { formatDuration } from '../../../support/duration.js';
import { selectorsOf, type Episode } from './episodes.js';
import type { Fleet } from './fleet.js';
import type { Range } from './prometheus.js';

export function alwaysUnknown({ step }: Range): string[] {
  return [
    'What a repair would have changed. A restart, action, reboot or replacement counts as having cured ' +
      'its alert, and later alerts come as they did.',
    'How long repairs take. Here they take no time, so with limits.maxConcurrent real ones start ' +
      'later, and some never do.',
    'Silences, pauses, disruption budgets, drains that cannot finish, machines without SSM, hooks, ' +
      'and what AWS would have answered.',
    `What happened between evaluations, which are ${formatDuration(step)} apart (--step).`,
  ];
}

export function unknownAboutNodes(fleet: Fleet, config: Config, episodes: Episode[]): string[] {
  const { optIn, optOut, poolLabels } = config.nodes;
  const unknown = (selector: { key: string }[]): string =>
    [...new Set(selector.map(({ key }) => key))].filter((key) => !fleet.knows(key)).join(', ');
  const [inKeys, outKeys] = [unknown(optIn.selector), unknown(optOut.selector)];
  const selected = unknown(selectorsOf(episodes));
  return [
    fleet.machines.length === 0 &&
      "The cluster's size: no series lists its nodes, so any three sick nodes open a breaker.",
    !fleet.machines.some(({ created }) => created) &&
      'The age of nodes: without kube_node_created, none counts as new.',
    inKeys && `Which nodes opted in: kube_node_labels has no ${inKeys}, so all count as opted in.`,
    outKeys && `Which nodes opted out: kube_node_labels has no ${outKeys}, so none does.`,
    selected && `node_selector: kube_node_labels has no ${selected}, so every node matches on it.`,
    !poolKeys(poolLabels).some((key) => fleet.knows(key)) &&
      'Pools: kube_node_labels has no pool label, so all nodes count as one pool.',
    !OWNER_LABELS.some((key) => fleet.knows(key)) &&
      'Karpenter and Auto Mode: kube_node_labels has none of their labels, so no node counts as theirs.',
    config.karpenter.enabled &&
      'NodePool budgets, static pools and protecting annotations: none of them holds a repair back here.',
  ].flatMap((line) => (line ? [line] : []));
}
