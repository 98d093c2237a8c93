import { describe, expect, test } from 'vitest';
import { connect } from '../../src/cluster/api/index.js';
import { KubernetesKarpenter } from '../../src/cluster/kubernetes-karpenter.js';
import { KubernetesPlaceholders } from '../../src/cluster/placeholder.js';
import { newReport } from '../contract/karpenter-stage.js';
import { karpenterContract } from '../contract/karpenter.js';
import { NAMESPACE } from '../lab/receivers.js';
import { deviceCases } from './devices.cases.js';
import {
  expectMovedToSuccessor,
  KARPENTER_LAB,
  karpenterRepairs,
  OUR_PODS,
  run,
} from './karpenter.cases.js';
import { lab, shareLab } from './shared-lab.js';
import { actionsOn } from './support.js';

shareLab(KARPENTER_LAB);
karpenterContract();

karpenterRepairs(() => {
  deviceCases();

  // Not with the real controller, whose kwok provider cannot tell a dead machine from a lost one.
  test('that is dead is terminated by us, and its pod runs again', async () => {
    await lab.karpenter!.addPool('dead', {});
    const { machine } = await run('dead');
    await machine.die();
    await expectMovedToSuccessor(machine);
    expect(actionsOn(lab, machine)).toEqual(['TerminateInstances']);
  });
});

describe.concurrent("the adapter, under the chart's RBAC", () => {
  function connection(onTestFinished) {
    const api = connect({ kubeconfig: lab.settings.kubeconfig });
    onTestFinished(() => api.close());
    return api;
  }

  test('deletes a claim neither in a dry run nor by a wrong UID', async ({ onTestFinished }) => {
    const karpenter = new KubernetesKarpenter(connection(onTestFinished));
    await lab.karpenter!.addPool('kept', {});
    const { claim, machine } = await run('kept');
    const expected = { uid: claim.uid, providerId: machine.providerId, deleting: false };

    await karpenter.deleteClaim(claim, { dryRun: true });
    expect(await karpenter.readClaim(claim.name)).toMatchObject(expected);
    await karpenter.deleteClaim({ name: claim.name, uid: 'that-of-an-earlier-claim' });
    expect(await karpenter.readClaim(claim.name)).toMatchObject(expected);
    await karpenter.deleteClaim(claim);
    expect((await karpenter.readClaim(claim.name))?.deleting).not.toBe(false);
  });

  test('makes a placeholder that the restricted Pod Security Standard admits', async ({
    onTestFinished,
  }) => {
    const api = connection(onTestFinished);
    const placeholders = new KubernetesPlaceholders({ api, namespace: NAMESPACE, image: 'ours' });
    const plain = {
      metadata: { name: 'plain' },
      spec: { containers: [{ name: 'a', image: 'a' }] },
    };
    await expect(lab.kube.create(OUR_PODS, plain)).rejects.toThrow(/violates PodSecurity/);
    const owner = await newReport('trial');
    const requests = { cpu: 500, 'nvidia.com/gpu': 1 };
    const wish = {
      name: 'placeholder-trial-1',
      owner,
      nodeSelector: {},
      tolerations: [],
      requests,
    };

    await placeholders.create(wish);
    await placeholders.create(wish);

    const made = await placeholders.list('trial');
    expect(made).toMatchObject([{ requests }]);
    await placeholders.delete(made[0]);
    await placeholders.delete(made[0]);
    expect(await placeholders.list('trial')).toEqual([]);
  });
});
