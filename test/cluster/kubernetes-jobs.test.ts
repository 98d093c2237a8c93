import { expect, test } from 'vitest';
import { KubernetesJobs } from '../../src/cluster/kubernetes-jobs.js';
import { listOf, mockApi, object } from './mock-api.js';

const ended = (name, exitCode) => ({ name, state: { terminated: { exitCode } } });
const running = (name) => ({ name, state: { running: {} } });
const waiting = (name, reason) => ({ name, state: { waiting: { reason } } });

const spec = { initContainers: [{ name: 'fetch' }, { name: 'mesh', restartPolicy: 'Always' }] };

test.for([
  [[ended('fetch', 3)], [waiting('main', 'PodInitializing')], 'exit code 3', 'fetch'],
  [[ended('fetch', 0)], [ended('main', 0), ended('second', 2)], 'exit code 2', 'second'],
  [[ended('fetch', 0), ended('mesh', 143)], [ended('main', 0)], 'exit code 0', 'main'],
  [[ended('fetch', 0), running('mesh')], [running('main')], 'its pod is Running', 'main'],
  [[], [waiting('main', 'ErrImagePull')], 'its pod is ErrImagePull', ''],
])(
  'the output is that of the container that decides: %#',
  async ([initContainerStatuses, containerStatuses, detail, text]) => {
    const status = { phase: 'Running', initContainerStatuses, containerStatuses };
    const { api } = await mockApi((call) =>
      call.path.endsWith('/log')
        ? call.response.end(call.query.container)
        : call.reply(listOf(1, [object('probe-1', 1, { spec, status })])),
    );
    const jobs = new KubernetesJobs({ api, namespace: 'ours', image: 'ours:1', podName: 'own' });

    expect(await jobs.output('probe')).toEqual({ hasPod: true, hasRun: text !== '', detail, text });
  },
);

test.for([
  [true, 'created'],
  [false, 'failed'],
])('a conflict counts as done only if the Job is there: %s', async ([isThere, expected]) => {
  const { api } = await mockApi((call) => {
    if (call.method === 'POST') call.refuse(409, 'conflict');
    else if (call.path.endsWith('/pods')) call.reply(listOf(1, []));
    else if (isThere) call.reply({});
    else call.refuse(404, 'not found');
  });
  const jobs = new KubernetesJobs({ api, namespace: 'ours', image: 'ours:1', podName: 'own' });
  const job = { name: 'probe', action: 'canary', nodeName: 'a', environment: {}, timeout: 1000 };

  expect(
    await jobs.create(job).then(
      () => 'created',
      () => 'failed',
    ),
  ).toBe(expected);
});
