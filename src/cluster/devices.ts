import type { ApiClient, Resource } from './api/index.js';
import { withRuleTaints } from './device-taints.js';
import type { Device, DeviceInventory } from './model.js';
import { deviceClaimSchema, deviceClassSchema, sliceSchema, type Slice } from './wire/device.js';

const resource = (plural: string): Resource => ({ apiVersion: 'resource.k8s.io/v1', plural });

export const DEVICE_RESOURCES = {
  claims: resource('resourceclaims'),
  slices: resource('resourceslices'),
  classes: resource('deviceclasses'),
};

export async function listDevices(api: ApiClient): Promise<DeviceInventory> {
  const slices = await api.listAll(DEVICE_RESOURCES.slices, sliceSchema);
  const classes = new Map(await api.listAll(DEVICE_RESOURCES.classes, deviceClassSchema));
  const claims = (await api.listAll(DEVICE_RESOURCES.claims, deviceClaimSchema)).flat();
  return {
    devices: await withRuleTaints(api, currentDevices(slices)),
    claims: claims.map(({ classNames, criteria, ...claim }) => ({
      ...claim,
      criteria: [...criteria, ...classNames.flatMap((name) => classes.get(name) ?? [])].join('\n'),
    })),
  };
}

/** A driver that publishes a pool anew leaves its older slices for a moment. */
function currentDevices(slices: Slice[]): Device[] {
  const newest = new Map<string, number>();
  for (const { pool, generation } of slices)
    newest.set(pool, Math.max(generation, newest.get(pool) ?? 0));
  return slices.flatMap(({ pool, generation, devices }) =>
    generation === newest.get(pool) ? devices : [],
  );
}
