import { expect, test } from 'vitest';
import { deploy, waitForPods } from '../lab/workloads.js';
import { lab } from './shared-lab.js';

const DEVICES = '/apis/resource.k8s.io/v1';
const driver = 'gpu.example.com';

function offer(nodeName: string, model: string) {
  const name = `${nodeName}-${model}`;
  const attributes = { uuid: { string: name }, model: { string: model } };
  const pool = { name, generation: 1, resourceSliceCount: 1 };
  return lab.kube.create(`${DEVICES}/resourceslices`, {
    metadata: { name },
    spec: { driver, nodeName, pool, devices: [{ name: 'gpu-0', attributes }] },
  });
}

async function deployTrainer() {
  const name = 'trainer';
  const selectors = [{ cel: { expression: `device.attributes["${driver}"].model == "large"` } }];
  await lab.kube.create(`${DEVICES}/deviceclasses`, { metadata: { name }, spec: { selectors } });
  await lab.kube.create(`${DEVICES}/namespaces/default/resourceclaimtemplates`, {
    metadata: { name },
    spec: { spec: { devices: { requests: [{ name, exactly: { deviceClassName: name } }] } } },
  });
  const resourceClaims = [{ name, resourceClaimTemplateName: name }];
  await deploy(lab.kube, { name, pool: 'cards', spec: { resourceClaims } });
}

export function deviceCases() {
  test('keeps a pod with a ResourceClaim until the scheduler could give it another device', async () => {
    await lab.fleet.addPool('cards', { size: 2 });
    await Promise.all([offer('cards-1', 'large'), offer('cards-2', 'small')]);
    await deployTrainer();

    await lab.run('repair', 'cards-1', '--steps=reboot', '--reason=Slow card');
    await lab.waitForReport('cards-1', 'to lack a device', ({ status }) =>
      status?.message?.includes('free devices like those of its ResourceClaims'),
    );
    expect(lab.journal.of('cards-1', 'pod leaving')).toEqual([]);

    await offer('cards-2', 'large');
    await lab.waitForPhase('cards-1', 'Repaired');
    const [pod] = await waitForPods(lab.kube, 'trainer', 1);
    expect(pod.spec.nodeName).toBe('cards-2');
  });
}
