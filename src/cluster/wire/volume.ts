import { z } from 'zod';
import type { Volume } from '../model.js';
import { metadataSchema, text } from './common.js';
import { nodeTermsSchema } from './selector.js';

const wireVolume = z.object({
  metadata: metadataSchema,
  spec: z.object({
    nodeAffinity: z.object({ required: nodeTermsSchema.nullish() }).nullish(),
    accessModes: z.array(z.string()).nullish(),
    claimRef: z.object({}).nullish(),
    local: z.object({}).nullish(),
    hostPath: z.object({}).nullish(),
  }),
});

function toVolume({ metadata, spec }: z.infer<typeof wireVolume>): Volume {
  return {
    name: metadata.name,
    nodeTerms: spec.nodeAffinity?.required ?? undefined,
    sharable: spec.accessModes?.every((mode) => mode.endsWith('Many')) ? true : undefined,
    onMachine: (spec.local ?? spec.hostPath) ? true : undefined,
  };
}

export const volumeSchema: z.ZodType<Volume> = wireVolume.transform(toVolume);

/** Empty for a volume that nobody has claimed, and so holds nothing. */
export const claimedVolumeSchema: z.ZodType<Volume[]> = wireVolume.transform((wire) =>
  wire.spec.claimRef ? [toVolume(wire)] : [],
);

/** `volumeName` is empty until the claim is bound. */
export const claimSchema = z
  .object({ metadata: metadataSchema, spec: z.object({ volumeName: text }) })
  .transform(({ metadata, spec }) => ({
    namespace: metadata.namespace,
    name: metadata.name,
    volumeName: spec.volumeName,
  }));

/** `volumeName` is empty for an inline volume. */
export const attachmentSchema = z
  .object({
    spec: z.object({ nodeName: z.string(), source: z.object({ persistentVolumeName: text }) }),
  })
  .transform(({ spec }) => ({
    nodeName: spec.nodeName,
    volumeName: spec.source.persistentVolumeName,
  }));
