import { closest } from '../../../files/suggest.js';
import { errorAt, type Place, sameWord } from '../../../files/tree.js';
import { type Policy, warn } from './policy.js';

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

/** What the monitors in deploy/detector/ count. */
export const SHIPPED_REASONS = words(`
  OOMKilling ContainerOOMKilling KernelOops TaskHung SoftLockup UnregisterNetDevice
  ConntrackTableFull Ext4Error Ext4Warning IOError MemoryReadError CperHardwareErrorCorrected
  CperHardwareErrorRecoverable CperHardwareErrorFatal RuntimeHung XfsHasShutdown
  FilesystemIsReadOnly PLEGUnhealthy PodSandboxNotFound FDPressure ThreadPressure ConntrackFull
  FrequentKubeletRestart FrequentContainerdRestart FrequentDockerRestart KubeletUnhealthy
  ContainerRuntimeUnhealthy SystemdOffline NTPIsDown
  EnaReset GPUBroken GPUNeedsReset GPUXid NvmeTimeout PodsOOMKilling VolumeFailed VolumeShutDown`);

/** What only node-problem-detector's own monitors count. */
const STOCK_REASONS = words(`
  DockerHung CorruptDockerImage DockerContainerStartupFailure CorruptDockerOverlay2 KubeletStart
  DockerStart ContainerdStart ContainerdUnhealthy DockerUnhealthy DNSUnreachable
  IPTablesVersionsMismatch DiskBadBlock CCPPCrash UncaughtException XorgCrash VMcore
  ContainerCreationFailed CorruptContainerImageLayer HCSEmptyLayerchain
  WindowsDefenderThreatsDetected KubeProxyUnhealthy`);

/** Conditions that are counted under another name. */
const CONDITIONS = new Map([
  ['ReadonlyFilesystem', 'FilesystemIsReadOnly'],
  ['KernelDeadlock', 'RuntimeHung'],
  ['XfsShutdown', 'XfsHasShutdown'],
  ['NTPProblem', 'NTPIsDown'],
  ['FrequentUnregisterNetDevice', 'UnregisterNetDevice'],
]);

const REASONS = [...SHIPPED_REASONS, ...STOCK_REASONS];

/** Mends the letter case only: any other guess could start repairs that nobody has seen before. */
export function readReason(typed: string, place: Place, policy: Policy): string {
  const known = [...REASONS, ...CONDITIONS.keys()].find((each) => sameWord(each, typed));
  const reason = known ?? typed.trim();
  if (!/^\w[\w .:/-]{0,62}$/.test(reason)) {
    throw errorAt(place, `expected a detector's reason such as KernelOops, found "${typed}"`);
  }
  if (reason !== typed.trim()) warn(policy, place, `"${typed}" is read as ${reason}`);
  const doubt = doubtAbout(reason);
  if (doubt) warn(policy, place, doubt);
  return reason;
}

function doubtAbout(reason: string): string | undefined {
  if (reason === 'OOMKilling') {
    return (
      "OOMKilling is not counted under the detector's stock patterns, which also match a " +
      'container that exceeds its own limit; use the monitors in deploy/detector/'
    );
  }
  if (SHIPPED_REASONS.includes(reason)) return undefined;
  if (STOCK_REASONS.includes(reason)) {
    return `the monitors in deploy/detector/ never emit ${reason}; keep the stock one that does`;
  }
  const meant = CONDITIONS.get(reason) ?? closest(reason, REASONS);
  const hint = meant ? `; did you mean "${meant}"?` : '';
  return `no known detector emits the reason ${reason}, so it counts only with a monitor of your own${hint}`;
}
