import type { SendOptions } from '../service.js';
import { AutoScaling } from './auto-scaling.js';

export class Attachments extends AutoScaling {
  /** The target groups and Classic load balancers that are attached to the group. */
  async of(name: string, send: SendOptions): Promise<string[]> {
    const group = await this.find(name, send);
    return [...(group?.TargetGroupARNs ?? []), ...(group?.LoadBalancerNames ?? [])];
  }
}
