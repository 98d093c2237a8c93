import type { Alert } from '../../../src/reports/spec.js';
import type { World } from '../world.js';
import { webhookAlert } from './alertmanager.js';

const RULE = { alertname: 'NodeInstanceDown', problem: 'NotReady' };

/** NodeInstanceDown, from scrapes of the leader's own metric while some Node is not Ready. */
export class InstanceRule {
  enabled = true;
  private firing = new Map<string, Record<string, string>>();
  private isScheduled = false;

  constructor(private world: World) {
    world.nodes.onChange.push(() => this.schedule());
  }

  /** Takes up the alert that it raised from the metric of a leader which this world never ran. */
  recall({ alertname, labels, startsAt, sources }: Alert) {
    if (alertname !== RULE.alertname) return;
    const { alertmanager, onWebhook } = this.world;
    if (sources.every(({ resolvedAt }) => resolvedAt)) {
      this.firing.delete(labels.node);
      return alertmanager.resolve(labels);
    }
    this.firing.set(labels.node, labels);
    alertmanager.fire(labels, { startsAt: Date.parse(startsAt) });
    for (const listener of onWebhook) listener([webhookAlert(labels, Date.parse(startsAt))], true);
  }

  private schedule() {
    const nodes = [...this.world.nodes.byName.values()];
    const isQuiet = this.firing.size === 0 && nodes.every(({ ready }) => ready === 'True');
    if (this.isScheduled || isQuiet) return;
    this.isScheduled = true;
    this.world.clock.after('10s', () => {
      this.isScheduled = false;
      const { machines } = this.world;
      // Scrapes that cannot show anything are left out, for speed.
      if (this.firing.size > 0 || machines.some((each) => each.node && each.off))
        this.world.wake(() => void this.evaluate());
      this.schedule();
    });
  }

  private async evaluate() {
    const { alertmanager, leader, prometheus, fleet } = this.world;
    if (prometheus.downSince !== undefined || fleet.started === 0) return;
    // As in the chart, it follows the settings of NodeNotReady.
    const remediation = this.enabled && prometheus.notReady?.remediation;
    const metric = leader?.receiver.registry.getSingleMetric('node_remediator_instance_state');
    const down = ((remediation && (await metric?.get())?.values) || [])
      .filter(({ labels }) => labels.state === 'stopped' || labels.state === 'terminated')
      .map(({ labels }) => String(labels.node));
    for (const [node, labels] of this.firing) {
      if (!down.includes(node) && this.firing.delete(node)) alertmanager.resolve(labels);
    }
    for (const node of down) {
      if (!this.firing.has(node)) this.firing.set(node, { ...RULE, remediation, node } as never);
      alertmanager.fire(this.firing.get(node));
    }
  }
}
