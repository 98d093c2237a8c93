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
  byReport = new Map<string, { pod: StoredPod; ownerUid: string; machine: Machine }>();
  /** The scheduler backs off from a pod that it could not place. */
  bindIn: Span = 0;

  constructor(private world: World) {}

  get pods() {
    return [...this.byReport.keys()].flatMap((report) => this.read(report) ?? []);
  }

  read(report: string) {
    const { pod } = this.byReport.get(report) ?? {};
    return this.world.workloads.pods.has(pod) ? pod : undefined;
  }

  create(report: string, placeholder: Placeholder) {
    if (this.read(report)) return;
    const { machines, timeline, workloads } = this.world;
    const machine = machines.find(({ name, uid }) => reportName({ name, uid }) === report);
    timeline.act('reserve', machine);
    // Karpenter judges the pod that the adapter would send.
    const { name, ownedByNode, nodeTerms, tolerations, requests } = podSchema.parse(
      placeholderPod(report, placeholder, 'ours'),
    );
    const pod = workloads.submit({
      name: 'placeholder',
      namespace: 'node-remediator',
      kind: 'Bare',
      runsFor: '1h',
      bindsIn: this.bindIn,
      pod: { name, ownedByNode, nodeTerms, tolerations, requests },
    });
    this.byReport.set(report, { pod, ownerUid: placeholder.owner.uid, machine });
    this.collect(report);
  }

  /** A report that is made again is another owner. */
  collect(report: string) {
    const made = this.byReport.get(report);
    const { clock, reports } = this.world;
    if (!made || made.ownerUid === reports.byName.get(report)?.metadata.uid) return;
    clock.after('1s', () => this.read(report) === made.pod && this.drop(report));
  }

  delete(report: string) {
    if (this.read(report)) this.world.timeline.act('unreserve', this.byReport.get(report).machine);
    this.drop(report);
  }

  private drop(report: string) {
    const pod = this.read(report);
    this.byReport.delete(report);
    if (pod) this.world.workloads.remove(pod);
  }
}
