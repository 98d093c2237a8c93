import { panic, waitUntilScraped } from '../e2e/support.js';
import { type Lab, startLab } from '../lab/index.js';
import { NODE_CLAIMS } from '../lab/karpenter/objects.js';
import { KERNEL } from '../lab/machines/kernel-lines.js';
import type { Machine } from '../lab/machines/machine.js';
import { Cleanup } from '../lab/process.js';
import { buildProgram } from '../lab/program.js';
import { SPEED } from '../lab/scale.js';
import { tool } from '../lab/tools.js';
import { waitFor } from '../lab/wait.js';
import { deploy, onNodePool } from '../lab/workloads.js';
import { startControls } from './controls.js';
import { type Act, CONFIG, NODE_POOL, POOL_SIZE, say, type Stage } from './story.js';

const INTRODUCTION = `Real: etcd, kube-apiserver, the controller manager, the scheduler, Prometheus, Alertmanager
and node-remediator, on the chart's rules, routing and RBAC.
Simulated: the machines with their exporters, Karpenter, and AWS (moto).
Durations are divided by ${SPEED}.
`;

const CLUSTER_CHANGES: Record<string, string> = {
  'Ready=True': 'is Ready',
  'Ready=Unknown': 'has stopped reporting',
  cordoned: 'is cordoned',
  'out of service': 'is marked out of service',
  deleted: 'is deleted',
};

type Tell = (actor: string, text: string) => void;

function narrateCluster({ journal }: Lab, tell: Tell) {
  journal.onEntry(({ node, change, pod }) => {
    const text = CLUSTER_CHANGES[change];
    if (text) tell('kubernetes', `${node} ${text}`);
    // A new Node shows these two as well.
    const isUnderRepair = journal.of(node, 'cordoned').length > 0;
    if (isUnderRepair && change === 'schedulable') tell('kubernetes', `${node} is uncordoned`);
    if (isUnderRepair && change.startsWith('boot')) tell('kubernetes', `${node} has a new boot ID`);
    if (change === 'pod leaving') tell('kubernetes', `pod ${pod} leaves ${node}`);
    if (change === 'pod ready') tell('kubernetes', `pod ${pod} runs on ${node}`);
  });
}

function narrateCloud({ cloud }: Lab, tell: Tell) {
  cloud.afterCall(({ operation, dryRun, instanceIds, params }) => {
    if (operation === 'Publish') tell('sns', params.Subject);
    if (/^(Reboot|Detach|Terminate)Instances$/.test(operation) && !dryRun) {
      tell('aws', `${operation} ${instanceIds}`);
    }
  });
}

async function narrateClaims({ kube }: Lab, tell: Tell) {
  const known = new Map(
    (await kube.list(NODE_CLAIMS)).map(({ metadata }) => [metadata.name, 'is made']),
  );
  await kube.watch(NODE_CLAIMS, ({ metadata: { name, deletionTimestamp } }) => {
    const news = deletionTimestamp ? 'is deleted' : 'is made';
    if (known.get(name) !== news) tell('kubernetes', `NodeClaim ${name} ${news}`);
    known.set(name, news);
  });
}

/** Returns a function that says whether a node's success has been told. */
async function narrateReceiver({ kube }: Lab, tell: Tell) {
  const events = await kube.watch('/api/v1/namespaces/default/events', (event) => {
    // Its actions are told by those who see them happen.
    if (/^NodeRepair(?!Action)/.test(event.reason)) tell('remediator', event.message);
  });
  return (node: string) =>
    [...events.objects.values()].some(
      ({ reason, involvedObject }) =>
        reason === 'NodeRepairSucceed' && involvedObject.name === node,
    );
}

function cause(lab: Lab, machine: Machine, fault: Act['fault'], round: number, tell: Tell) {
  if (fault === 'out of memory') {
    const lines = KERNEL.outOfMemory('node', 4211 + round);
    tell(`${machine.name} kmsg`, lines.at(-1)!);
    return machine.writeKernelLine(...lines);
  }
  if (fault === 'oops') {
    tell(`${machine.name} kmsg`, KERNEL.oops);
    return machine.writeKernelLine(KERNEL.oops);
  }
  tell(machine.name, fault === 'panic' ? 'panics, and reboots by itself' : 'dies');
  return fault === 'panic' ? panic(lab, machine) : machine.die();
}

