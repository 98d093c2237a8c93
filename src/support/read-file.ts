import { closeSync, openSync, readSync } from 'node:fs';
import { legacyHookDecode as decode } from '@exodus/bytes/encoding-lite.js';

/** Above the rules of a large cluster as kubectl lists them, and a rendered chart with its CRDs. */
const MAX_MEGABYTES = 10;
const MAX_BYTES = MAX_MEGABYTES * 1_000_000;

/**
 * Reads a path or an open descriptor, as UTF-8 or as its byte-order mark says. A pipe has no size
 * to ask for, so this counts as it reads.
 */
export function readFile(file: string | number): string {
  const descriptor = typeof file === 'number' ? file : openSync(file, 'r');
  try {
    const buffer = Buffer.allocUnsafe(MAX_BYTES + 1);
    let length = 0;
    while (length <= MAX_BYTES) {
      const count = readSync(descriptor, buffer, { offset: length });
      if (count === 0) return decode(buffer.subarray(0, length));
      length += count;
    }
    throw new Error(`larger than the limit of ${MAX_MEGABYTES} MB`);
  } finally {
    if (descriptor !== file) closeSync(descriptor);
  }
}
