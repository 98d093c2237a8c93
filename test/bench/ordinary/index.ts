import { MINUTE } from '../../../src/support/duration.js';
import { SIDE_BY_SIDE } from '../../e2e/support.js';
import { startApiProxy } from '../../lab/api-proxy.js';
import { startAutoscaler } from '../../lab/autoscaler.js';
import { type Lab, type LabOptions, startLab } from '../../lab/index.js';
import { Cleanup } from '../../lab/process.js';
import { allOf, sleep, waitFor } from '../../lab/wait.js';
import { type Cluster, SPEED, WITH_MONITORING, WITHOUT_MONITORING } from './clusters.js';
import { play } from './play.js';
import { ARMS, buildScene, poolOf, type Scene } from './scene.js';
import { render, type Row } from './verdict.js';

const SURGE = { drain: { surge: true }, replace: { order: 'terminate-first' } };
/** Milliseconds between two faults, or their repairs would wait for the same two cores. */
const SPACING = 9000;
/** Of the receiver's fixed ten minutes for a node that takes monitoring with it. */
const SKIPPED = 7 * MINUTE;

function labFor(clusters: Cluster[], options: Partial<LabOptions>) {
  const config = {
    karpenter: { enabled: options.nodePools !== undefined },
    limits: SIDE_BY_SIDE,
    leaderElection: { leaseDuration: '5m' },
    pools: Object.fromEntries(clusters.map((cluster) => [poolOf(cluster, 'surge'), SURGE])),
  };
  return startLab({ pools: { system: { size: 1 } }, values: { config }, speed: SPEED, ...options });
}

const buildAll = (lab: Lab, clusters: Cluster[], cleanup: Cleanup) =>
  allOf(ARMS.flatMap((arm) => clusters.map((cluster) => buildScene(lab, cluster, arm, cleanup))));

async function playAll(scenes: Scene[], spacing: number) {
  const rows = new Map(scenes.map(({ cluster }) => [cluster, { cluster } as Row]));
  await allOf(
    scenes.map(async (scene, index) => {
      await sleep(index * spacing);
      rows.get(scene.cluster)![scene.arm] = await play(scene);
    }),
  );
  return [...rows.values()];
}

async function playWithMonitoring(cleanup: Cleanup) {
  const lab = cleanup.add(await labFor(WITH_MONITORING, { nodePools: {}, nodeGrace: 50_000 }));
  cleanup.add(await startAutoscaler(lab, 'system', SPEED));
  const scenes = await buildAll(lab, WITH_MONITORING, cleanup);
  // These wait out the drain's timeout.
  const rank = ({ cluster }: Scene) => Number(cluster.needs !== 'failure');
  const rows = await playAll(
    scenes.toSorted((a, b) => rank(a) - rank(b)),
    SPACING,
  );
  return WITH_MONITORING.map((cluster) => rows.find((row) => row.cluster === cluster)!);
}

/** In a lab of its own, whose one Prometheus dies with the node of each arm. */
async function killPrometheus(cleanup: Cleanup) {
  const lab = cleanup.add(await labFor([WITHOUT_MONITORING], { replicas: 0, nodeGrace: 20_000 }));
  cleanup.add(await startApiProxy(lab, { nodeAge: SKIPPED }));
  await lab.startReplica();
  const scenes = await buildAll(lab, [WITHOUT_MONITORING], cleanup);
  const heartbeats = () => lab.alertmanager.alerts({ alertname: 'NodeRemediatorHeartbeat' });
  await waitFor('the heartbeat', async () => (await heartbeats()).length);
  await lab.prometheus.kill();
  return { rows: playAll(scenes, 0) };
}

export async function measureOrdinary() {
  const cleanup = new Cleanup();
  try {
    // It mostly waits, so the other lab starts meanwhile.
    const { rows } = await killPrometheus(cleanup);
    return render((await allOf([playWithMonitoring(cleanup), rows])).flat());
  } finally {
    await cleanup.stop();
  }
}
