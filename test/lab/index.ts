import { execFile } from 'node:child_process';
import { receiverConfig } from '../../scripts/generate/chart/render.js';
import { startCloud } from './cloud/index.js';
import { startControlPlane } from './control-plane.js';
import { imitateOperator, type Installer } from './installation.js';
import { keepJournal } from './journal.js';
import { startKarpenter } from './karpenter/index.js';
import type { NodePoolOptions } from './karpenter/objects.js';
import type { RealKarpenter } from './karpenter/real.js';
import type { KubeObject } from './kube.js';
import { type PoolOptions, startFleet } from './machines/fleet.js';
import { startAlertmanager, startPrometheus } from './monitoring.js';
import { fetchJson, freePort, LOOPBACK } from './network.js';
import { startProbers } from './probers.js';
import { type Cleanup, startPart } from './process.js';
import { PROGRAM } from './program.js';
import { startReceivers } from './receivers.js';
import { watchReports } from './reports.js';
import { FLOORS, scale, scaleConfig, scaleRoute, scaleRules, SPEED } from './scale.js';
import { allOf, waitFor } from './wait.js';

export interface LabOptions {
  pools: Record<string, PoolOptions>;
  /** With these, Karpenter's stand-in runs. */
  nodePools?: Record<string, NodePoolOptions>;
  /** Runs in the stand-in's place. */
  realKarpenter?: RealKarpenter;
  /** The chart's values, with durations as a user would write them. */
  values?: KubeObject;
  /** 1 leaves every duration as shipped. */
  speed?: number;
  /** The rule groups whose windows are scaled even beside a real machine. */
  hurried?: string[];
  replicas?: number;
  /** The image that the receiver takes for its own. */
  image?: string;
  /** false: no controller manager or scheduler. */
  controllers?: boolean;
  /** Milliseconds without a heartbeat until a node is Unknown. */
  nodeGrace?: number;
  /** In place of our imitation of Helm and the operator. */
  install?: Installer;
  progress?: (message: string) => void;
}

export async function startGround(cleanup: Cleanup, options: LabOptions) {
  const { pools, controllers = true, nodeGrace = 8000 } = options;
  const [controlPlane, cloud] = await allOf([
    startControlPlane({ controllers, nodeGrace }).then((part) => cleanup.add(part)),
    startCloud().then((part) => cleanup.add(part)),
  ]);
  const { kube } = controlPlane;
  const fleet = cleanup.add(
    await startFleet({ kube, cloud, controlPlane, heartbeat: nodeGrace / 4 }),
  );
  for (const [name, pool] of Object.entries(pools)) await fleet.addPool(name, pool);
  return { controlPlane, kube, cloud, fleet };
}

/** Runs the built command, and resolves whatever its exit code. */
export function runProgram(args: string[], env: object) {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    const options = { env: { PATH: process.env.PATH, ...env } };
    execFile(process.execPath, [PROGRAM, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? Number(error.code ?? 1) : 0, stdout, stderr }),
    );
  });
}

/**
 * The whole chain, from simulated machines to SNS, on what the chart renders. The receiver is the
 * built program under the chart's RBAC. Resolves once an alert can travel all the way.
 */
export function startLab(options: LabOptions) {
  const { values = {}, speed = SPEED, replicas = 1, progress = () => {} } = options;
  const { install = imitateOperator } = options;
  // A real machine cannot be hurried, so rules' windows and the receiver's deadlines stay whole.
  const hasRealMachine = Object.values(options.pools).some(({ real }) => real);
  const machineSpeed = hasRealMachine ? 1 : speed;
  if (hasRealMachine && values.probers?.enabled) {
    throw new Error("Probers would call the real machine's address, which is not on loopback");
  }
  return startPart(async (cleanup) => {
    progress('Starting etcd, the Kubernetes control plane, moto and the machines');
    const ground = await startGround(cleanup, options);
    const { controlPlane, cloud, fleet } = ground;
    const karpenter =
      options.nodePools &&
      cleanup.add(await startKarpenter(ground, options.nodePools, speed, options.realKarpenter));

    progress(
      "Applying the chart's CRD and RBAC; starting Alertmanager, Prometheus and the receiver",
    );
    const alertmanagerPort = await freePort();
    const config = {
      cluster: 'lab',
      ...values.config,
      alertmanager: {
        url: `http://${LOOPBACK}:${alertmanagerPort}`,
        ...values.config?.alertmanager,
      },
      probes: {
        ...values.config?.probes,
        proberPort: fleet.ports.prober,
        targetPort: fleet.ports.kubelet,
      },
    };
    const receivers = cleanup.add(await startReceivers());
    const site = { controlPlane, fleet, receivers, speed, values: { ...values, config } };
    const installation = await install(cleanup, site);
    const { chart, routing, token } = installation;
    const route = scaleRoute(routing.route, speed);
    const alertmanager = cleanup.add(
      await startAlertmanager({ ...routing, route }, alertmanagerPort),
    );
    async function startMonitoring() {
      return cleanup.add(
        await startPrometheus({
          ...installation.prometheus,
          rules: scaleRules(installation.rules, speed, (group) =>
            options.hurried?.includes(group) ? speed : machineSpeed,
          ),
          alertmanager: alertmanager.address,
          evaluationInterval: scale('30s', speed, FLOORS.evaluation),
          resendDelay: scale('1m', speed),
        }),
      );
    }
    // It takes five seconds to find Alertmanager. But the probes' discovery needs a receiver.
    const earlyPrometheus = !values.probers?.enabled && (await startMonitoring());
    const settings = {
      config: scaleConfig(receiverConfig(chart), machineSpeed),
      kubeconfig: await installation.admitReceiver(),
      token,
      env: { ...cloud.env, ...(options.image && { PLACEHOLDER_IMAGE: options.image }) },
    };
    const startReplica = () => receivers.start(settings);
    await allOf(Array.from({ length: replicas }, startReplica));
    const probers = values.probers?.enabled && cleanup.add(await startProbers(fleet, chart));

    const prometheus = earlyPrometheus || (await startMonitoring());

    progress('Waiting for the first scrapes');
    await waitFor('every detector to be scraped', async () => {
      const nodes = await prometheus.query('count by (node) (problem_counter)');
      return nodes.length >= fleet.nodes.size;
    });
    // At full length a scrape would take half a minute.
    if (speed > 1) {
      await waitFor('every receiver to be scraped', async () => {
        const scraped = await prometheus.query('up{job="node-remediator"} == 1');
        return scraped.length >= replicas;
      });
    }
    await waitFor('Prometheus to find Alertmanager', async () => {
      const { data } = await fetchJson(`${prometheus.url}/api/v1/alertmanagers`);
      return data.activeAlertmanagers.length;
    });

    return {
      ...ground,
      ...(await watchReports(ground.kube)),
      journal: await keepJournal(ground.kube),
      chart,
      karpenter,
      alertmanager,
      prometheus,
      probers: probers as Awaited<ReturnType<typeof startProbers>> | undefined,
      receivers,
      /** What the receivers run with. Changes apply to the replicas started afterwards. */
      settings,
      startReplica,
      /** Runs `node-remediator` as the cluster's administrator. */
      run: (...args: string[]) =>
        runProgram(args, { ...cloud.env, KUBECONFIG: controlPlane.kubeconfig }),
    };
  });
}

export type Lab = Awaited<ReturnType<typeof startLab>>;
