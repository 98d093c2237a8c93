import { z } from 'zod';
import { ACCEPT_ANNOTATION } from '../model.js';

/** Reads an object's metadata into the ids of the checks that it accepts. */
export const acceptsSchema: z.ZodType<string[]> = z
  .object({ annotations: z.object({ [ACCEPT_ANNOTATION]: z.string().optional() }).nullish() })
  .transform(({ annotations }) => annotations?.[ACCEPT_ANNOTATION]?.match(/[^\s,]+/g) ?? []);
