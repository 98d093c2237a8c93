import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { OwnerReference } from '../cluster/model.js';
import { migrate } from './migration/status.js';
import { specSchema } from './spec.js';
import { statusSchema } from './status.js';

export const REPORT_RESOURCE = {
  group: 'node-remediator.dev',
  version: 'v1alpha1',
  kind: 'NodeIssueReport',
  plural: 'nodeissuereports',
} as const;

export const reportSchema = z.object({
  metadata: z.object({
    name: z.string(),
    uid: z.string().optional(),
    resourceVersion: z.string().optional(),
  }),
  spec: specSchema,
  status: statusSchema.optional(),
});

/** Opens a report of any release. */
export const storedReport = z.preprocess(migrate, reportSchema);

export type Report = z.infer<typeof reportSchema>;

/** For the `ownerReferences` of what Kubernetes is to delete with the report. */
export function referenceTo({ metadata: { name, uid = '' } }: Report): OwnerReference {
  const { group, version, kind } = REPORT_RESOURCE;
  return { apiVersion: `${group}/${version}`, kind, name, uid };
}

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 10);
}

/** Every replica derives the same name, and a reused node name gets another. */
export function reportName(node: { name: string; uid: string }): string {
  return `${node.name.slice(0, 200).replace(/[.-]+$/, '')}-${shortHash(node.uid)}`;
}

export type * from './actions.js';
export type * from './room.js';
export type * from './problem.js';
export type * from './spec.js';
export type * from './status.js';
export type * from './step-run.js';

export type * from './vacancy.js';
