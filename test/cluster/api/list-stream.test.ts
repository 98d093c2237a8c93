import { expect, it } from 'vitest';
import { ListSplitter } from '../../../src/cluster/api/list-stream.js';

const items = [{ text: 'a "}]" \\', list: [[{}], []] }, {}, { text: '节点\\"{[' }];
const metadata = { resourceVersion: '7', nested: { list: ['['] } };
const json = Buffer.from(JSON.stringify({ kind: 'List', items, metadata }, undefined, 1));

it('finds the same items wherever the chunks end', () => {
  for (let size = 1; size <= json.length; size++) {
    const splitter = new ListSplitter();
    const found = [];
    for (let at = 0; at < json.length; at += size)
      found.push(...splitter.push(json.subarray(at, at + size)));

    expect([found, splitter.end()]).toEqual([items, { kind: 'List', items: [], metadata }]);
  }
});

it('refuses a list that is cut short, wherever that is', () => {
  for (let length = 0; length < json.length; length++) {
    const splitter = new ListSplitter();
    splitter.push(json.subarray(0, length));

    expect(() => splitter.end()).toThrow(SyntaxError);
  }
});
