import { describe, it } from 'vitest';
import { Conflict } from '../../src/cluster/port.js';
import { workloadOf } from '../../src/cluster/workload.js';
import type { OpenStage, Stage, StagedNode } from './stage.js';

const OUT_OF_SERVICE = {
  key: 'node.kubernetes.io/out-of-service',
  value: 'nodeshutdown',
  effect: 'NoExecute',
};

/** Controllers write to Nodes too, so a change may need several tries. */
const change = ({ cluster, eventually }: Stage, { name }: StagedNode, patch) =>
  eventually(async () => {
    const node = await cluster.readNode(name);
    return cluster.changeNode(node, patch(node)).catch((error) => {
      if (!(error instanceof Conflict)) throw error;
    });
  });

const podOn = async ({ cluster }: Stage, { name }: StagedNode) => (await cluster.listPods(name))[0];

const podsOf = async ({ cluster, nodes }: Stage) =>
  (await Promise.all(nodes.map(({ name }) => cluster.listPods(name)))).flat();

export function clusterContract(open: OpenStage) {
  describe('Cluster', () => {
    it('shows a node alike in the cache and live, and no node that does not exist', async ({
      expect,
    }) => {
      const { cluster, nodes, pool } = await open();
      const live = await cluster.readNode(nodes[0].name);
      const { resourceVersion, conditions, finalizers, ...cached } = live;

      expect(cluster.node(live.name)).toEqual(cached);
      expect([...cluster.nodes()]).toContainEqual(cached);
      expect(cached).toMatchObject({
        ready: 'True',
        unschedulable: false,
        deleting: false,
        labels: { 'eks.amazonaws.com/nodegroup': pool },
        providerId: expect.stringMatching(`^aws:///.*/${nodes[0].instanceId}$`),
        bootId: expect.stringMatching(/./),
      });
      expect(resourceVersion).toMatch(/./);
      expect(conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
      expect(finalizers).toEqual([]);
      expect(await cluster.readNode('nowhere')).toBeUndefined();
    });

    it('merges labels and annotations, removes those set to null, and tells listeners', async ({
      expect,
    }) => {
      const stage = await open();
      const [node] = stage.nodes;
      const changes = [];
      stage.cluster.onChange((each) => changes.push(each));
      const annotations = { 'node-remediator.dev/mark': 'x', 'example.com/other': 'y' };

      await change(stage, node, () => ({ labels: { a: '1', b: '2' }, annotations }));
      const after = await change(stage, node, () => ({ labels: { a: null } }));

      expect(after.labels).toMatchObject({ b: '2', 'eks.amazonaws.com/nodegroup': stage.pool });
      expect(after.labels).not.toHaveProperty('a');
      expect(after.annotations).toEqual({ 'node-remediator.dev/mark': 'x' });
      expect(stage.cluster.node(node.name).labels).toEqual(after.labels);
      expect(changes).toContainEqual({ kind: 'node', name: node.name });
    });

    it('refuses a change to a node that has changed or gone since it was read', async ({
      expect,
    }) => {
      const stage = await open();
      const { cluster, nodes } = stage;
      const stale = await cluster.readNode(nodes[0].name);
      const fresh = await change(stage, nodes[0], () => ({ labels: { a: '1' } }));

      await expect(cluster.changeNode(stale, { unschedulable: true })).rejects.toThrow(Conflict);
      expect((await cluster.readNode(stale.name)).unschedulable).toBe(false);
      await cluster.deleteNode(fresh);
      await expect(cluster.changeNode(fresh, { unschedulable: true })).rejects.toThrow(Conflict);
    });

    it('has a controller taint a cordoned node', async ({ expect }) => {
      const stage = await open();
      const { name } = await change(stage, stage.nodes[0], () => ({ unschedulable: true }));

      const taint = await stage.eventually(() => stage.cluster.node(name).taints[0]);

      expect(taint).toMatchObject({
        key: 'node.kubernetes.io/unschedulable',
        effect: 'NoSchedule',
      });
    });

    it('deletes a node only by its UID, and a second time without complaint', async ({
      expect,
    }) => {
      const { cluster, nodes, eventually } = await open();
      const node = await cluster.readNode(nodes[0].name);

      await cluster.deleteNode({ name: node.name, uid: 'another' });
      expect((await cluster.readNode(node.name)).uid).toBe(node.uid);
      await cluster.deleteNode(node);
      await cluster.deleteNode(node);

      await eventually(() => !cluster.node(node.name));
      expect(await cluster.readNode(node.name)).toBeUndefined();
    });

    it('evicts a pod, tells the watcher, and spares the new pod of that name', async ({
      expect,
    }) => {
      const stage = await open();
      const { cluster, nodes, eventually } = stage;
      await stage.deploy();
      const pod = await podOn(stage, nodes[0]);
      let calls = 0;
      const close = cluster.watchWorkloads(nodes[0].name, () => calls++);
      const opening = await eventually(() => calls);
      await change(stage, nodes[0], () => ({ unschedulable: true }));

      expect(pod).toMatchObject({ ready: true, mirror: false, finished: false, claims: [] });
      expect(pod.controller).toEqual({ kind: 'StatefulSet', name: stage.pool });
      expect(await cluster.evict(pod)).toEqual({ result: 'accepted' });
      await eventually(() => calls > opening);
      close();
      const heir = () =>
        cluster.listPods(nodes[1].name).then((pods) => pods.find(({ name }) => name === pod.name));
      const { uid } = await eventually(heir);

      expect(uid).not.toBe(pod.uid);
      expect(await cluster.evict(pod)).toEqual({ result: 'gone' });
      expect((await heir()).deleteBy).toBeUndefined();

      const key = 'statefulset.kubernetes.io/pod-name';
      const labelled = await eventually(async () => {
        const pods = await cluster.listLabelledPods(pod.namespace, { key, value: pod.labels[key] });
        return pods.some((each) => each.uid === uid) && pods;
      });
      expect(labelled).toHaveLength(1);
    });

    it("lists a node's pods from a cache no older than the version asked for", async ({
      expect,
    }) => {
      const stage = await open();
      await stage.deploy();
      const { name, resourceVersion } = await change(stage, stage.nodes[0], () => ({
        labels: { a: '1' },
      }));

      expect(await stage.cluster.listPods(name, resourceVersion)).toMatchObject([
        { nodeName: name, ready: true },
      ]);
    });

    it('refuses an eviction that a budget forbids', async ({ expect }) => {
      const stage = await open();
      await stage.deploy({ minAvailable: 2 });
      const pod = await podOn(stage, stage.nodes[0]);

      expect(await stage.cluster.evict(pod)).toEqual({
        result: 'refused',
        by: 'budget',
        message: expect.stringContaining('disruption budget'),
      });
      const listed = () => stage.cluster.listBudgets(pod.namespace);
      await stage.eventually(async () =>
        (await listed()).some(
          ({ name, expectedPods }) => name === stage.pool && expectedPods === 2,
        ),
      );
      expect(await listed()).toContainEqual({
        namespace: pod.namespace,
        name: stage.pool,
        selector: [{ key: 'app', operator: 'In', values: [stage.pool] }],
        disruptionsAllowed: 0,
        expectedPods: 2,
        desiredHealthy: 2,
      });
    });

    it('answers a dry run of an eviction as it would the real one, and evicts nothing', async ({
      expect,
    }) => {
      const [free, guarded] = [await open(), await open()];
      await free.deploy();
      await guarded.deploy({ minAvailable: 2 });
      const ask = async (stage: Stage) =>
        stage.cluster.evict(await podOn(stage, stage.nodes[0]), { dryRun: true });
      const before = await podsOf(free);

      expect(await ask(free)).toEqual({ result: 'accepted' });
      expect(await ask(guarded)).toMatchObject({ result: 'refused', by: 'budget' });
      expect(await podsOf(free)).toEqual(before);
    });

    it('allows a surge only of a Deployment that exists and rolls', async ({ expect }) => {
      const allows = async (strategy) => {
        const stage = await open();
        await stage.deployOne(strategy);
        const workload = workloadOf((await podsOf(stage))[0]);
        expect(await stage.cluster.allowsSurge({ ...workload, name: 'nothing' })).toBe(false);
        return stage.cluster.allowsSurge(workload);
      };

      expect([await allows('RollingUpdate'), await allows('Recreate')]).toEqual([true, false]);
    });

    it('has a twin started for a surged pod, which serves on until its budget opens', async ({
      expect,
    }) => {
      const stage = await open();
      const { cluster, eventually } = stage;
      await stage.deployOne('RollingUpdate');
      const [pod] = await podsOf(stage);
      const label = { key: 'pod-template-hash', value: pod.labels['pod-template-hash'] };
      expect(await cluster.evict(pod)).toMatchObject({ result: 'refused', by: 'budget' });

      await cluster.setSurged(pod, true);
      await cluster.setSurged(pod, true);

      await eventually(async () => (await podsOf(stage)).filter(({ ready }) => ready).length === 2);
      const surged = (await podsOf(stage)).find(({ uid }) => uid === pod.uid);
      expect(surged).toEqual({ ...pod, surged: true });
      await eventually(async () => {
        const labelled = await cluster.listLabelledPods(pod.namespace, label);
        return labelled.length === 1 && labelled[0].uid !== pod.uid;
      });
      await eventually(async () => (await cluster.evict(pod)).result === 'accepted');
      await eventually(async () => (await podsOf(stage)).length === 1);
      await cluster.setSurged(surged, false);
    });

    it('gives a surged pod back to its ReplicaSet, which drops a twin that has no node', async ({
      expect,
    }) => {
      const stage = await open();
      const { cluster, nodes, eventually } = stage;
      await stage.deployOne('RollingUpdate');
      const [pod] = await podsOf(stage);
      const hasTwin = async () =>
        (await cluster.listPods('')).some(({ labels }) => labels.app === stage.pool);
      for (const node of nodes) await change(stage, node, () => ({ unschedulable: true }));
      await cluster.setSurged(pod, true);
      await eventually(hasTwin);

      await cluster.setSurged((await podsOf(stage))[0], false);

      await eventually(async () => !(await hasTwin()));
      expect(await podsOf(stage)).toEqual([pod]);
    });

    it("keeps a dead node's evicted pod until the out-of-service taint releases it", async ({
      expect,
    }) => {
      const stage = await open();
      const { cluster, nodes, eventually } = stage;
      await stage.deploy();
      await stage.die(nodes[0]);
      await eventually(() => cluster.node(nodes[0].name).ready === 'Unknown');

      await cluster.evict(await podOn(stage, nodes[0]));
      expect((await podOn(stage, nodes[0])).deleteBy).toBeGreaterThan(0);
      await change(stage, nodes[0], ({ taints }) => ({ taints: [...taints, OUT_OF_SERVICE] }));

      await eventually(async () => !(await podOn(stage, nodes[0])));
    });

    it("removes a dead node's pod at once when it is evicted without grace", async ({ expect }) => {
      const stage = await open();
      await stage.deploy();
      const pod = await podOn(stage, stage.nodes[0]);
      await stage.die(stage.nodes[0]);

      expect(await stage.cluster.evict(pod, { immediately: true })).toEqual({ result: 'accepted' });
      expect((await podOn(stage, stage.nodes[0]))?.uid).not.toBe(pod.uid);
    });

    it('shows a pause, live and in the cache, until it is lifted', async ({ expect }) => {
      const { cluster, pause, eventually } = await open();

      await pause('upgrade');
      expect(await eventually(() => cluster.pause())).toEqual({ reason: 'upgrade' });
      expect(await cluster.readPause()).toEqual({ reason: 'upgrade' });
      await pause(undefined);

      expect(await cluster.readPause()).toBeUndefined();
      await eventually(() => !cluster.pause());
    });
  });
}
