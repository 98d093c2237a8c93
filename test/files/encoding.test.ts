import { afterAll, expect, it } from 'vitest';
import { connect } from '../../src/cluster/api/index.js';
import { followTokenFile } from '../../src/support/token-file.js';
import { kubeconfigText } from '../cluster/mock-api.js';
import { createFolder } from '../lab/process.js';

const folder = createFolder('encodings');
afterAll(() => folder.remove());

/** As Windows PowerShell's `>` writes it. */
const inUtf16 = (text) => folder.write('file', Buffer.from(`\uFEFF${text}\r\n`, 'utf16le'));

it('reads a kubeconfig in UTF-16, as kubectl does', () => {
  const kubeconfig = inUtf16(kubeconfigText('https://127.0.0.1:1', { name: 'shop' }));
  expect(connect({ kubeconfig }).server).toBe('https://127.0.0.1:1');
});

it("reads the receiver's token in UTF-16", () => {
  expect(followTokenFile('WEBHOOK_TOKEN_FILE', inUtf16('secret'))()).toBe('secret');
});
