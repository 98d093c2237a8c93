import { z } from 'zod';
import {
  budgetSchema,
  metadataSchema,
  nodeSchema,
  resourcesSchema,
  selectorOf,
  stringMap,
  text,
  volumeSchema,
} from '../../../cluster/wire/index.js';
import type { Identity } from '../../../cluster/workload.js';
import type { AuditBudget, AuditNode, AuditVolume, LocalService, Namespace } from '../model.js';
import { acceptsSchema } from './accepts.js';

const count = z.number().default(0);

export const auditNodeSchema: z.ZodType<AuditNode> = nodeSchema.and(
  z
    .object({
      metadata: acceptsSchema,
      status: z.object({ capacity: resourcesSchema }).prefault({}),
    })
    .transform(({ metadata, status }) => ({ accepts: metadata, capacity: status.capacity })),
);

export const auditBudgetSchema: z.ZodType<AuditBudget> = budgetSchema.and(
  z
    .object({
      metadata: acceptsSchema,
      status: z.object({ currentHealthy: count }).prefault({}),
    })
    .transform(({ metadata, status }) => ({ accepts: metadata, ...status })),
);

/** Empty for any other Service. */
export const localServiceSchema: z.ZodType<LocalService[]> = z
  .object({
    metadata: metadataSchema,
    spec: z.object({ externalTrafficPolicy: text, selector: stringMap }).prefault({}),
  })
  .transform(({ metadata, spec }) => {
    const { namespace, name } = metadata;
    const selector = selectorOf(spec.selector);
    if (spec.externalTrafficPolicy !== 'Local' || selector.length === 0) return [];
    return [{ namespace, name, selector, accepts: acceptsSchema.parse(metadata) }];
  });

const EBS_DRIVERS = ['ebs.csi.aws.com', 'ebs.csi.eks.amazonaws.com'];

export const auditVolumeSchema: z.ZodType<AuditVolume> = volumeSchema.and(
  z
    .object({
      spec: z.object({
        csi: z.object({ driver: text }).prefault({}),
        awsElasticBlockStore: z.object({}).nullish(),
      }),
    })
    .transform(({ spec }) => ({
      ebs: EBS_DRIVERS.includes(spec.csi.driver) || Boolean(spec.awsElasticBlockStore),
    })),
);

export const namespaceSchema: z.ZodType<Namespace> = z
  .object({ metadata: metadataSchema })
  .transform(({ metadata }) => ({ name: metadata.name, accepts: acceptsSchema.parse(metadata) }));

export const namespaceOfSchema: z.ZodType<string> = z
  .object({ metadata: metadataSchema })
  .transform(({ metadata }) => metadata.namespace);

export const scaleTargetSchema: z.ZodType<Identity> = z
  .object({
    metadata: metadataSchema,
    spec: z.object({ scaleTargetRef: z.object({ kind: text, name: text }) }),
  })
  .transform(({ metadata, spec }) => ({ ...spec.scaleTargetRef, namespace: metadata.namespace }));

export const corefileSchema: z.ZodType<string | undefined> = z
  .object({ data: stringMap })
  .transform(({ data }) => data.Corefile);
