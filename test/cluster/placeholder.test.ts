import { expect, test } from 'vitest';
import { placeholderPod } from '../../src/cluster/placeholder.js';
import { podSchema } from '../../src/cluster/wire/index.js';
import { mustLeave } from '../../src/policy/preview/pods.js';
import { referenceTo } from '../../src/reports/schema.js';

const WISH = {
  name: 'placeholder-general-1-a',
  owner: referenceTo({ metadata: { name: 'general-1-a', uid: 'u' } }),
  nodeSelector: { 'karpenter.sh/nodepool': 'general' },
  tolerations: [{ key: 'gpu', operator: 'Exists', effect: 'NoSchedule' }],
};
const podFor = (requests) => placeholderPod({ ...WISH, requests }, 'ours:1');

test('it rounds requests up, leaves out zeros, and has a limit only where one is required', () => {
  const requests = {
    cpu: 1500.2,
    memory: 2 ** 40,
    'ephemeral-storage': 0,
    'nvidia.com/gpu': 2,
    'hugepages-2Mi': 2 ** 21,
  };
  const limits = { 'nvidia.com/gpu': '2', 'hugepages-2Mi': '2097152' };
  expect(podFor(requests).spec.containers[0].resources).toEqual({
    requests: { cpu: '1501m', memory: '1099511627776', ...limits },
    limits,
  });
});

test('it goes where it is told, with no credentials, and ends by itself', () => {
  expect(podFor({})).toMatchObject({
    metadata: {
      name: 'placeholder-general-1-a',
      ownerReferences: [
        {
          apiVersion: 'node-remediator.dev/v1alpha1',
          kind: 'NodeIssueReport',
          name: 'general-1-a',
          uid: 'u',
        },
      ],
    },
    spec: {
      nodeSelector: WISH.nodeSelector,
      tolerations: WISH.tolerations,
      containers: [{ image: 'ours:1' }],
      automountServiceAccountToken: false,
      activeDeadlineSeconds: 3600,
    },
  });
});

test('it is read back with the room that it asked for, and counts as a pod that takes room', () => {
  const pod = podSchema.parse(podFor({ cpu: 250, memory: 2 ** 30 }));
  expect(pod.requests).toMatchObject({ cpu: 250, memory: 2 ** 30 });
  expect(mustLeave(pod)).toBe(true);
  expect(pod.ownedByNode).toBe(false);
});
