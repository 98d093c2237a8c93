import type { Step } from '../policy/steps/registry.js';
import { distinct } from '../support/collections.js';

/** Set on an instance before it is detached. Its value is the group's name. */
export const DETACHED_TAG = 'node-remediator.dev/detached-from';

export type CloudFailure =
  /** Missing permission or protection. The call had no effect. */
  | 'denied'
  /** Throttled, contended or never sent (no connection, no credentials). No effect; try later. */
  | 'busy'
  /** Refused for good, as when SSM does not know the instance. No effect. */
  | 'rejected'
  /** A time-out, dropped connection or server error: the call may have taken effect. */
  | 'unknown';

export class CloudError extends Error {
  constructor(
    readonly failure: CloudFailure,
    message: string,
  ) {
    super(message);
  }

  /** AWS said no, and would again. */
  get isRefusal(): boolean {
    return this.failure === 'denied' || this.failure === 'rejected';
  }
}

export interface Instance {
  state: 'pending' | 'running' | 'stopping' | 'stopped' | 'shutting-down' | 'terminated';
  /** EC2's instance or system status check says `impaired`. */
  impaired: boolean;
  /** An AWS service owns it (`Operator.Managed`). */
  managed: boolean;
  /** The capacity reservation or block that it runs in. */
  reservationId?: string;
}

export interface Reservation {
  isFull: boolean;
  /** A launch that names it fails when it is full. An open one leaves the launch to EC2's own capacity. */
  isTargeted: boolean;
}

export interface Membership {
  group: string;
  /** `InService`, `Detaching`, `Terminating:Wait`, `Standby`, … */
  lifecycle: string;
}

/** A managed node group of EKS. */
export interface NodeGroup {
  cluster: string;
  name: string;
}

export interface Group {
  /** Without the warm pool. An `outdated` one has another launch template than the group. */
  members: { instanceId: string; lifecycle: string; outdated?: true }[];
  /** Absent for a self-managed group. */
  nodeGroup?: NodeGroup;
  suspendedProcesses: string[];
  /** Its desired capacity is its maximum, so no autoscaler can add to it. */
  isAtMost?: boolean;
}

/** It is running also while SSM does not know the invocation yet. */
export type CommandResult = (
  { state: 'running' } | { state: 'succeeded' | 'failed'; output: string }
) & {
  /** It has not reached the machine, or someone has cancelled it, so it says nothing of the machine. */
  unheard?: true;
};

export interface CommandRequest {
  instanceId: string;
  action: Step;
  /** An action's own document. Absent: ours, with `action` as its parameter. */
  document?: { name: string; parameters: Record<string, string[]> };
  /** Sent as the comment, by which `findCommand` knows it. At most 100 characters. */
  token: string;
  /** Milliseconds for delivery, at least 30 seconds. The document bounds the execution. */
  timeout: number;
}

/** AWS as a repair sees it. Failures are `CloudError`s, and no change is ever retried inside. */
export interface Cloud {
  /** Undefined if EC2 does not know the ID: it may be new, long gone or in another account. */
  describeInstance(instanceId: string): Promise<Instance | undefined>;
  /** By instance ID, without those that EC2 does not know. */
  listStates(instanceIds: string[]): Promise<Map<string, Instance['state']>>;
  /** Likewise, their AMIs. */
  listImages(instanceIds: string[]): Promise<Map<string, string>>;
  /** Termination protection and stop protection both make EC2 refuse a termination. */
  isProtected(instanceId: string): Promise<boolean>;
  describeReservation(id: string): Promise<Reservation | undefined>;
  describeMembership(instanceId: string): Promise<Membership | undefined>;
  /** By instance ID, without those that are in no group. */
  listMemberships(instanceIds: string[]): Promise<Map<string, Membership>>;
  /** A cheap read that needs no instance. Throws if the credentials do not work. */
  checkAccess(): Promise<void>;
  describeGroup(name: string): Promise<Group | undefined>;
  isRefreshing(group: string): Promise<boolean>;
  isUpdating(nodeGroup: NodeGroup): Promise<boolean>;
  /** The names of the group's lifecycle hooks that run before a termination. */
  listTerminationHooks(group: string): Promise<string[]>;
  /** An EC2 dry run. Throws `denied` if the real call would be. */
  checkPermission(action: 'reboot' | 'terminate', instanceId: string): Promise<void>;
  /** Decoded text; empty if there is none. Gives up within a few seconds. */
  consoleOutput(instanceId: string): Promise<string>;

  reboot(instanceId: string): Promise<void>;
  /** Sets `DETACHED_TAG`, or removes it when the group is undefined. */
  tagDetached(instanceId: string, group: string | undefined): Promise<void>;
  /** Leaves the desired capacity alone, so the group launches a successor. */
  detach(instanceId: string, group: string): Promise<void>;
  /** With `hung`, EC2 does not wait for the operating system to shut down. */
  terminate(instanceId: string, options?: { hung: boolean }): Promise<void>;

  /** The group runs its termination hooks, keeps its capacity, and launches a successor. */
  terminateInGroup(instanceId: string): Promise<void>;

  /** Returns the command's ID. */
  sendCommand(request: CommandRequest): Promise<string>;
  findCommand(instanceId: string, token: string): Promise<string | undefined>;
  commandResult(instanceId: string, commandId: string): Promise<CommandResult>;
  cancelCommand(instanceId: string, commandId: string): Promise<void>;
}

/** Target groups, named by ARN, and Classic load balancers, by name. Failures are `CloudError`s. */
export interface LoadBalancers {
  /** Those in use that take instances as targets. The answer may be a minute old. */
  list(): Promise<string[]>;
  /** True while the instance is registered there, healthy or not, or is still draining. */
  holds(name: string, instanceId: string): Promise<boolean>;
  /** Those in which its Auto Scaling group keeps it registered, whatever its Node's labels say. */
  attachedTo(instanceId: string): Promise<string[]>;
}

/** Makes each kind of read that a drain would. Target groups are listed first, and Classic ones last. */
export async function tryReads(loadBalancers: LoadBalancers, instanceId: string): Promise<void> {
  const names = await loadBalancers.list();
  for (const name of distinct([names[0], names.at(-1)]))
    await loadBalancers.holds(name, instanceId);
}

export interface Message {
  /** Stable across attempts, for a FIFO topic to drop repeats. */
  id: string;
  /** Already within SNS's limits, like the body. */
  subject: string;
  body: string;
  /** For subscriptions to filter by. An empty one is left out. */
  attributes?: Record<string, string>;
}

export interface Publisher {
  publish(message: Message): Promise<void>;
}
