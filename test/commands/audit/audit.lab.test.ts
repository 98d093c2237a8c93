import { execFile } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { CHECKS } from '../../../src/commands/audit/checks/index.js';
import { startCloud } from '../../lab/cloud/index.js';
import { valuesOf } from '../../lab/cloud/wire.js';
import { startControlPlane } from '../../lab/control-plane.js';
import { startFleet } from '../../lab/machines/fleet.js';
import { PROGRAM } from '../../lab/program.js';
import { allOf, waitFor } from '../../lab/wait.js';
import { ACCEPT, advisedObjects, budget, HOSTNAME, object, workload } from './manifests.js';

// The tests are one story: each goes on with the cluster that the one before left.

let plane, cloud, fleet;

function run(args, kubeconfig = plane.kubeconfig) {
  const env = { ...cloud.env, KUBECONFIG: kubeconfig };
  return new Promise((resolve) => {
    execFile(process.execPath, [PROGRAM, ...args], { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

async function audit(args = [], kubeconfig) {
  const { code, stdout, stderr } = await run(['audit', '-o', 'json', ...args], kubeconfig);
  expect(stderr).not.toContain('error');
  return { code, ...JSON.parse(stdout) };
}

const lines = (findings) => findings.map(({ check, object }) => `${check} ${object}`).sort();

/** Until the controllers have done all that the applied objects ask for. */
function settled() {
  return waitFor('the workloads and budgets to settle', async () => {
    const paths = ['apps/v1/deployments', 'apps/v1/daemonsets', 'policy/v1/poddisruptionbudgets'];
    const lists = await allOf(paths.map((path) => plane.kube.list(`/apis/${path}`)));
    return lists.flat().every(({ spec, status }) => {
      if (spec.replicas) return status.readyReplicas === spec.replicas;
      if (spec.template) return status.numberReady === fleet.nodes.size;
      return status.expectedPods > 0 && status.currentHealthy === status.expectedPods;
    });
  });
}

/** The lab's groups start from an AMI that EC2 does not list, so this one gets a real one. */
async function addCurrentPool(name, size) {
  await fleet.addPool(name, { size: 0, listens: false, joinTime: 0 });
  const [ImageId] = valuesOf('imageId', await cloud.ask('ec2', 'RegisterImage', { Name: 'eks' }));
  const launch = { LaunchConfigurationName: 'current' };
  await cloud.ask('autoscaling', 'CreateLaunchConfiguration', {
    ...launch,
    ImageId,
    InstanceType: 'm5.xlarge',
  });
  const group = { AutoScalingGroupName: name };
  await cloud.ask('autoscaling', 'UpdateAutoScalingGroup', { ...group, ...launch });
  await cloud.ask('autoscaling', 'SetDesiredCapacity', { ...group, DesiredCapacity: size });
  await cloud.readMembers(name);
  await waitFor(
    'the nodes',
    () => [...fleet.nodes.values()].filter((node) => !node.spec.taints).length === size,
  );
}

beforeAll(async () => {
  await allOf([
    startControlPlane({ controllers: true }).then((started) => (plane = started)),
    startCloud().then((started) => (cloud = started)),
  ]);
  fleet = await startFleet({ kube: plane.kube, cloud });
  await addCurrentPool('general', 4);
  await plane.apply(advisedObjects());
  await settled();
});

afterAll(async () => {
  for (const part of [fleet, cloud, plane]) await part?.stop();
});

test("is silent on a cluster built by its own advice, once harden's settings are in force", async () => {
  const before = await audit();
  expect(lines(before.findings)).toEqual([
    'low-reservation Pool general',
    'no-reservation Pool general',
  ]);

  const { stdout, stderr } = await run(['harden', '--format', 'kubelet']);
  const { kubeReserved, systemReserved, evictionHard } = parse(stdout);
  const less = (whole, ...parts) => parts.reduce((rest, part) => rest - parseInt(part), whole);
  const cpu = less(4000, kubeReserved.cpu, systemReserved.cpu);
  const memory = less(
    16384,
    kubeReserved.memory,
    systemReserved.memory,
    evictionHard['memory.available'],
  );
  expect(stderr).toContain(`after:  ${cpu}m CPU and ${memory}Mi`);
  const status = { allocatable: { cpu: `${cpu}m`, memory: `${memory}Mi` } };
  for (const name of fleet.nodes.keys())
    await plane.kube.patch(`/api/v1/nodes/${name}/status`, { status });

  const after = await audit(['--fail-on', 'advice', '--strict']);
  expect(after).toMatchObject({ code: 0, findings: [], accepted: [], notChecked: [] });
  expect(after.passed).toHaveLength(CHECKS.length);
});

test('finds the planted faults and nothing else', async () => {
  await fleet.addPool('stale', { size: 1, listens: false });
  const [stray] = await fleet.addCheapNodes('stray', { size: 1 });
  const pinned = { nodeSelector: { [HOSTNAME]: stray.name }, topologySpreadConstraints: [] };
  const accepted = workload('shop/accepted', { replicas: 1 });
  accepted.metadata.annotations = { [ACCEPT]: 'single-replica' };
  await plane.apply([
    workload('default/bare', { replicas: 3, container: { resources: {} }, spec: pinned }),
    workload('shop/cart', { replicas: 1 }),
    budget('shop/cart', { app: 'cart' }, { minAvailable: 1 }),
    budget('shop/web-again', { app: 'web' }),
    accepted,
  ]);
  await settled();

  const report = await audit(['--fail-on', 'critical']);
  expect(lines(report.findings.filter(({ check }) => check !== 'drain'))).toEqual([
    'best-effort Deployment default/bare',
    'blocking-budget PodDisruptionBudget shop/cart',
    'deprecated-ami Pool stale',
    'hard-constraints Deployment default/bare',
    'limit-range Namespace default',
    'low-reservation Pool stale',
    'low-reservation Pool stray',
    'missing-memory-limit Deployment default/bare',
    'missing-requests Deployment default/bare',
    'no-reservation Pool stale',
    'no-reservation Pool stray',
    'node-group Pool stray',
    'overlapping-budgets Deployment shop/web',
    'resource-quota Namespace default',
    'shared-node Deployment default/bare',
    'shared-zone Deployment default/bare',
    'single-replica Deployment shop/cart',
  ]);
  expect(lines(report.accepted)).toEqual(['single-replica Deployment shop/accepted']);
  expect(report.drains.find(({ node }) => node === stray.name).reason).toBe('NowhereToGo');
  expect(report.drains.filter(({ reason }) => reason === 'OverlappingBudgets')).toHaveLength(2);
  expect(report.code).toBe(1);
});

test('a user who may read one namespace gets its findings, and the rest as not checked', async () => {
  const RBAC = 'rbac.authorization.k8s.io';
  const resources = ['pods', 'deployments', 'statefulsets', 'daemonsets'];
  await plane.apply([
    object('v1', 'ServiceAccount', 'shop/reader'),
    object(`${RBAC}/v1`, 'Role', 'shop/reader', {
      rules: [{ apiGroups: ['', 'apps'], resources, verbs: ['list'] }],
    }),
    object(`${RBAC}/v1`, 'RoleBinding', 'shop/reader', {
      roleRef: { apiGroup: RBAC, kind: 'Role', name: 'reader' },
      subjects: [{ kind: 'ServiceAccount', name: 'reader', namespace: 'shop' }],
    }),
  ]);
  const report = await audit(['-n', 'shop'], await plane.kubeconfigFor('shop', 'reader'));
  expect(lines(report.findings)).toEqual(['single-replica Deployment shop/cart']);
  expect(report.notChecked).toContainEqual({
    check: 'blocking-budget',
    reason: expect.stringContaining('cannot list resource "poddisruptionbudgets"'),
  });
});

test('harden looks an instance type up, and neither command has changed anything in AWS', async () => {
  const { stdout, stderr } = await run(['harden', '--instance-type', 'm5.4xlarge']);
  expect(stderr).toContain('16000m CPU and 65536Mi, up to 234 pods');
  expect(parse(stdout).spec.kubelet.config.kubeReserved).toEqual({ cpu: '260m', memory: '9500Mi' });
  expect(cloud.calls.filter(({ operation }) => !operation.startsWith('Describe'))).toEqual([]);
});
