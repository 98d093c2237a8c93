import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { connect } from '../../../src/cluster/api/index.js';
import { readCluster } from '../../../src/commands/audit/read/cluster.js';
import { audit } from '../../../src/commands/audit/report.js';
import { snapshotOf } from '../../../src/commands/audit/snapshot.js';
import { configSchema } from '../../../src/config/schema.js';
import { startApiServer } from './api-server.js';
import { advisedObjects, HOSTNAME, object, POOL, workload, ZONE } from './manifests.js';

export const NOW = Date.parse('2026-06-01T00:00:00Z');

const idOf = (name) => `i-${Buffer.from(name).toString('hex').slice(0, 17).padStart(17, '0')}`;
const pathOf = ({ metadata }) => [metadata.namespace, metadata.name].filter(Boolean).join('/');

/** A cluster that follows all the advice, with nodes a1, b1, a2 and b2 in zones a and b. */
export class World {
  objects = [object('v1', 'Namespace', 'kube-system')];
  /** An HTTP status by resource. */
  refusals = {};
  image = { available: true };
  groups = [{ name: 'general', zones: ['a', 'b'], maxSize: 9, instanceIds: [] }];
  cloud = {};
  config = {};

  constructor() {
    for (const name of ['a1', 'b1', 'a2', 'b2']) this.addNode(name);
    for (const each of advisedObjects()) this.add(each);
  }

  all = (kind) => this.objects.filter((each) => each.kind === kind);
  get = (kind, path) => this.all(kind).find((each) => pathOf(each) === path);
  pods = (prefix) => this.all('Pod').filter((each) => pathOf(each).startsWith(prefix));

  /** Its zone is the first letter of its name. */
  addNode(name, { labels, inGroup = true, ...status } = {}) {
    const node = object('v1', 'Node', name, {
      spec: { providerID: `aws:///${name[0]}/${idOf(name)}` },
      status: {
        capacity: { cpu: '4', memory: '16Gi', pods: '110' },
        allocatable: { cpu: '3760m', memory: '11613Mi', pods: '110' },
        conditions: [{ type: 'Ready', status: 'True' }],
        ...status,
      },
    });
    node.metadata.labels = { [HOSTNAME]: name, [ZONE]: name[0], [POOL]: 'general', ...labels };
    this.objects.push(node);
    if (inGroup) this.groups[0].instanceIds.push(idOf(name));
    return node;
  }

  /** Replaces its namesake, and does the work of the controllers: pods and a budget's status. */
  add(manifest, hosts = this.all('Node').map(pathOf)) {
    const added = structuredClone(manifest);
    const { kind, spec } = added;
    this.remove(kind, pathOf(added));
    this.objects.push(added);
    if (kind === 'PodDisruptionBudget') {
      added.status ??= { disruptionsAllowed: 1, expectedPods: 2, desiredHealthy: 1 };
    }
    const count = spec?.template && hosts.length > 0 ? (spec.replicas ?? hosts.length) : 0;
    for (let at = 0; at < count; at++)
      this.objects.push(podOf(added, at, hosts[at % hosts.length]));
    return added;
  }

  deploy = (path, options = {}) => this.add(workload(path, options), options.on);

  remove(kind, path) {
    const gone = this.get(kind, path);
    const pods = gone?.spec?.template ? this.pods(`${path}-5d4f-`) : [];
    this.objects = this.objects.filter((each) => each !== gone && !pods.includes(each));
  }

  annotate(kind, path, annotations) {
    this.get(kind, path).metadata.annotations = annotations;
  }

  itemsOf(plural) {
    const items = this.objects.filter(({ kind }) => `${kind.toLowerCase()}s` === plural);
    return this.refusals[plural] ?? items;
  }

  cloudFacts() {
    return {
      instances: () => new Map(this.all('Node').map((node) => [idOf(pathOf(node)), 'ami-1'])),
      images: () => new Map([['ami-1', this.image]]),
      groups: () => this.groups,
      ...this.cloud,
    };
  }
}

function podOf({ kind, metadata, spec: { template } }, index, nodeName) {
  const { name, namespace } = metadata;
  const owner =
    kind === 'Deployment' ? { kind: 'ReplicaSet', name: `${name}-5d4f` } : { kind, name };
  return structuredClone({
    kind: 'Pod',
    metadata: {
      ...template.metadata,
      namespace,
      name: `${name}-5d4f-${index}`,
      labels: { ...template.metadata.labels, 'pod-template-hash': '5d4f' },
      ownerReferences: [{ ...owner, controller: true }],
    },
    spec: { ...template.spec, nodeName },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
  });
}

/** Serves a fresh world, after the given change, for each call. */
export function useWorld() {
  let world, server;
  beforeAll(async () => {
    server = await startApiServer((plural) => world.itemsOf(plural));
  });
  afterAll(() => server.stop());

  function serve(change = () => {}) {
    change((world = new World()));
    return server.kubeconfig;
  }
  async function auditOf(change, namespace) {
    const cluster = await readCluster(connect({ kubeconfig: serve(change) }), namespace);
    const config = configSchema.parse(world.config);
    const facts = { ...cluster, ...world.cloudFacts(), config, namespace, now: NOW };
    return audit(await snapshotOf(facts));
  }
  return { serve, auditOf };
}

/**
 * `fires` maps the one expected line, or a part of it, to the change that causes it. `quiet` maps a
 * description to a change after which the check must still pass.
 */
export function describeChecks(cases) {
  const { auditOf } = useWorld();
  describe.each(Object.entries(cases))('%s', (id, { fires, quiet }) => {
    test.each(Object.entries(fires))('reports %s', async (line, change) => {
      const found = (await auditOf(change)).findings.filter(({ check }) => check === id);
      const lines = found.map(({ severity, object, detail }) => `${severity} ${object}: ${detail}`);
      expect(lines).toEqual([expect.stringContaining(line)]);
    });

    test.each(Object.entries(quiet))('is quiet %s', async (_, change) => {
      expect((await auditOf(change)).passed).toContain(id);
    });
  });
}
