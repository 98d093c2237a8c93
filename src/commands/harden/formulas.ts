import { GIB, MIB, type Amounts } from './quantities.js';

export interface Machine extends Amounts {
  maxPods: number;
}

export type Table = Record<string, string>;

/** The fields of a KubeletConfiguration that `harden` sets. */
export interface Settings {
  maxPods?: number;
  kubeReserved: Table;
  systemReserved: Table;
  evictionHard: Table;
  evictionSoft: Table;
  evictionSoftGracePeriod: Table;
  evictionMaxPodGracePeriod: number;
  enforceNodeAllocatable?: string[];
  kubeReservedCgroup?: string;
  systemReservedCgroup?: string;
}

/** The EKS AMI runs the kubelet and containerd in runtime.slice, and the rest in system.slice. */
export const ENFORCEMENT = {
  enforceNodeAllocatable: ['pods', 'kube-reserved', 'system-reserved'],
  kubeReservedCgroup: '/runtime.slice',
  systemReservedCgroup: '/system.slice',
};

/** The percentage reserved of the first core, the second, the next two and the rest. */
type CpuRates = [number, number, number, number];

/**
 * The formulas that Azure Kubernetes Service publishes for its hardened nodes:
 * https://learn.microsoft.com/azure/aks/node-hardening
 */
export function recommend({ cpu, memory, maxPods }: Machine): Settings {
  const mebibytes = memory / MIB;
  const forKubelet = Math.min(35 * maxPods + Math.max(250, mebibytes / 50), mebibytes / 4);
  const forSystem = 200 + 100 * Math.floor(memory / (32 * GIB));
  const forCni = 100;
  const { hard, soft } = memoryThresholds(memory);
  return {
    kubeReserved: { cpu: `${cpuShare(cpu, [6, 4, 2, 1])}m`, memory: `${Math.floor(forKubelet)}Mi` },
    systemReserved: { cpu: '100m', memory: `${forSystem + forCni}Mi`, 'ephemeral-storage': '1Gi' },
    evictionHard: {
      'memory.available': hard,
      'nodefs.available': '10%',
      'nodefs.inodesFree': '5%',
      // As on the EKS AMI, no imagefs threshold: the usual 15% is where image collection starts.
    },
    evictionSoft: {
      'memory.available': soft,
      'nodefs.available': '12%',
      'nodefs.inodesFree': '7%',
    },
    evictionSoftGracePeriod: {
      'memory.available': '30s',
      'nodefs.available': '2m',
      'nodefs.inodesFree': '2m',
    },
    evictionMaxPodGracePeriod: 60,
  };
}

/** EKS gives a managed node group no more pods than this, however many addresses it has. */
export function inManagedGroup(machine: Machine): Machine {
  return { ...machine, maxPods: Math.min(machine.maxPods, machine.cpu < 30_000 ? 110 : 250) };
}

/** What the EKS AMI withholds from pods when left alone, with its 100Mi eviction threshold. */
export function withheldByDefault({ cpu, maxPods }: Machine): Amounts {
  return { cpu: cpuShare(cpu, [6, 1, 0.5, 0.25]), memory: (11 * maxPods + 255 + 100) * MIB };
}

function memoryThresholds(memory: number): { hard: string; soft: string } {
  if (memory <= 8 * GIB) return { hard: '250Mi', soft: '500Mi' };
  if (memory < 32 * GIB) return { hard: '375Mi', soft: '750Mi' };
  return { hard: '512Mi', soft: '1Gi' };
}

function cpuShare(cpu: number, [first, second, next, rest]: CpuRates): number {
  const between = (from: number, to: number): number => Math.max(Math.min(cpu, to) - from, 0);
  const hundredths =
    first * between(0, 1000) +
    second * between(1000, 2000) +
    next * between(2000, 4000) +
    rest * between(4000, Infinity);
  return Math.floor(hundredths / 100);
}
