import type { Check } from '../check.js';
import { dnsAutoscaling } from './dns/dns-autoscaling.js';
import { dnsBudget } from './dns/dns-budget.js';
import { dnsMetrics } from './dns/dns-metrics.js';
import { dnsReplicas } from './dns/dns-replicas.js';
import { dnsSpread } from './dns/dns-spread.js';
import { nodeLocalDns } from './dns/node-local-dns.js';
import { deprecatedAmi } from './nodes/deprecated-ami.js';
import { drain } from './nodes/drain.js';
import { lowReservation } from './nodes/low-reservation.js';
import { noReservation } from './nodes/no-reservation.js';
import { nodeCount } from './nodes/node-count.js';
import { nodeGroup } from './nodes/node-group.js';
import { nodeZones } from './nodes/node-zones.js';
import { problemDetector } from './nodes/problem-detector.js';
import { blockingBudget } from './placement/blocking-budget.js';
import { hardConstraints } from './placement/hard-constraints.js';
import { localTraffic } from './placement/local-traffic.js';
import { overlappingBudgets } from './placement/overlapping-budgets.js';
import { sharedNode } from './placement/shared-node.js';
import { sharedZone } from './placement/shared-zone.js';
import { singleReplica } from './placement/single-replica.js';
import { volumeZone } from './placement/volume-zone.js';
import { bestEffort } from './resources/best-effort.js';
import { cpuLimit } from './resources/cpu-limit.js';
import { limitRange } from './resources/limit-range.js';
import { memoryOvercommit } from './resources/memory-overcommit.js';
import { missingMemoryLimit } from './resources/missing-memory-limit.js';
import { missingRequests } from './resources/missing-requests.js';
import { resourceQuota } from './resources/resource-quota.js';
import { autoscaler } from './scaling/autoscaler.js';
import { autoscalerBalance } from './scaling/autoscaler-balance.js';
import { autoscalerDiscovery } from './scaling/autoscaler-discovery.js';
import { autoscalerLocalStorage } from './scaling/autoscaler-local-storage.js';
import { spareCapacity } from './scaling/spare-capacity.js';

export const CHECKS: Check[] = [
  nodeCount,
  nodeZones,
  nodeGroup,
  deprecatedAmi,
  problemDetector,
  noReservation,
  lowReservation,
  drain,
  autoscaler,
  autoscalerDiscovery,
  autoscalerBalance,
  autoscalerLocalStorage,
  spareCapacity,
  singleReplica,
  sharedNode,
  sharedZone,
  localTraffic,
  hardConstraints,
  volumeZone,
  blockingBudget,
  overlappingBudgets,
  missingRequests,
  missingMemoryLimit,
  memoryOvercommit,
  cpuLimit,
  bestEffort,
  resourceQuota,
  limitRange,
  dnsReplicas,
  dnsSpread,
  dnsBudget,
  dnsMetrics,
  dnsAutoscaling,
  nodeLocalDns,
];
