import { Readable } from 'node:stream';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { connect } from '../../src/cluster/api/index.js';
import { Election } from '../../src/cluster/election.js';
import { KubernetesCluster } from '../../src/cluster/kubernetes-cluster.js';
import { KubernetesLease } from '../../src/cluster/kubernetes-lease.js';
import { Conflict } from '../../src/cluster/port.js';
import { KubernetesReportStore } from '../../src/reports/kubernetes-store.js';
import { eachReport } from '../../src/reports/listing.js';
import { systemClock } from '../../src/support/clock.js';
import { UserError } from '../../src/support/errors.js';
import { REPORTS, startControlPlane } from '../lab/control-plane.js';
import { spyLog, until } from './mock-api.js';

const DEFAULT = '/api/v1/namespaces/default';

let plane, kube, api, cluster;

beforeAll(async () => {
  plane = await startControlPlane();
  kube = plane.kube;
  api = connect({ kubeconfig: plane.kubeconfig });
  cluster = new KubernetesCluster({ api, namespace: 'default', log: spyLog() });
  await cluster.start();
});

afterAll(async () => {
  cluster?.stop();
  await plane?.stop();
});

async function addNode(name) {
  await kube.create('/api/v1/nodes', { metadata: { name, labels: { old: 'x' } } });
  return cluster.readNode(name);
}

