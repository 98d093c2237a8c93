import { randomUUID } from 'node:crypto';
import { ignore, type Kube, type KubeObject } from '../kube.js';
import { sleep } from '../wait.js';
import type { Finding } from './detector.js';
import type { Machine } from './machine.js';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const EVENTS = '/api/v1/namespaces/default/events';
/** The annotation of a pod that stands for one of the lab's servers, and gets its IP address. */
export const POD_ADDRESS = 'lab/address';
export const RESOURCES = { cpu: '4', memory: '16Gi', pods: '110' };

const now = () => new Date().toISOString();
const microNow = () => now().replace('Z', '000Z');

export function conditionOf(object: KubeObject | undefined, type: string): KubeObject | undefined {
  return object?.status?.conditions?.find((each: KubeObject) => each.type === type);
}

/** What a machine says to the API server: the kubelet's part and the detector's. */
export class Kubelet {
  private readonly events = new Map<string, KubeObject>();
  /** The pods that wait out their probe's initial delay, by UID. */
  private readonly starting = new Set<string>();

  constructor(
    private readonly kube: Kube,
    private readonly machine: Machine,
  ) {}

  async register() {
    const { name, labels, providerId } = this.machine;
    const status = this.status();
    const conditions = [...status.conditions, ...this.machine.detector.conditions.values()];
    return this.kube.create('/api/v1/nodes', {
      metadata: { name, labels },
      spec: { providerID: providerId, taints: this.machine.spec.taints },
      status: { ...status, conditions },
    });
  }

  async renewLease() {
    const { name } = this.machine;
    const spec = { holderIdentity: name, leaseDurationSeconds: 40, renewTime: microNow() };
    const renewed = await this.kube.patch(`${LEASES}/${name}`, { spec }).catch(ignore(404));
    if (!renewed) await this.kube.create(LEASES, { metadata: { name }, spec }).catch(ignore(409));
  }

  /** Posts whatever the Node does not show yet. */
  async correct(node: KubeObject) {
    const { kubeletWorks, detector, ready, bootId } = this.machine;
    const found = [...detector.conditions.values()].filter(
      ({ type, status }) => conditionOf(node, type)?.status !== status,
    );
    if (found.length > 0) await this.patchStatus({ conditions: found });
    const isShown =
      conditionOf(node, 'Ready')?.status === (ready ? 'True' : 'False') &&
      node.status.nodeInfo.bootID === bootId;
    if (kubeletWorks && !isShown) await this.patchStatus(this.status());
  }

  /** Starts a pod, or finishes its deletion. */
  async tend(pod: KubeObject) {
    const { namespace, name, uid, deletionTimestamp } = pod.metadata;
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    if (deletionTimestamp) {
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      return void (await this.kube.delete(path, options).catch(ignore(404, 409)));
    }
    const isFinished = ['Succeeded', 'Failed'].includes(pod.status.phase);
    if (isFinished || conditionOf(pod, 'Ready')?.status === 'True' || !this.machine.ready) return;
    if (!this.machine.podNetworkWorks && !pod.spec.hostNetwork) {
      this.machine.sandboxErrors++;
      if (pod.status.startTime) return;
      return this.postPod(path, pod, { waiting: { reason: 'ContainerCreating' } }, {});
    }
    if (!(await this.hasStarted(pod))) return;
    const conditions = ['Initialized', 'ContainersReady', 'Ready'].map((type) => ({
      type,
      status: 'True',
      lastTransitionTime: now(),
    }));
    const podIP = pod.metadata.annotations?.[POD_ADDRESS] ?? this.machine.ip;
    const status = { phase: 'Running', conditions, podIP };
    await this.postPod(path, pod, { running: { startedAt: now() } }, status);
  }

  /** Ends the containers of a pod that is not restarted. */
  endPod(pod: KubeObject, exitCode: number) {
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}`;
    const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: now() }];
    const status = { phase: exitCode === 0 ? 'Succeeded' : 'Failed', conditions };
    return this.postPod(path, pod, { terminated: { exitCode, finishedAt: now() } }, status);
  }

  /** Like client-go's recorder, it counts a repeated message on its first Event. */
  async recordEvent({ source, reason, message }: Finding) {
    const { name } = this.machine;
    const earlier = this.events.get(reason + message);
    const event = earlier
      ? await this.kube.patch(`${EVENTS}/${earlier.metadata.name}`, {
          count: earlier.count + 1,
          lastTimestamp: now(),
        })
      : await this.kube.create(EVENTS, {
          metadata: { name: `${name}.${randomUUID()}` },
          involvedObject: { kind: 'Node', name, uid: name },
          source: { component: source, host: name },
          type: 'Warning',
          reason,
          message,
          count: 1,
          firstTimestamp: now(),
          lastTimestamp: now(),
        });
    this.events.set(reason + message, event);
    return event;
  }

  private async postPod(path: string, pod: KubeObject, state: object, rest: object) {
    const containerStatuses = pod.spec.containers.map(({ name, image }: KubeObject) => ({
      name,
      image,
      imageID: image,
      ready: 'running' in state,
      restartCount: 0,
      state,
    }));
    const status = { startTime: pod.status.startTime ?? now(), containerStatuses, ...rest };
    const change = { metadata: { uid: pod.metadata.uid }, status };
    await this.kube.patch(`${path}/status`, change, 'strategic-merge').catch(ignore(404, 409, 422));
  }

  private async hasStarted({ metadata: { uid }, spec }: KubeObject) {
    const seconds = spec.containers[0].readinessProbe?.initialDelaySeconds;
    if (!seconds) return true;
    if (this.starting.has(uid)) return false;
    this.starting.add(uid);
    await sleep(seconds * 1000);
    this.starting.delete(uid);
    return this.machine.kubeletWorks;
  }

  private async patchStatus(status: object) {
    const path = `/api/v1/nodes/${this.machine.name}/status`;
    await this.kube.patch(path, { status }, 'strategic-merge').catch(ignore(404));
  }

  private status() {
    const { ip, bootId, ready, osImage } = this.machine;
    const times = { lastHeartbeatTime: now(), lastTransitionTime: now() };
    const pressures = ['MemoryPressure', 'DiskPressure', 'PIDPressure'];
    const readiness = ready
      ? { status: 'True', reason: 'KubeletReady', message: 'kubelet is posting ready status' }
      : { status: 'False', reason: 'KubeletNotReady', message: 'container runtime is down' };
    return {
      capacity: RESOURCES,
      allocatable: RESOURCES,
      addresses: [{ type: 'InternalIP', address: ip }],
      nodeInfo: {
        bootID: bootId,
        osImage,
        operatingSystem: 'linux',
        architecture: 'amd64',
        kernelVersion: this.machine.spec.kernel ?? '6.12.40',
        kubeletVersion: 'v1.34.1',
        containerRuntimeVersion: 'containerd://2.1.4',
      },
      conditions: [
        ...pressures.map((type) => ({ type, status: 'False', reason: `No${type}`, message: '' })),
        { type: 'Ready', ...readiness },
      ].map((condition) => ({ ...condition, ...times })),
    };
  }
}
