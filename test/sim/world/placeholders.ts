import type { Placeholder } from '../../../src/cluster/model.js';
import { placeholderPod } from '../../../src/cluster/placeholder.js';
import { podSchema } from '../../../src/cluster/wire/index.js';
import { reportName } from '../../../src/reports/schema.js';
import type { World } from '../world.js';
import type { Span } from './clock.js';
import type { Machine } from './machine.js';
import type { StoredPod } from './workloads.js';

/** The receiver's placeholder pods, with the garbage collector that deletes one with its owner. */
export class Placeholders {
  private made = new Map<StoredPod, { owner: Placeholder['owner']; machine: Machine }>();
  /** The scheduler backs off from a pod that it could not place. */
  bindIn: Span = 0;

  constructor(private world: World) {}

  get pods() {
    return [...this.made.keys()].filter((pod) => this.world.workloads.pods.has(pod));
  }

  of(report: string) {
    return this.pods.filter((pod) => this.made.get(pod).owner.name === report);
  }

  create(placeholder: Placeholder) {
    if (this.pods.some(({ name }) => name === placeholder.name)) return;
    const { machines, timeline, workloads } = this.world;
    const { owner } = placeholder;
    const machine = machines.find(({ name, uid }) => reportName({ name, uid }) === owner.name);
    if (this.of(owner.name).length === 0) timeline.act('reserve', machine);
    // The autoscalers judge the pod that the adapter would send.
    const { name, labels, ownedByNode, nodeTerms, tolerations, requests } = podSchema.parse(
      placeholderPod(placeholder, 'ours'),
    );
    const pod = workloads.submit({
      name: 'placeholder',
      namespace: 'node-remediator',
      kind: 'Bare',
      runsFor: '1h',
      bindsIn: this.bindIn,
      pod: { name, labels, ownedByNode, nodeTerms, tolerations, requests },
    });
    this.made.set(pod, { owner, machine });
    this.collect(owner.name);
  }

  /** A pod of higher priority pushes the next placeholder out, as soon as a node has taken that. */
  preemptNext(submitRival: () => unknown) {
    const { clock, workloads } = this.world;
    let isDue = true;
    workloads.onChange.push((pod) => {
      if (!isDue || !pod.machine || !this.made.has(pod)) return;
      isDue = false;
      clock.after(1, () => {
        workloads.remove(pod);
        submitRival();
      });
    });
  }

  /** A report that is made again is another owner. */
  collect(report: string) {
    const { clock, reports, workloads } = this.world;
    for (const pod of this.of(report)) {
      if (this.made.get(pod).owner.uid === reports.byName.get(report)?.metadata.uid) continue;
      clock.after('1s', () => workloads.remove(pod));
    }
  }

  delete({ uid }: { uid: string }) {
    const pod = this.pods.find((each) => each.uid === uid);
    if (!pod) return;
    const { owner, machine } = this.made.get(pod);
    if (this.of(owner.name).length === 1) this.world.timeline.act('unreserve', machine);
    this.world.workloads.remove(pod);
  }
}
