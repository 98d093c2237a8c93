import { distinct } from '../../../../support/collections.js';
import { plural } from '../../../../support/text.js';
import { eachWorkload, type Check } from '../../check.js';
import { HOSTNAME, isFargate, ZONE } from '../../machines.js';
import type { AuditNode, SpreadRule, Workload } from '../../model.js';
import { isPlaceholder } from '../../workloads.js';
import { ownRules, suits } from './topology.js';

const DOMAIN_NAMES = new Map([
  [HOSTNAME, 'node'],
  [ZONE, 'zone'],
]);

export const hardConstraints: Check = {
  id: 'hard-constraints',
  severity: 'warning',
  scope: 'namespace',
  title: 'Hard constraints that leave a pod Pending after a loss',
  why: 'The scheduler keeps to the rule even when that means running fewer replicas.',
  fix: 'Make the rule a preference, give a spread constraint `nodeTaintsPolicy: Honor`, or add nodes that satisfy it.',
  run(cluster) {
    const nodes = cluster.nodes();
    const onFargate = new Set(nodes.filter(isFargate).map((node) => node.name));
    const workloads = cluster
      .workloads()
      .filter((each) => each.replicas && !isPlaceholder(each))
      .filter((each) => !onFargate.has(each.sample.nodeName));
    return eachWorkload(workloads, (each) => pinned(each, nodes) ?? tooStrict(each, nodes));
  },
};

function pinned({ sample }: Workload, nodes: AuditNode[]): string | undefined {
  if (!sample.nodeTerms) return undefined;
  const first = nodes.find((node) => suits(node, sample));
  if (!first) return 'no Ready, schedulable node suits its node selector or affinity';
  if (nodes.some((node) => node !== first && suits(node, sample))) return undefined;
  return `only ${first.name} suits its node selector or affinity`;
}

function tooStrict(workload: Workload, nodes: AuditNode[]): string | undefined {
  const { replicas = 0, sample } = workload;
  for (const rule of ownRules(workload).filter(({ hard }) => hard)) {
    const key = rule.topologyKey;
    const domains = distinct(nodes.map((n) => (suits(n, sample) ? n.labels[key] : undefined)));
    const places = placesIn(Math.max(domains.length - 1, 0), rule);
    if (places >= replicas) continue;
    const kind = rule.kind === 'spread' ? 'spread constraint' : 'anti-affinity';
    const domain = DOMAIN_NAMES.get(key) ?? `${key} value`;
    return `with 1 of ${plural(domains.length, domain)} lost, its ${kind} places ${places} of ${plural(replicas, 'replica')}`;
  }
  return undefined;
}

/** Unless taints are honoured, a dead domain still counts, with no pods, and caps all the others. */
function placesIn(survivors: number, rule: SpreadRule): number {
  if (rule.kind === 'antiAffinity') return survivors;
  return rule.honoursTaints && survivors >= rule.minDomains ? Infinity : survivors * rule.maxSkew;
}