async function play(lab: Lab, { node, problem, step, fault, times }: Act, tell: Tell) {
  const machine = lab.fleet.machine(node);
  const { bootId, instance } = machine;
  const told = () => lab.cloud.notices.filter(({ message }) => message.includes(instance.id));
  await waitUntilScraped(lab, machine);
  for (let round = 0; round < times; round++) await cause(lab, machine, fault, round, tell);

  const labels = { node, problem, remediation: step };
  const firing = async () => (await lab.alertmanager.alerts(labels))[0]!;
  const alert = await waitFor(`the alert on ${node}`, firing, { interval: 20 });
  tell('alertmanager', `${alert.labels.alertname} fires on ${node}: remediation=${step}`);

  await lab.waitForPhase(node, 'Repaired');
  const isRebooted = () => machine.bootId !== bootId && lab.fleet.isReady(node);
  const isReplaced = () => instance.state === 'terminated' && !lab.fleet.nodes.has(node);
  await waitFor(`the ${step} of ${node}`, step === 'reboot' ? isRebooted : isReplaced);
  await waitFor('the notice', () => told().some(({ subject }) => /repaired/i.test(subject)));
}

export async function startLabStage(): Promise<Stage> {
  console.log(INTRODUCTION);
  buildProgram();
  const start = Date.now();
  const tell: Tell = (actor, text) => say((Date.now() - start) / 1000, actor, text);
  const lab = await startLab({
    pools: { web: { size: POOL_SIZE } },
    nodePools: { [NODE_POOL]: {} },
    values: { config: CONFIG },
    progress: (message) => tell('lab', message),
  });
  const cleanup = new Cleanup();
  cleanup.add(lab);
  // `doctor` reads the receiver's settings from where the chart puts them.
  await lab.kube.create('/api/v1/namespaces/node-remediator/configmaps', {
    metadata: { name: 'node-remediator' },
    data: { 'config.yaml': lab.settings.config },
  });
  const shop = { name: 'shop', pool: 'web', replicas: POOL_SIZE, minAvailable: POOL_SIZE - 1 };
  const worker = { name: 'worker', pool: NODE_POOL, spec: onNodePool(NODE_POOL, '3') };
  await Promise.all([shop, worker].map((workload) => deploy(lab.kube, workload)));
  tell('lab', `${POOL_SIZE} nodes run one pod each of "shop", whose budget lets one go at a time`);
  tell('lab', 'Karpenter has launched one more, which the pod of "worker" fills');
  await narrateClaims(lab, tell);
  narrateCluster(lab, tell);
  narrateCloud(lab, tell);
  const hasSucceeded = await narrateReceiver(lab, tell);
  return {
    async play(act) {
      await play(lab, act, tell);
      await waitFor('the Node Event', () => hasSucceeded(act.node));
    },
    reports: () => lab.controlPlane.kubectl(['get', 'nodeissuereports']),
    notices: () => lab.cloud.notices,
    async open() {
      const { guide } = cleanup.add(await startControls(lab));
      return [
        `export KUBECONFIG=${lab.controlPlane.kubeconfig}`,
        `${tool('kubectl')} get nodes,nodeissuereports`,
        `node dist/main.js doctor --prometheus ${lab.prometheus.url} --alertmanager ${lab.alertmanager.url} --receiver ${lab.receivers.url}`,
        '',
        ...guide,
        '',
        `# Prometheus    ${lab.prometheus.url}`,
        `# Alertmanager  ${lab.alertmanager.url}`,
        `# Receiver      ${lab.receivers.url} (bearer token ${lab.settings.token})`,
        `# AWS           ${lab.cloud.url} (region ${lab.cloud.region}, any credentials)`,
      ];
    },
    stop: () => cleanup.stop(),
  };
}
