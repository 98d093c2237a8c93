import type { Lab } from '../lab/index.js';
import { deploy, type Workload } from '../lab/workloads.js';

export const DEVICES = '/apis/resource.k8s.io/v1';
export const driver = 'gpu.example.com';

/** A ResourceSlice, named like its pool, of the cards `gpu-0`, `gpu-1` and so on. */
export function offer({ kube }: Lab, nodeName: string, model: string, count = 1) {
  const name = `${nodeName}-${model}`;
  const devices = Array.from({ length: count }, (_, index) => ({
    name: `gpu-${index}`,
    attributes: { uuid: { string: `GPU-${name}-gpu-${index}` }, model: { string: model } },
  }));
  const pool = { name, generation: 1, resourceSliceCount: 1 };
  return kube.create(`${DEVICES}/resourceslices`, {
    metadata: { name },
    spec: { driver, nodeName, pool, devices },
  });
}

/** Each pod claims one card of the model `large`. */
export async function deployWithDevice({ kube }: Lab, workload: Workload) {
  const { name } = workload;
  const selectors = [{ cel: { expression: `device.attributes["${driver}"].model == "large"` } }];
  await kube.create(`${DEVICES}/deviceclasses`, { metadata: { name }, spec: { selectors } });
  await kube.create(`${DEVICES}/namespaces/default/resourceclaimtemplates`, {
    metadata: { name },
    spec: { spec: { devices: { requests: [{ name, exactly: { deviceClassName: name } }] } } },
  });
  const resourceClaims = [{ name, resourceClaimTemplateName: name }];
  return deploy(kube, { ...workload, spec: { resourceClaims } });
}
