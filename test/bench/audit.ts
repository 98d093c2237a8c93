import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { startApiServer } from '../commands/audit/api-server.js';
import * as manifests from '../commands/audit/manifests.js';
import { buildProgram, PROGRAM } from '../lab/program.js';

const NODES = 5000;
const POOLS = 20;
const NAMESPACES = 200;
const REPLICAS = 10;
/** Each node also has one pod of a DaemonSet, which makes ten pods a node. */
const DEPLOYMENTS = 4500;
const VOLUMES = 5000;
const LIMITS = { seconds: 60, peakMiB: 500 };

const { budget, ebsVolume, HOSTNAME, mounting, object, POOL, spread, workload, ZONE } = manifests;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const zoneOf = (node) => `cn-north-1${'abd'[node % 3]}`;
const nameOf = (node) => `ip-10-0-${node >> 8}-${node & 255}.cn-north-1.compute.internal`;
const pathOf = (app) => `team-${app % NAMESPACES}/app-${app}`;
const ready = [{ type: 'Ready', status: 'True' }];

/** What real objects carry and the audit does not need: it is sent and parsed all the same. */
const managedFields = times(3, (manager) => ({
  manager: `manager-${manager}`,
  fieldsV1: Object.fromEntries(times(40, (field) => [`f:someField${field}`, { 'f:name': {} }])),
}));
const env = times(20, (index) => ({ name: `SETTING_${index}`, value: 'v'.repeat(40) }));
const images = times(50, (index) => ({
  names: [`images.test/app-${index}@sha256:${'0'.repeat(64)}`, `images.test/app-${index}:1.2.3`],
  sizeBytes: 123_456_789,
}));

function node(index) {
  const labels = {
    ...Object.fromEntries(times(12, (label) => [`example.test/label-${label}`, `value-${label}`])),
    [HOSTNAME]: nameOf(index),
    [ZONE]: zoneOf(index),
    [POOL]: `pool-${index % POOLS}`,
  };
  const creationTimestamp = new Date(Date.UTC(2026, 0, 1, 0, (index * 7919) % NODES)).toISOString();
  return {
    metadata: {
      name: nameOf(index),
      uid: `node-${index}`,
      creationTimestamp,
      labels,
      managedFields,
    },
    spec: { providerID: `aws:///${zoneOf(index)}/i-${index.toString(16).padStart(17, '0')}` },
    status: {
      capacity: { cpu: '4', memory: '16Gi', pods: '58' },
      allocatable: { cpu: '3920m', memory: '15391Mi', pods: '58' },
      conditions: ready,
      images,
    },
  };
}

/** All keep to a pool, a fifth have a hard spread constraint, and a third have no memory limit. */
function deployment(app) {
  const labels = { app: `app-${app}` };
  const strict = { whenUnsatisfiable: app % 5 === 0 ? 'DoNotSchedule' : 'ScheduleAnyway' };
  const requests = { cpu: '350m', memory: '1Gi' };
  return workload(pathOf(app), {
    replicas: REPLICAS,
    container: { env, resources: { requests, limits: app % 3 === 0 ? {} : { memory: '1Gi' } } },
    spec: {
      nodeSelector: { [POOL]: `pool-${app % POOLS}` },
      topologySpreadConstraints: [spread(labels, ZONE, strict)],
    },
  });
}

const detector = workload('kube-system/node-problem-detector', { kind: 'DaemonSet' });
const appOf = (replica) => replica % DEPLOYMENTS;

function pod(index) {
  const replica = index - NODES;
  const { kind, metadata, spec } = replica < 0 ? detector : deployment(appOf(replica));
  const { name, namespace } = metadata;
  const owner = replica < 0 ? { kind, name } : { kind: 'ReplicaSet', name: `${name}-5d4f` };
  return {
    metadata: {
      name: `${name}-5d4f-${index}`,
      namespace,
      uid: `pod-${index}`,
      labels: { ...spec.template.metadata.labels, 'pod-template-hash': '5d4f' },
      ownerReferences: [{ ...owner, controller: true }],
      managedFields,
    },
    spec: {
      ...spec.template.spec,
      ...(replica >= 0 && replica < VOLUMES && mounting(`data-${replica}`)),
      nodeName: nameOf(index % NODES),
      tolerations: ['not-ready', 'unreachable'].map((taint) => ({
        key: `node.kubernetes.io/${taint}`,
        operator: 'Exists',
        effect: 'NoExecute',
      })),
    },
    status: { phase: 'Running', conditions: ready },
  };
}

/** Made a page at a time. */
const lazily = (length, make) => ({
  length,
  slice: (start, end) => times(end - start, (index) => make(start + index)),
});

const volume = (replica) =>
  ebsVolume(`team-${appOf(replica) % NAMESPACES}`, `data-${replica}`, zoneOf(replica));

const CLUSTER = {
  namespaces: times(NAMESPACES, (index) => object('v1', 'Namespace', `team-${index}`)),
  nodes: lazily(NODES, node),
  pods: lazily(NODES + DEPLOYMENTS * REPLICAS, pod),
  deployments: lazily(DEPLOYMENTS, deployment),
  daemonsets: [detector],
  poddisruptionbudgets: lazily(DEPLOYMENTS, (app) => ({
    ...budget(pathOf(app), { app: `app-${app}` }),
    status: { disruptionsAllowed: 1 },
  })),
  persistentvolumes: lazily(VOLUMES, (replica) => volume(replica)[0]),
  persistentvolumeclaims: lazily(VOLUMES, (replica) => volume(replica)[1]),
};

const USAGE_AT_EXIT =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

/** Runs the built `audit` against a cluster of 5,000 nodes and 50,000 pods. */
export async function benchmarkAudit() {
  const server = await startApiServer((plural) => CLUSTER[plural] ?? []);
  try {
    const command = ['audit', '--no-aws', '-o', 'json', '--kubeconfig', server.kubeconfig];
    const start = performance.now();
    const { stdout, stderr } = await promisify(execFile)(
      process.execPath,
      ['--import', USAGE_AT_EXIT, PROGRAM, ...command],
      { env: {}, maxBuffer: 2 ** 28 },
    );
    const seconds = (performance.now() - start) / 1000;
    const [{ findings, drains }, usage] = [JSON.parse(stdout), JSON.parse(stderr)];
    if (drains.length !== NODES) throw new Error(`only ${drains.length} nodes were judged`);
    return {
      seconds: Number(seconds.toFixed(1)),
      cpuSeconds: Number(((usage.userCPUTime + usage.systemCPUTime) / 1e6).toFixed(1)),
      peakMiB: Math.round(usage.maxRSS / 1024),
      findings: findings.length,
      drainable: drains.filter((verdict) => verdict.drainable).length,
      nodeBytes: JSON.stringify(node(0)).length,
      podBytes: JSON.stringify(pod(NODES)).length,
    };
  } finally {
    await server.stop();
  }
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  buildProgram();
  const result = await benchmarkAudit();
  console.log({ node: process.version, cores: availableParallelism(), ...result });
  if (result.seconds >= LIMITS.seconds || result.peakMiB >= LIMITS.peakMiB) {
    console.error(`The audit must stay under ${LIMITS.seconds} s and ${LIMITS.peakMiB} MiB.`);
    process.exitCode = 1;
  }
}
