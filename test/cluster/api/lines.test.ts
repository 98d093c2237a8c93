import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { linesOf, withoutBulk } from '../../../src/cluster/api/lines.js';

it('finds the same lines wherever the chunks end', async () => {
  const bytes = Buffer.from('a\n节点\n\nlong line\ncut sh');
  for (let size = 1; size <= bytes.length; size++) {
    const chunks = [];
    for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));

    const lines = await Readable.from(linesOf(Readable.from(chunks))).toArray();

    expect(lines.map(String)).toEqual(['a', '节点', '', 'long line']);
  }
});

const DECOY = '"managedFields":[ ]},"spec": "images":[{"names": "sizeBytes":1}] 节点';
const image = { names: [DECOY], sizeBytes: 7 };
const node = (managedFields, images) => ({
  metadata: { annotations: { note: DECOY, images: '[' }, managedFields },
  spec: { unschedulable: true },
  status: { conditions: [{ message: DECOY }], images, volumesInUse: [DECOY] },
});
const trimmed = (object) => JSON.parse(withoutBulk(Buffer.from(JSON.stringify(object))));

it("empties a Node's two long lists, whatever its strings say", () => {
  const fields = [{ manager: DECOY, fieldsV1: { 'f:spec': {}, 'f:images': {} } }];

  expect(trimmed(node(fields, [image, image]))).toEqual(node([], []));
});

it.each([undefined, [image, { names: ['no size'] }]])('leaves the images %j alone', (images) => {
  expect(trimmed(node(undefined, images))).toEqual(node(undefined, images));
});
