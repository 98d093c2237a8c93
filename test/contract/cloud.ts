import { describe, it } from 'vitest';
import type { OpenStage } from './stage.js';

const NOBODY = 'i-0fffffffffffffff0';
const command = (instanceId: string, token: string) =>
  ({ instanceId, token, action: 'restart-kubelet', timeout: 60_000 }) as const;

export function cloudContract(open: OpenStage) {
  describe('Cloud', () => {
    it('describes an instance and its group, and nothing that it does not know', async ({
      expect,
    }) => {
      const { cloud, nodes, pool } = await open();
      const [{ instanceId }] = nodes;
      const group = await cloud.describeGroup(pool);

      expect(await cloud.describeInstance(instanceId)).toEqual({
        state: 'running',
        impaired: false,
        managed: false,
      });
      expect(await cloud.describeMembership(instanceId)).toEqual({
        group: pool,
        lifecycle: 'InService',
      });
      expect(group.members).toHaveLength(2);
      expect(group.members).toContainEqual({ instanceId, lifecycle: 'InService' });
      expect(group.suspendedProcesses).toEqual([]);
      expect(await cloud.isRefreshing(pool)).toBe(false);
      expect(await cloud.describeInstance(NOBODY)).toBeUndefined();
      expect(await cloud.describeMembership(NOBODY)).toBeUndefined();
      expect(await cloud.describeGroup('nothing')).toBeUndefined();
    });

    it('shows a dead machine as running and impaired', async ({ expect }) => {
      const { cloud, nodes, die } = await open();

      await die(nodes[0]);

      expect(await cloud.describeInstance(nodes[0].instanceId)).toMatchObject({
        state: 'running',
        impaired: true,
      });
    });

    it('reboots into a new boot ID with the same Node', async ({ expect }) => {
      const { cloud, cluster, nodes, eventually } = await open();
      const { name, bootId, uid } = cluster.node(nodes[0].name);

      await cloud.reboot(nodes[0].instanceId);

      await eventually(
        () => cluster.node(name).bootId !== bootId && cluster.node(name).ready === 'True',
      );
      expect(cluster.node(name).uid).toBe(uid);
    });

    it('denies a reboot and its dry run alike, and a dry run changes nothing', async ({
      expect,
    }) => {
      const { cloud, nodes, denyReboots } = await open();
      const [{ instanceId }] = nodes;

      denyReboots(nodes[0]);

      await expect(cloud.checkPermission('reboot', instanceId)).rejects.toMatchObject({
        failure: 'denied',
      });
      await expect(cloud.reboot(instanceId)).rejects.toMatchObject({ failure: 'denied' });
      await cloud.checkPermission('terminate', instanceId);
      expect((await cloud.describeInstance(instanceId)).state).toBe('running');
    });

    it('detaches once: the instance runs on, a successor joins, a repeat is rejected', async ({
      expect,
    }) => {
      const { cloud, cluster, nodes, pool, eventually } = await open();
      const [{ instanceId }] = nodes;
      const isNew = (member) => nodes.every((node) => node.instanceId !== member.instanceId);

      await cloud.tagDetached(instanceId, pool);
      await cloud.detach(instanceId, pool);
      await expect(cloud.detach(instanceId, pool)).rejects.toMatchObject({ failure: 'rejected' });

      await eventually(async () => !(await cloud.describeMembership(instanceId)));
      const successor = await eventually(async () =>
        (await cloud.describeGroup(pool)).members.find(isNew),
      );
      await eventually(() =>
        [...cluster.nodes()].some(
          (node) => node.providerId.endsWith(successor.instanceId) && node.ready === 'True',
        ),
      );
      expect((await cloud.describeGroup(pool)).members).toHaveLength(2);
      expect((await cloud.describeInstance(instanceId)).state).toBe('running');
      await cloud.tagDetached(instanceId, undefined);
    });

    it('terminates twice without complaint, and no reboot revives the instance', async ({
      expect,
    }) => {
      const { cloud, nodes, eventually } = await open();
      const [{ instanceId }] = nodes;
      const state = async () => (await cloud.describeInstance(instanceId)).state;

      await cloud.terminate(instanceId);
      await cloud.terminate(instanceId);
      await eventually(async () => (await state()) === 'terminated');
      await cloud.reboot(instanceId);

      expect(await state()).toBe('terminated');
    });

    it('terminates through the group, which launches a successor and rejects a repeat', async ({
      expect,
    }) => {
      const { cloud, nodes, pool, eventually } = await open();
      const [{ instanceId }] = nodes;
      expect(await cloud.listTerminationHooks(pool)).toEqual([]);

      await cloud.terminateInGroup(instanceId);

      await eventually(
        async () => (await cloud.describeInstance(instanceId)).state === 'terminated',
      );
      await eventually(async () => {
        const { members } = await cloud.describeGroup(pool);
        return members.length === 2 && members.every((each) => each.instanceId !== instanceId);
      });
      await expect(cloud.terminateInGroup(instanceId)).rejects.toMatchObject({
        failure: 'rejected',
      });
    });

    it('runs a command, and finds it again by its token', async ({ expect }) => {
      const { cloud, nodes, eventually } = await open();
      const [{ instanceId }, other] = nodes;

      const id = await cloud.sendCommand(command(instanceId, 'first'));

      expect(await eventually(() => cloud.findCommand(instanceId, 'first'))).toBe(id);
      expect(await cloud.findCommand(instanceId, 'second')).toBeUndefined();
      expect(await cloud.findCommand(other.instanceId, 'first')).toBeUndefined();
      await eventually(
        async () => (await cloud.commandResult(instanceId, id)).state === 'succeeded',
      );
    });

    it('sends a command twice if asked twice, whatever the token', async ({ expect }) => {
      const { cloud, nodes } = await open();
      const request = command(nodes[0].instanceId, 'same');

      expect(await cloud.sendCommand(request)).not.toBe(await cloud.sendCommand(request));
    });

    it('rejects a command when the agent is down', async ({ expect }) => {
      const { cloud, nodes, stopAgent } = await open();

      stopAgent(nodes[0]);

      await expect(cloud.sendCommand(command(nodes[0].instanceId, 'x'))).rejects.toMatchObject({
        failure: 'rejected',
      });
    });
  });
}
