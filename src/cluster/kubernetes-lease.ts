import { z } from 'zod';
import { type Millis, toTimestamp } from '../support/clock.js';
import { SECOND } from '../support/duration.js';
import { type ApiClient, LEASES } from './api/index.js';
import { orConflict } from './conflict.js';
import type { Lease, LeaseStore } from './election.js';
import { stringMap, time } from './wire/common.js';

export const LEASE_NAME = 'node-remediator';
const DRY_RUN = 'node-remediator.dev/dry-run';

/** Short enough for a second attempt while a lease of the usual 15 seconds is still held. */
const DEFAULT_TIMEOUT = 4 * SECOND;

const leaseSchema: z.ZodType<Lease> = z
  .object({
    metadata: z.object({ resourceVersion: z.string(), annotations: stringMap }),
    spec: z
      .object({
        holderIdentity: z.string().nullish(),
        leaseDurationSeconds: z.number().nullish(),
        acquireTime: time,
        renewTime: time,
        leaseTransitions: z.number().nullish(),
      })
      .prefault({}),
  })
  .transform(({ metadata, spec }) => ({
    holder: spec.holderIdentity ?? '',
    duration: (spec.leaseDurationSeconds ?? 0) * SECOND,
    acquiredAt: spec.acquireTime ?? 0,
    renewedAt: spec.renewTime ?? 0,
    transitions: spec.leaseTransitions ?? 0,
    resourceVersion: metadata.resourceVersion,
    dryRun: DRY_RUN in metadata.annotations ? metadata.annotations[DRY_RUN] === 'true' : undefined,
  }));

interface LeaseOptions {
  api: ApiClient;
  namespace: string;
  timeout?: number;
  /** Of the receiver that writes it. */
  dryRun?: boolean;
}

export class KubernetesLease implements LeaseStore {
  constructor(private readonly options: LeaseOptions) {}

  read(): Promise<Lease | undefined> {
    const { api, namespace, timeout = DEFAULT_TIMEOUT } = this.options;
    return api.get({ ...LEASES, namespace, name: LEASE_NAME }, leaseSchema, { timeout });
  }

  write(lease: Lease): Promise<Lease> {
    const { api, namespace, dryRun, timeout = DEFAULT_TIMEOUT } = this.options;
    const annotations = { [DRY_RUN]: dryRun?.toString() };
    const leases = { ...LEASES, namespace };
    const body = {
      apiVersion: LEASES.apiVersion,
      kind: 'Lease',
      metadata: { name: LEASE_NAME, resourceVersion: lease.resourceVersion, annotations },
      spec: {
        holderIdentity: lease.holder,
        leaseDurationSeconds: Math.ceil(lease.duration / SECOND),
        acquireTime: toMicroTime(lease.acquiredAt),
        renewTime: toMicroTime(lease.renewedAt),
        leaseTransitions: lease.transitions,
      },
    };
    // A 404 on creation means that the namespace is missing, which must be told.
    return lease.resourceVersion === undefined
      ? orConflict(api.create(leases, body, leaseSchema, { timeout }), [409])
      : orConflict(api.replace({ ...leases, name: LEASE_NAME }, body, leaseSchema, { timeout }));
  }
}

/** The API server takes exactly six fractional digits. */
function toMicroTime(time: Millis): string {
  return toTimestamp(time).replace('Z', '000Z');
}
