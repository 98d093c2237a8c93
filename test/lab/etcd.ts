import { answers, fetchJson, freePort, LOOPBACK } from './network.js';
import { type Cleanup, type Folder, startProcess } from './process.js';
import { tool } from './tools.js';
import { inBatches } from './wait.js';

const KUBERNETES_KEYS = { key: btoa('/registry/'), range_end: btoa('/registry0') };

export async function startEtcd(cleanup: Cleanup, folder: Folder, program = tool('etcd')) {
  const url = `http://${LOOPBACK}:${await freePort()}`;
  const peer = `http://${LOOPBACK}:${await freePort()}`;
  const command = [
    program,
    '--data-dir=etcd',
    '--unsafe-no-fsync',
    // As on EKS. The benchmark's largest cluster comes near the default of 2 GiB.
    `--quota-backend-bytes=${8 * 2 ** 30}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
  ];
  const etcd = cleanup.add(startProcess({ name: 'etcd', folder, command }));
  await etcd.ready(() => answers(`${url}/health`));
  const call = (method: string, body: object) => fetchJson(`${url}/v3/kv/${method}`, body);
  const list = (filter = {}) => call('range', { ...KUBERNETES_KEYS, keys_only: true, ...filter });
  return {
    url,
    revision: async () => Number((await list({ limit: 1 })).header.revision),
    /** In one transaction, which takes 128 at most. */
    put: (entries: { key: string; value: string }[]) =>
      call('txn', {
        success: entries.map(({ key, value }) => ({
          requestPut: { key: btoa(key), value: Buffer.from(value).toString('base64') },
        })),
      }),
    /** The folder's name ends with a slash. */
    forgetFolder: (folder: string) =>
      call('deleterange', { key: btoa(folder), range_end: btoa(folder.replace(/\/$/, '0')) }),
    /** Deletes the keys that were made after that revision. */
    async forgetSince(revision: number) {
      const { kvs = [] } = await list({ min_create_revision: revision + 1 });
      await inBatches(kvs, 50, ({ key }: { key: string }) => call('deleterange', { key }));
    },
  };
}
