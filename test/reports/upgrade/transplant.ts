import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { SSM } from '@aws-sdk/client-ssm';
import { createHash } from 'node:crypto';
import { REPORTS } from '../../lab/control-plane.js';
import type { Lab } from '../../lab/index.js';
import { conditionOf } from '../../lab/machines/kubelet.js';
import type { Machine } from '../../lab/machines/machine.js';
import { fetchJson } from '../../lab/network.js';
import { NAMESPACE } from '../../lab/receivers.js';
import { waitFor } from '../../lab/wait.js';
import { markOf, NODE, reportAfter, type Write } from './recording.js';

/** The recorded past is shrunk by this, so that it begins after the lab's Node was made. */
const SHRINK = 100;
const SUCCESSOR = 'web-4';
const TIMESTAMP = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

const recordedInstance = (serial: number) => `i-${`${serial}`.padStart(17, '0')}`;
/** As both releases derived a report's name and a command's token. */
const hash = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 10);

/**
 * Leaves a machine of the lab as the old version had left the recorded one: its report, its marks,
 * its calls to AWS and its alert. Only names, IDs and times differ. Returns the alert's resolver.
 */
export async function transplant(lab: Lab, machine: Machine, done: Write[]) {
  const recorded = reportAfter(done);
  const { uid } = lab.fleet.nodes.get(machine.name).metadata;
  const { group } = machine.instance;
  const name = `${machine.name}-${hash(uid)}`;
  const names = new Map([
    [recorded.name, name],
    [NODE, machine.name],
    [recorded.spec.pool, group],
    [recorded.spec.nodeUID, uid],
    [`${recorded.spec.nodeUID}-boot-1`, machine.bootId],
  ]);
  lab.cloud.members(group).forEach(({ id }, index) => names.set(recordedInstance(index + 1), id));

  if (recorded.spec.alerts[0].problem === 'NotReady') await kill(lab, machine);
  for (const { kind } of done) await redoCall(lab, machine, kind, names);

  const [now, end] = [Date.now(), done.at(-1).at];
  const shift = (time: string) => new Date(now - (end - Date.parse(time)) / SHRINK).toISOString();
  const translate = (value: unknown) =>
    JSON.parse(
      JSON.stringify(value)
        .replace(TIMESTAMP, shift)
        .replace(/[\w-]+/g, (word) => names.get(word) ?? word),
    );

  const command = done.find(({ kind }) => kind === 'command');
  if (command) {
    const { id, steps } = translate(recorded.status.repair);
    const token = command.value.token.replace(/\w+$/, hash(name + id + steps.at(-1).startedAt));
    names.set('command-1', await sendCommand(lab, machine, command.detail, token));
  }
  for (const write of done) await redoNodeChange(lab, translate(write));

  const [alert] = translate(recorded.spec.alerts);
  const { fingerprint, resolve } = await fire(lab, machine, alert);
  names.set(alert.sources[0].fingerprint, fingerprint);
  const created = await lab.kube.create(REPORTS, {
    apiVersion: 'node-remediator.dev/v1alpha1',
    kind: 'NodeIssueReport',
    metadata: { name },
    spec: translate(recorded.spec),
  });
  // Strict, so that a field that today's CRD would drop is an error.
  await lab.kube.replace(`${REPORTS}/${name}/status?fieldValidation=Strict`, {
    ...created,
    status: translate(recorded.status),
  });
  return resolve;
}

async function kill({ fleet }: Lab, machine: Machine) {
  await machine.die({ impaired: true });
  const ready = () => conditionOf(fleet.nodes.get(machine.name), 'Ready');
  await waitFor(`${machine.name} to be Unknown`, () => ready().status === 'Unknown');
}

async function redoCall(lab: Lab, machine: Machine, kind: string, names: Map<string, string>) {
  const { cloud, fleet } = lab;
  const { id, group } = machine.instance;
  const InstanceIds = [id];
  const ec2 = new EC2(cloud.clientConfig);
  if (kind === 'terminate') await ec2.terminateInstances({ InstanceIds });
  if (kind === 'tag') {
    const Tags = [{ Key: 'node-remediator.dev/detached-from', Value: group }];
    await ec2.createTags({ Resources: InstanceIds, Tags });
  }
  if (kind === 'reboot') {
    const { bootId } = machine;
    await ec2.rebootInstances({ InstanceIds });
    const shown = () => fleet.nodes.get(machine.name).status.nodeInfo.bootID;
    await waitFor(`${machine.name} to boot`, () => shown() !== bootId);
  }
  if (kind === 'detach') {
    const successor = `${group}-${cloud.members(group).length + 1}`;
    await new AutoScaling(cloud.clientConfig).detachInstances({
      InstanceIds,
      AutoScalingGroupName: group,
      ShouldDecrementDesiredCapacity: false,
    });
    await waitFor(`${successor} to join`, () => fleet.isReady(successor));
    names.set(SUCCESSOR, successor).set(recordedInstance(4), fleet.machine(successor).instance.id);
  }
}

async function sendCommand({ cloud }: Lab, { instance }: Machine, action: string, token: string) {
  const { Command } = await new SSM(cloud.clientConfig).sendCommand({
    InstanceIds: [instance.id],
    DocumentName: 'node-remediator',
    Parameters: { action: [action] },
    Comment: token,
  });
  return Command.CommandId;
}

async function redoNodeChange({ kube }: Lab, write: Write) {
  const path = `/api/v1/nodes/${write.node}`;
  const mark = markOf(write);
  if (mark) {
    const { unschedulable, ...metadata } = mark;
    await kube.patch(path, { metadata, spec: { unschedulable } });
  }
  if (write.kind === 'taint') {
    const { taints = [] } = (await kube.get(path)).spec;
    const taint = { key: write.detail, value: write.value ?? 'nodeshutdown', effect: 'NoExecute' };
    await kube.patch(path, { spec: { taints: [...taints, taint] } });
  }
  if (write.kind === 'finalizers')
    await kube.patch(path, { metadata: { finalizers: write.value } });
  if (write.kind === 'deleteNode') await kube.delete(path);
}

/** Straight to Alertmanager, since only so can the alert have the start that the report knows. */
async function fire({ alertmanager }: Lab, machine: Machine, alert) {
  const { alertname, problem, ladder, startsAt } = alert;
  const labels = { alertname, problem, remediation: ladder.join(), node: machine.name };
  const post = (endsAt: number) =>
    fetchJson(`${alertmanager.url}/api/v2/alerts`, [
      { labels: { ...labels, namespace: NAMESPACE }, startsAt, endsAt: new Date(endsAt) },
    ]);
  await post(Date.now() + 3_600_000);
  const held = await alertmanager.alerts(labels);
  const { fingerprint } = held.find((each) => each.startsAt === startsAt);
  return { fingerprint, resolve: () => post(Date.now()) };
}
