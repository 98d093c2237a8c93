import { once } from 'node:events';
import { createServer } from 'node:net';
import { delimiter } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { connect } from '../../../src/cluster/api/index.js';
import { loadDestination } from '../../../src/cluster/api/kubeconfig.js';
import { UserError } from '../../../src/support/errors.js';
import { kubeconfigText, tempFolder } from '../mock-api.js';

describe('finding the cluster', () => {
  let folder;
  const file = (name, server, context = name) =>
    folder.write(name, kubeconfigText(server, { name: context }));

  beforeEach(() => {
    folder = tempFolder();
    vi.stubEnv('HOME', folder.path);
    vi.stubEnv('KUBECONFIG', '');
    vi.stubEnv('KUBERNETES_SERVICE_HOST', '');
  });
  afterEach(() => vi.unstubAllEnvs());

  it('refuses to guess a server', () => {
    expect(() => connect()).toThrow(UserError);
    expect(() => connect()).toThrow('no cluster to talk to');
  });

  it("uses the pod's own account when there is no kubeconfig", () => {
    vi.stubEnv('KUBERNETES_SERVICE_HOST', '::1');
    vi.stubEnv('KUBERNETES_SERVICE_PORT', '6443');
    expect(connect().server).toBe('https://[::1]:6443');
  });

  it('merges KUBECONFIG as kubectl does: missing files are skipped and the first wins', () => {
    const files = [
      `${folder.path}/missing`,
      file('one', 'https://127.0.0.1:1'),
      file('again', 'https://127.0.0.1:2', 'one'),
      file('three', 'https://127.0.0.1:3'),
    ];
    vi.stubEnv('KUBECONFIG', files.join(delimiter));
    expect(connect().server).toBe('https://127.0.0.1:1');
    expect(connect({ context: 'three' }).server).toBe('https://127.0.0.1:3');
    expect(connect({ kubeconfig: files[2] }).server).toBe('https://127.0.0.1:2');
  });

  it.each([
    ['fd12:3456::1', '[fd12:3456::1]', 'kubernetes.default.svc'],
    ['172.20.0.1', '172.20.0.1', undefined],
  ])('checks the certificate of the Service %s by the right name', (address, host, name) => {
    vi.stubEnv('KUBERNETES_SERVICE_HOST', address);
    vi.stubEnv('KUBERNETES_SERVICE_PORT', '443');

    const { server, config } = loadDestination({});

    expect([server.host, config.getCurrentCluster().tlsServerName]).toEqual([host, name]);
  });

  it('greets the server by that name', async () => {
    let greeting = '';
    const server = createServer((socket) =>
      socket.once('data', (bytes) => {
        greeting = bytes.toString('latin1');
        socket.destroy();
      }),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const { port } = server.address() as { port: number };
    const config = JSON.parse(kubeconfigText(`https://127.0.0.1:${port}`));
    config.clusters[0].cluster['tls-server-name'] = 'kubernetes.default.svc';
    const api = connect({ kubeconfig: folder.write('named', JSON.stringify(config)) });

    await expect(api.getPath('/version', z.unknown())).rejects.toThrow('no answer');

    expect(greeting).toContain('kubernetes.default.svc');
  });

  it("finds an EKS cluster's context by the cluster's name, unless that is a guess", () => {
    const arn = (region, name) => `arn:aws:eks:${region}:111122223333:cluster/${name}`;
    const contexts = [
      arn('eu-west-1', 'shop'),
      'ann@cart.eu-west-1.eksctl.io',
      arn('eu-west-1', 'web'),
      arn('us-east-1', 'web'),
    ];
    const files = contexts.map((name, n) => file(`${n}`, `https://127.0.0.1:${n + 1}`, name));
    vi.stubEnv('KUBECONFIG', files.join(delimiter));
    expect(connect({ context: 'shop' }).server).toBe('https://127.0.0.1:1');
    expect(connect({ context: 'cart' }).server).toBe('https://127.0.0.1:2');
    expect(() => connect({ context: 'web' })).toThrow('several contexts');
    expect(() => connect({ context: 'hop' })).toThrow('no context named');
  });

  it.each(['', '\n', '# none yet\n'])('passes over the empty file %j, as kubectl does', (text) => {
    const empty = folder.write('empty', text);
    vi.stubEnv('KUBECONFIG', [empty, file('one', 'https://127.0.0.1:1')].join(delimiter));
    expect(connect().server).toBe('https://127.0.0.1:1');
    expect(() => connect({ kubeconfig: empty })).toThrow('has no current context');
  });

  it('names what is wrong', () => {
    const kubeconfig = file('one', '127.0.0.1:1');
    expect(() => connect({ kubeconfig })).toThrow('not an HTTP or HTTPS URL');
    expect(() => connect({ kubeconfig, context: 'two' })).toThrow('no context named "two"');
    expect(() => connect({ kubeconfig: `${kubeconfig}x` })).toThrow(/cannot read .*onex/);
  });

  it('quotes no credentials from a broken file', () => {
    const kubeconfig = folder.write('broken', 'token: hunter2\n  bad: [');
    expect(() => connect({ kubeconfig })).toThrow(/^cannot read the kubeconfig(?!.*hunter2)/s);
  });
});