describe('against the real API server', () => {
  it('changes a Node only at the version read, and deletes only that UID', async () => {
    const node = await addNode('a');
    const taints = [{ key: 'k', effect: 'NoSchedule' }];
    await cluster.changeNode(node, { unschedulable: true, labels: { old: null }, taints });
    expect(cluster.node('a')).toMatchObject({ unschedulable: true, taints });
    expect(cluster.node('a').labels).toEqual({});
    await expect(cluster.changeNode(node, { unschedulable: false })).rejects.toThrow(Conflict);

    await cluster.deleteNode({ name: 'a', uid: 'another' });
    expect(await cluster.readNode('a')).toBeDefined();
    await cluster.deleteNode(node);
    await until(() => expect(cluster.node('a')).toBeUndefined());
    await expect(cluster.changeNode(node, {})).rejects.toThrow(Conflict);
  });

  it("shows our Events to kubectl, and takes only a detector's for evidence", async () => {
    const node = await addNode('b');
    await cluster.createEvent(node, { reason: 'NodeRepairStart', type: 'Normal', message: 'ours' });
    for (const component of ['kubelet', 'eks-auto-mode/compute', 'kernel-monitor']) {
      await kube.create(`${DEFAULT}/events`, {
        metadata: { name: component.replace('/', '-') },
        involvedObject: { kind: 'Node', name: 'b' },
        source: { component },
        message: component,
      });
    }
    await until(() =>
      expect(cluster.detectorEvents('b')).toMatchObject([{ message: 'kernel-monitor' }]),
    );
    expect(await plane.kubectl(['describe', 'node', 'b'])).toMatch(/NodeRepairStart.*ours/);
  });

  it('follows the pause', async () => {
    const metadata = { name: 'node-remediator-pause' };
    await kube.create(`${DEFAULT}/configmaps`, { metadata, data: { reason: 'upgrade' } });
    await until(() => expect(cluster.pause()).toEqual({ reason: 'upgrade' }));
    await kube.delete(`${DEFAULT}/configmaps/${metadata.name}`);
    expect([await cluster.readPause(), cluster.pause()]).toEqual([undefined, undefined]);
  });

  it('evicts by UID, and tells a budget from an outage', async () => {
    const budgets = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
    const addBudget = (name) =>
      kube.create(budgets, { metadata: { name }, spec: { minAvailable: 1, selector: {} } });
    for (const name of ['cart', 'mail']) {
      await kube.create(`${DEFAULT}/pods`, {
        metadata: { name },
        spec: { nodeName: 'c', containers: [{ name: 'app', image: 'app' }] },
      });
      const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
      await kube.patch(`${DEFAULT}/pods/${name}/status`, { status }, 'merge');
    }
    const [pod, refused] = await cluster.listPods('c');
    const listener = vi.fn();
    onTestFinished(cluster.watchWorkloads('c', listener));
    await until(() => expect(listener).toHaveBeenCalledOnce());

    expect(await cluster.evict({ ...pod, uid: 'another' })).toEqual({ result: 'gone' });
    await addBudget('one');
    // This refusal comes with a Retry-After, so another pod takes the later turns.
    expect((await cluster.evict(refused)).message).toMatch(/disruption budget one/);
    await addBudget('two');
    expect((await cluster.evict(pod)).message).toMatch(/more than one PodDisruptionBudget/);
    await kube.delete(budgets);
    expect(await cluster.evict(pod, { immediately: true })).toEqual({ result: 'accepted' });
    expect(await cluster.evict(pod)).toEqual({ result: 'gone' });
    await until(() => expect(listener.mock.calls.length).toBeGreaterThan(1));
  });

  it('hands the Lease from one replica to the next', async () => {
    const lease = new KubernetesLease({ api, namespace: 'default' });
    const shared = { lease, leaseDuration: 5000, clock: systemClock, log: spyLog() };
    const [a, b] = ['a', 'b'].map((identity) => new Election({ ...shared, identity }));
    onTestFinished(() => b.stop());
    a.start();
    await until(() => expect(a.held()).toBe(true));
    b.start();
    await a.stop();
    await until(() => expect(b.held()).toBe(true));
    expect(await lease.read()).toMatchObject({ holder: 'b', duration: 5000, transitions: 1 });
    expect(shared.log.warn).not.toHaveBeenCalled();
  });

  it("names a missing CRD, then keeps reports with people's marks on them", async () => {
    const newStore = () => new KubernetesReportStore({ api, log: spyLog() });
    await expect(newStore().start()).rejects.toThrow(UserError);
    await expect(eachReport(api).next()).rejects.toThrow('no CustomResourceDefinition');
    await plane.installCrds();
    const store = newStore();
    onTestFinished(() => store.stop());
    await store.start();

    const spec = { nodeName: 'a', nodeUID: 'u', alerts: [] };
    const first = await store.create({ metadata: { name: 'r' }, spec });
    await expect(store.create(first)).rejects.toThrow(Conflict);
    const marks = { labels: { team: 'x' }, annotations: { ticket: '1' }, finalizers: ['a.b/c'] };
    await kube.patch(`${REPORTS}/r`, { metadata: marks }, 'merge');
    await expect(store.replaceSpec(first)).rejects.toThrow(Conflict);
    await expect(store.replaceStatus(first)).rejects.toThrow(Conflict);

    await store.refresh();
    const since = '2026-01-01T00:00:00.000Z';
    const status = { phase: 'Observed', reason: 'R', message: 'm', since, format: 2, revision: 1 };
    const second = await store.replaceStatus({ ...store.cached('r'), status });
    const third = await store.replaceSpec({ ...second, spec: { ...spec, pool: 'p' } });
    expect(await kube.get(`${REPORTS}/r`)).toMatchObject({ metadata: marks, status });
    expect([[...store.all()], await Readable.from(eachReport(api)).toArray()]).toEqual([
      [third],
      [third],
    ]);

    await store.remove(third.metadata.name);
    expect(store.cached('r')).toBeDefined();
    await kube.patch(`${REPORTS}/r`, { metadata: { finalizers: null } }, 'merge');
    await store.remove(third.metadata.name);
    expect(store.cached('r')).toBeUndefined();
    await expect(store.replaceStatus(third)).rejects.toThrow(Conflict);
  });

  it('says to apply the CRD when an older one would drop a part of the status', async () => {
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/nodeissuereports.node-remediator.dev`;
    const { versions } = (await kube.get(path)).spec;
    const older = structuredClone(versions);
    const schema = older[0].schema.openAPIV3Schema.properties.status;
    delete schema.properties.format;
    delete schema['x-kubernetes-preserve-unknown-fields'];
    const store = new KubernetesReportStore({ api, log: spyLog() });
    const spec = { nodeName: 'a', nodeUID: 'u', alerts: [] };
    await store.create({ metadata: { name: 'old' }, spec });
    const since = '2026-01-01T00:00:00.000Z';
    const status = { phase: 'Observed', reason: 'R', message: 'm', since, format: 2, revision: 1 };
    const write = async () => store.replaceStatus({ ...(await store.read('old')), status });

    await kube.patch(path, { spec: { versions: older } });
    await until(() => expect(write()).rejects.toThrow(/CRD is older.*kubectl apply/));

    await kube.patch(path, { spec: { versions } });
    await until(write);
    expect((await kube.get(`${REPORTS}/old`)).status).toEqual(status);
  });

  it('leaves labelled reports out, and is current after a refresh among many', async () => {
    const newStore = async (label) => {
      const store = new KubernetesReportStore({ api, log: spyLog(), label });
      onTestFinished(() => store.stop());
      return store.start().then(() => store);
    };
    const [writer, reader] = [await newStore('1d'), await newStore('1d')];
    const spec = { nodeName: 'a', nodeUID: 'u', alerts: [] };
    const [first, second] = await Promise.all(
      Array.from({ length: 210 }, (_, at) => writer.create({ metadata: { name: `z${at}` }, spec })),
    );
    await until(() => expect(reader.cached('z0')).toBeDefined());

    await writer.setLabelled(first.metadata, true);
    await until(() => expect(reader.cached('z0')).toBeUndefined());
    await expect(writer.setLabelled(first.metadata, false)).rejects.toThrow(Conflict);
    const written = await writer.replaceSpec({ ...second, spec: { ...spec, pool: 'p' } });
    await reader.refresh();

    expect([reader.cached('z0'), reader.cached('z1')]).toEqual([undefined, written]);
    const all = await Readable.from(reader.each()).toArray();
    expect(all.filter(({ metadata }) => metadata.name.startsWith('z'))).toHaveLength(210);
    expect((await newStore('2d')).cached('z0')).toBeDefined();
    await writer.setLabelled((await writer.read('z0')).metadata, false);
    await until(() => expect(reader.cached('z0')).toBeDefined());
  });

  it('catches up after the API server is restarted', async () => {
    await plane.stopApiServer();
    await plane.startApiServer();
    await kube.create('/api/v1/nodes', { metadata: { name: 'late' } });
    await until(() => expect(cluster.node('late')).toBeDefined());
  });
});
