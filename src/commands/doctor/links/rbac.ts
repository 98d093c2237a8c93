import { z } from 'zod';
import { hasCode } from '../../../cluster/api/index.js';
import { DEVICE_RESOURCES } from '../../../cluster/devices.js';
import { LEASE_NAME } from '../../../cluster/kubernetes-lease.js';
import { PAUSE_CONFIG_MAP } from '../../../cluster/wire/index.js';
import { PLACEHOLDER } from '../../../cluster/workload.js';
import type { Config } from '../../../config/schema.js';
import { CANARY, ISOLATE_GPU, type Step } from '../../../policy/steps/registry.js';
import { REPORT_RESOURCE } from '../../../reports/schema.js';
import { distinct } from '../../../support/collections.js';
import { listSome } from '../../../support/text.js';
import { NAME } from '../../installation.js';
import { broken, ok, OutOfSight, type Finding } from '../finding.js';
import type { Inspection } from '../inspection.js';
import { namedSteps } from '../named-steps.js';

export interface Permission {
  verb: string;
  group?: string;
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
}

type Need = [verbs: string, on: Omit<Permission, 'verb'>];

const FOR_KARPENTER: Need[] = [
  ['get delete', { group: 'karpenter.sh', resource: 'nodeclaims' }],
  ['get', { group: 'karpenter.sh', resource: 'nodepools' }],
];

const FOR_SURGE: Need[] = [
  ['get', { group: 'apps', resource: 'deployments' }],
  ['get', { group: 'apps', resource: 'replicasets' }],
  ['patch', { resource: 'pods' }],
];

const FOR_ISOLATION: Need = [
  'list create delete',
  { group: 'resource.k8s.io', resource: 'devicetaintrules' },
];

function forJobs(namespace: string, { actions }: Config, named: Step[]): Need[] {
  const templates = distinct(Object.values(actions).map(({ job }) => job?.podTemplate));
  if (templates.length === 0 && !named.includes(CANARY)) return [];
  return [
    ['get create delete', { group: 'batch', resource: 'jobs', namespace }],
    ['get', { resource: 'pods', subresource: 'log', namespace }],
    ...templates.map((name): Need => ['get', { resource: 'podtemplates', namespace, name }]),
  ];
}

/** `named` has the steps of the hooks and the ladders. */
export function neededPermissions(namespace: string, config: Config, named: Step[]): Permission[] {
  const surges = [config, ...Object.values(config.pools)].some(({ drain }) => drain?.surge);
  const reports = { group: REPORT_RESOURCE.group, resource: REPORT_RESOURCE.plural };
  const leases = { group: 'coordination.k8s.io', resource: 'leases', namespace };
  const needs: Need[] = [
    ['get list watch patch delete', { resource: 'nodes' }],
    ['list watch', { resource: 'pods' }],
    ['create', { resource: 'pods', subresource: 'eviction' }],
    ['get', { resource: 'persistentvolumeclaims' }],
    ['get list', { resource: 'persistentvolumes' }],
    ['list', { group: 'policy', resource: 'poddisruptionbudgets' }],
    ['list watch', { group: 'storage.k8s.io', resource: 'volumeattachments' }],
    ...Object.values(DEVICE_RESOURCES).map(({ plural }): Need => [
      'list',
      { group: 'resource.k8s.io', resource: plural },
    ]),
    ['get list watch create update patch delete', reports],
    ['update', { ...reports, subresource: 'status' }],
    ['create', leases],
    ['get update', { ...leases, name: LEASE_NAME }],
    ['get list watch', { resource: 'configmaps', namespace, name: PAUSE_CONFIG_MAP }],
    ['list watch create', { resource: 'events', namespace: 'default' }],
    ['create delete', { resource: 'pods', namespace }],
    ['get', { group: 'scheduling.k8s.io', resource: 'priorityclasses', name: PLACEHOLDER }],
    ...(config.karpenter.enabled ? FOR_KARPENTER : []),
    ...(surges ? FOR_SURGE : []),
    ...forJobs(namespace, config, named),
    ...(named.includes(ISOLATE_GPU) ? [FOR_ISOLATION] : []),
  ];
  return needs.flatMap(([verbs, on]) => verbs.split(' ').map((verb) => ({ verb, ...on })));
}

const review = z.object({ status: z.object({ allowed: z.boolean() }) });

export async function checkRbac(inspection: Inspection): Promise<Finding> {
  const { namespace, inPod } = inspection;
  const account = inPod
    ? undefined
    : ((await inspection.pods.receiver())[0]?.serviceAccount ?? NAME);
  const who = account
    ? `the service account ${namespace}/${account}`
    : "this pod's service account";
  const needed = neededPermissions(
    namespace,
    await inspection.config(),
    await namedSteps(inspection),
  );
  const answers = await Promise.all(needed.map((each) => isAllowed(inspection, account, each)));
  const lacking = needed.filter((_, index) => !answers[index]).map(describe);
  if (lacking.length === 0) return ok(`${who} has all ${needed.length} permissions`);
  return broken(
    `${who} may not ${listSome(lacking, 6)}`,
    "Restore the chart's roles and bindings with `helm upgrade`, or from deploy/manifests/receiver.yaml. " +
      'If rules outside the chart name canary or isolate-gpu, list that step in grantSteps.',
  );
}

/** Without an account, asks about ourselves. A review is answered and not stored. */
async function isAllowed(
  { api, namespace, inPodCommand }: Inspection,
  account: string | undefined,
  resourceAttributes: Permission,
): Promise<boolean> {
  const kind = account ? 'SubjectAccessReview' : 'SelfSubjectAccessReview';
  const target = { apiVersion: 'authorization.k8s.io/v1', plural: `${kind.toLowerCase()}s` };
  const subject = account && {
    user: `system:serviceaccount:${namespace}:${account}`,
    groups: [
      'system:serviceaccounts',
      `system:serviceaccounts:${namespace}`,
      'system:authenticated',
    ],
  };
  const body = { apiVersion: target.apiVersion, kind, spec: { ...subject, resourceAttributes } };
  try {
    return (await api.create(target, body, review)).status.allowed;
  } catch (error) {
    throw hasCode(error, 403) ? new OutOfSight(error.message, inPodCommand) : error;
  }
}

function describe({ verb, resource, subresource, namespace }: Permission): string {
  return `${verb} ${resource}${subresource ? `/${subresource}` : ''}${namespace ? ` in ${namespace}` : ''}`;
}
