import { expect, test } from 'vitest';
import { waitForPods } from '../lab/workloads.js';
import { deployWithDevice, offer } from './devices.js';
import { lab } from './shared-lab.js';

export function deviceCases() {
  test('keeps a pod with a ResourceClaim until the scheduler could give it another device', async () => {
    await lab.fleet.addPool('cards', { size: 2 });
    await Promise.all([offer(lab, 'cards-1', 'large'), offer(lab, 'cards-2', 'small')]);
    await deployWithDevice(lab, { name: 'trainer', pool: 'cards' });

    await lab.run('repair', 'cards-1', '--steps=reboot', '--reason=Slow card');
    await lab.waitForReport('cards-1', 'to lack a device', ({ status }) =>
      status?.message?.includes('free devices like those of its ResourceClaims'),
    );
    expect(lab.journal.of('cards-1', 'pod leaving')).toEqual([]);

    await offer(lab, 'cards-2', 'large');
    await lab.waitForPhase('cards-1', 'Repaired');
    const [pod] = await waitForPods(lab.kube, 'trainer', 1);
    expect(pod.spec.nodeName).toBe('cards-2');
  });
}
