import type { World } from '../world.js';
import type { Span } from './clock.js';
import { Replica } from './replica.js';
import type { StoredPod } from './workloads.js';

const NAME = 'node-remediator';

/** The receiver's Deployment: it starts replicas, and starts them again when they die. */
export class Fleet {
  restartsIn: Span = '10s';
  started = 0;
  private outages = 0;
  /** Replicas outside the cluster that are to start once the outage is over. */
  private owed = 0;
  private pods = new Map<Replica, StoredPod>();
  private backingOff = new Set<StoredPod>();

  constructor(private world: World) {
    world.workloads.onChange.push((pod) => pod.workload.name === NAME && this.follow());
  }

  /** A replica that runs outside the cluster, or in the given pod. */
  start(pod?: StoredPod) {
    const { world } = this;
    const replica = new Replica(world, `replica-${++this.started}`);
    world.timeline.note(replica.name, pod ? `starts on ${pod.nodeName}` : 'starts');
    world.replicas = [...world.replicas, replica];
    if (pod) this.pods.set(replica, pod);
    world.wake(() => replica.start(pod && { namespace: pod.namespace, name: pod.name }));
    return replica;
  }

  deployOn(nodeNames: string[]) {
    this.world.workloads.add({ name: NAME, namespace: NAME, on: nodeNames });
  }

  /** No replica runs until the returned function is called. */
  scaleToZero() {
    this.outages++;
    for (const replica of this.world.replicas) replica.kill('is scaled away');
    return () => {
      this.outages--;
      this.follow();
    };
  }

  /** A replica reads its configuration once, so a change of it replaces them all. */
  reconfigure(part: object, values: object) {
    const { clock, timeline } = this.world;
    const scaleUp = this.scaleToZero();
    // The calls that are on their way arrive first.
    clock.after('1s', () => {
      timeline.note('person', `configures ${JSON.stringify(values)}`);
      Object.assign(part, values);
      scaleUp();
    });
  }

  died(replica: Replica) {
    const { world } = this;
    const pod = this.pods.get(replica);
    world.replicas = world.replicas.filter((each) => each !== replica);
    world.election.review();
    this.pods.delete(replica);
    if (pod) this.backingOff.add(pod);
    world.clock.after(this.restartsIn, () => {
      if (!pod) this.owed++;
      this.backingOff.delete(pod);
      this.follow();
    });
  }

  /** Replicas that run in pods live and die with them. */
  follow() {
    for (const [replica, pod] of this.pods) {
      if (!pod.machine.reachable || !this.world.workloads.pods.has(pod)) replica.kill();
      else if (pod.deleteBy) replica.terminate();
    }
    if (this.outages > 0) return;
    for (; this.owed > 0; this.owed--) this.start();
    for (const pod of this.world.workloads.of(NAME)) {
      const idle = ![...this.pods.values()].includes(pod) && !this.backingOff.has(pod);
      if (idle && pod.ready && !pod.deleteBy && pod.machine.reporting) this.start(pod);
    }
  }
}
