import { createHash } from 'node:crypto';
import { z } from 'zod';
import { hasCode, type ApiClient, type Resource } from './api/index.js';
import { unlessConflict } from './conflict.js';
import type { Device, OwnerReference } from './model.js';
import type { DeviceTaints } from './port.js';
import { listOf, text } from './wire/common.js';

const PLURAL = 'devicetaintrules';
const NEWEST_FIRST = ['v1', 'v1beta2', 'v1alpha3'];
/** `NoExecute` would delete pods past their budgets. */
const TAINT = { key: 'node-remediator.dev/isolated', effect: 'NoSchedule' };

const discovery = z.object({ resources: listOf(z.object({ name: z.string() })) });

/** Asked each time, since an upgrade of the cluster changes the answer. */
export async function findTaintRules(api: ApiClient): Promise<Resource | undefined> {
  for (const version of NEWEST_FIRST) {
    const apiVersion = `resource.k8s.io/${version}`;
    const served = await api.getPath(`/apis/${apiVersion}`, discovery).catch((error: unknown) => {
      if (!hasCode(error, 404)) throw error;
    });
    if (served?.resources.some(({ name }) => name === PLURAL))
      return { apiVersion, plural: PLURAL };
  }
  return undefined;
}

/** A selector that lacks a part matches every device, so no such one is ever made. */
function selectorOf(id: string): { driver: string; pool: string; device: string } {
  const [, driver, pool, device] = /^([^/]+)\/(.+)\/([^/]+)$/.exec(id) ?? [];
  if (!driver || !pool || !device) throw new Error(`${id} does not name one device`);
  return { driver, pool, device };
}

function nameOf(device: string, owner: OwnerReference): string {
  const hash = createHash('sha256').update(device).digest('hex').slice(0, 10);
  return `${owner.name}-${hash}`;
}

export class KubernetesDeviceTaints implements DeviceTaints {
  constructor(private readonly api: ApiClient) {}

  async create(device: string, owner: OwnerReference): Promise<boolean> {
    const rules = await findTaintRules(this.api);
    if (!rules) return false;
    const rule = {
      apiVersion: rules.apiVersion,
      kind: 'DeviceTaintRule',
      metadata: { name: nameOf(device, owner), ownerReferences: [owner] },
      spec: { deviceSelector: selectorOf(device), taint: TAINT },
    };
    // A field that the server dropped in silence would widen the selector.
    await unlessConflict(this.api.create(rules, rule, z.unknown(), { strict: true }));
    return true;
  }

  async delete(device: string, owner: OwnerReference): Promise<void> {
    const rules = await findTaintRules(this.api);
    if (rules) await this.api.delete({ ...rules, name: nameOf(device, owner) });
  }
}

const ruleSchema = z.object({
  spec: z.object({
    deviceSelector: z.object({ driver: text, pool: text, device: text }).optional(),
    taint: z.object({ effect: text }),
  }),
});

/** A rule's taint does not show in the ResourceSlice. Rules that may not be read are taken for none. */
export async function withRuleTaints(api: ApiClient, devices: Device[]): Promise<Device[]> {
  const resource = devices.length > 0 ? await findTaintRules(api) : undefined;
  if (!resource) return devices;
  const rules = await api.listAll(resource, ruleSchema).catch((error: unknown) => {
    if (hasCode(error, 403)) return [];
    throw error;
  });
  const selectors = rules.flatMap(({ spec }) =>
    spec.taint.effect === 'None' ? [] : (spec.deviceSelector ?? []),
  );
  return devices.map((each) => {
    const own = selectorOf(each.id);
    const isSelected = selectors.some((selector) =>
      (['driver', 'pool', 'device'] as const).every((key) =>
        ['', own[key]].includes(selector[key]),
      ),
    );
    return isSelected ? { ...each, tainted: true } : each;
  });
}
