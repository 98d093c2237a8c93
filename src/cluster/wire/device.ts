import { z } from 'zod';
import type { Device, DeviceClaim } from '../model.js';
import { listOf, metadataSchema, text } from './common.js';
import { nodeTermsSchema } from './selector.js';

export interface Slice {
  /** `driver/pool`. */
  pool: string;
  generation: number;
  devices: Device[];
}

interface WireClaim extends Omit<DeviceClaim, 'criteria'> {
  criteria: string[];
  classNames: string[];
}

const traits = z.record(z.string(), z.unknown()).default({});

const device = z.object({
  name: z.string(),
  nodeName: text,
  attributes: traits,
  capacity: traits,
  consumesCounters: listOf(z.object({ counterSet: z.string() })),
  taints: listOf(z.object({ effect: text })),
});

export const sliceSchema: z.ZodType<Slice> = z
  .object({
    spec: z.object({
      driver: z.string(),
      nodeName: text,
      pool: z.object({ name: z.string(), generation: z.number().default(0) }),
      devices: listOf(device),
    }),
  })
  .transform(({ spec }) => {
    const pool = `${spec.driver}/${spec.pool.name}`;
    const devices = spec.devices.map((each): Device => {
      const id = `${pool}/${each.name}`;
      const named = Object.entries({ ...each.attributes, ...each.capacity });
      return {
        id,
        driver: spec.driver,
        nodeName: spec.nodeName || each.nodeName,
        traits: Object.fromEntries(named.map(([name, value]) => [name, JSON.stringify(value)])),
        occupies: [id, ...each.consumesCounters.map(({ counterSet }) => `${pool}#${counterSet}`)],
        tainted: each.taints.some(({ effect }) => effect !== 'None'),
      };
    });
    return { pool, generation: spec.pool.generation, devices };
  });

const expressions = listOf(
  z
    .object({ cel: z.object({ expression: text }).prefault({}) })
    .transform(({ cel }) => cel.expression),
);

/** Its name, and its selectors' expressions. */
export const deviceClassSchema: z.ZodType<[string, string[]]> = z
  .object({ metadata: metadataSchema, spec: z.object({ selectors: expressions }).prefault({}) })
  .transform(({ metadata, spec }) => [metadata.name, spec.selectors]);

const wish = z.object({
  deviceClassName: text,
  allocationMode: text,
  selectors: expressions,
  capacity: z.object({ requests: traits }).prefault({}),
});

const request = z
  .object({ exactly: wish.optional(), firstAvailable: listOf(wish) })
  .transform(({ exactly, firstAvailable }) => (exactly ? [exactly] : firstAvailable));

const constraint = z
  .object({ matchAttribute: text, distinctAttribute: text })
  .transform(({ matchAttribute, distinctAttribute }) => matchAttribute || distinctAttribute);

const result = z
  .object({ driver: z.string(), pool: z.string(), device: z.string() })
  .transform(({ driver, pool, device }) => `${driver}/${pool}/${device}`);

const allocation = z.object({
  devices: z.object({ results: listOf(result) }).prefault({}),
  nodeSelector: nodeTermsSchema.optional(),
});

/** Empty for a claim that has not been allocated. */
export const deviceClaimSchema: z.ZodType<WireClaim[]> = z
  .object({
    spec: z.object({
      devices: z
        .object({ requests: listOf(request), constraints: listOf(constraint) })
        .prefault({}),
    }),
    status: z
      .object({ allocation: allocation.optional(), reservedFor: listOf(z.object({ uid: text })) })
      .prefault({}),
  })
  .transform(({ spec: { devices }, status }) => {
    if (!status.allocation) return [];
    const wishes = devices.requests.flat();
    const asked = wishes.flatMap((each) => [
      ...each.selectors,
      ...Object.keys(each.capacity.requests),
    ]);
    return [
      {
        users: status.reservedFor.map(({ uid }) => uid),
        deviceIds: status.allocation.devices.results,
        nodeTerms: status.allocation.nodeSelector,
        criteria: [...asked, ...devices.constraints],
        classNames: wishes.map(({ deviceClassName }) => deviceClassName),
        takesAll: wishes.some(({ allocationMode }) => allocationMode === 'All'),
      },
    ];
  });
