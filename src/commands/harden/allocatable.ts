import type { AuditNode } from '../audit/model.js';
import type { Machine, Settings } from './formulas.js';
import { readBytes, readCpu, readThreshold, resolve, type Amounts } from './quantities.js';

export const DEFAULT_MAX_PODS = 110;

export function reportsCapacity({ capacity }: AuditNode): boolean {
  return Boolean(capacity.cpu && capacity.memory);
}

export function machineOf({ capacity }: AuditNode): Machine {
  const { cpu = 0, memory = 0, pods = DEFAULT_MAX_PODS } = capacity;
  return { cpu, memory, maxPods: pods };
}

/** The kubelet takes huge pages off allocatable memory too, but they protect nothing. */
export function hugePagesOn({ capacity }: AuditNode): number {
  return Object.entries(capacity)
    .filter(([name]) => name.startsWith('hugepages-'))
    .reduce((sum, [, bytes]) => sum + bytes, 0);
}

/** Capacity less allocatable: both reservations and the hard eviction threshold. */
export function withheldOn(node: AuditNode): Amounts {
  const { cpu = 0, memory = 0 } = node.allocatable;
  return less(machineOf(node), { cpu, memory: memory + hugePagesOn(node) });
}

export function withheldBy(settings: Settings, machine: Machine): Amounts {
  const { kubeReserved: kube, systemReserved: system, evictionHard } = settings;
  const threshold = readThreshold('evictionHard', evictionHard['memory.available'] ?? '0%');
  return {
    cpu: readCpu('kubeReserved', kube.cpu ?? '0') + readCpu('systemReserved', system.cpu ?? '0'),
    memory:
      readBytes('kubeReserved', kube.memory ?? '0') +
      readBytes('systemReserved', system.memory ?? '0') +
      resolve(threshold, machine.memory),
  };
}

export function less(whole: Amounts, part: Amounts): Amounts {
  return { cpu: whole.cpu - part.cpu, memory: whole.memory - part.memory };
}
