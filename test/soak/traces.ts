import type { Step } from '../../src/policy/steps/registry.js';
import { FINALIZER } from '../karpenter/port.js';
import type { Call } from '../lab/cloud/wire.js';
import type { KubeObject } from '../lab/kube.js';
import { LOAD_BALANCER_LABEL } from './faults.js';

// What a repair leaves to be seen, in AWS's calls and on a Node.

export const STEP_OF: Record<string, Step> = {
  RebootInstances: 'reboot',
  DetachInstances: 'replace',
  TerminateInstances: 'replace',
};
export const stepOf = ({ operation, params, dryRun }: Call): Step | undefined =>
  dryRun
    ? undefined
    : operation === 'SendCommand'
      ? params.Parameters.action[0]
      : STEP_OF[operation];

export const marksOn = ({ metadata, spec }: KubeObject) => [
  ...(spec.unschedulable ? ['a cordon'] : []),
  ...Object.keys(metadata.annotations ?? {}),
  ...(metadata.finalizers ?? []).filter((name) => name !== FINALIZER || metadata.deletionTimestamp),
  ...(LOAD_BALANCER_LABEL in metadata.labels ? [LOAD_BALANCER_LABEL] : []),
];
