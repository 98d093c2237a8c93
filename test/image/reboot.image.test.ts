import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { actionsOn, expectNothingLeftOn, runOutOfMemory, waitForNotice } from '../e2e/support.js';
import { type Lab, startLab } from '../lab/index.js';
import { NAMESPACE, type Replica } from '../lab/receivers.js';
import { deploy } from '../lab/workloads.js';
import { type Container, createContainer } from './container.js';

let lab: Lab;
let container: Container;
let replica: Replica;
/** The receiver's container in the chart's Deployment. */
let spec;

beforeAll(async () => {
  container = createContainer();
  lab = await startLab({ pools: { shop: { size: 2 } }, replicas: 0 });
  [spec] = lab.chart.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers;

  const { config, token, kubeconfig, env } = lab.settings;
  const mountPath = (name) => spec.volumeMounts.find((each) => each.name === name).mountPath;
  container.mount(mountPath('config'), { 'config.yaml': config });
  container.mount(mountPath('token'), { token });
  container.mount('/var/run/secrets/kubernetes.io/serviceaccount', {
    'ca.crt': lab.controlPlane.ca,
    token: JSON.parse(readFileSync(kubeconfig, 'utf8')).users[0].user.token,
    namespace: NAMESPACE,
  });
  const apiServer = new URL(lab.controlPlane.url);
  const podEnv = {
    ...Object.fromEntries(spec.env.map(({ name, value }) => [name, value])),
    ...env,
    POD_NAME: 'receiver-1',
    POD_NAMESPACE: NAMESPACE,
    KUBERNETES_SERVICE_HOST: apiServer.hostname,
    KUBERNETES_SERVICE_PORT: apiServer.port,
  };
  replica = await lab.receivers.start({
    ...lab.settings,
    command: (address) => container.command([...spec.args, '--listen', address], podEnv),
  });
});

afterAll(async () => {
  await lab?.stop();
  container?.remove();
});

test("the receiver runs as the chart's user, with no capability and nothing writable", () => {
  const about = (file) => readFileSync(`/proc/${replica.pid}/${file}`, 'utf8');
  const { runAsUser, runAsGroup } = spec.securityContext;

  expect(container.user).toBe(`${runAsUser}:${runAsGroup}`);
  expect(about('cmdline')).toMatch(/^node\0\/app\/dist\/main.js\0serve/);
  expect(about('status')).toMatch(new RegExp(`^Uid:(\t${runAsUser}){4}$`, 'm'));
  expect(about('status')).toMatch(/^CapPrm:\t0+$/m);
  expect(about('mounts').match(/ r[ow][, ]/g)).toEqual([' ro,', ' ro,']);

  const [program, ...args] = container.command(['/tmp/file'], {}, ['touch']);
  expect(`${spawnSync(program, args).stderr}`).toContain('Read-only file system');
});

test('it drains and reboots a node, and sends the notice', async () => {
  const machine = lab.fleet.machine('shop-1');
  const { bootId } = machine;
  await deploy(lab.kube, { name: 'cart', pool: 'shop', replicas: 2, minAvailable: 1 });

  await runOutOfMemory(machine);
  await waitForNotice(lab, machine, /Repaired by reboot: OOMKilling/);

  expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
  expect(lab.journal.of(machine.name, 'pod leaving')).toHaveLength(1);
  expect(machine.bootId).not.toBe(bootId);
  await expectNothingLeftOn(lab, machine);
  expect(replica.log()).not.toMatch(/EROFS|EACCES|"level":"error"/);
});

test('it ends cleanly when its pod is stopped', async () => {
  expect(await replica.stop('SIGTERM')).toBe(0);
});
