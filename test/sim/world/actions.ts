import type { CommandRequest } from '../../../src/cloud/port.js';
import type { JobOutput, NodeJob } from '../../../src/cluster/port.js';
import { matches } from '../../../src/support/selector.js';
import type { World } from '../world.js';
import { millis, type Span } from './clock.js';
import type { Machine } from './machine.js';
import type { StoredPod } from './workloads.js';

/** How an action behaves. Only a Job can be `unadmitted`, `unpullable` or without its template. */
export interface Script {
  conduct?: 'works' | 'fails' | 'hangs' | 'unadmitted' | 'unpullable' | 'noTemplate';
  takes?: Span;
  output?: string;
}

/** One start of an action, as the world saw it. */
export interface Run {
  name: string;
  machine: Machine;
  isHook: boolean;
  at: number;
  /** Absent while it runs, and if it never ended by itself. */
  passed?: boolean;
}

interface StoredJob extends NodeJob {
  run: Run;
  state: 'running' | 'succeeded' | 'failed';
  pod?: StoredPod;
  text: string;
}

/** As the adapter sets `activeDeadlineSeconds`. */
const DEADLINE_MARGIN = millis('15s');

/** The owner's actions: Jobs with their pods, SSM documents and the eviction of DaemonSet pods. */
export class Actions {
  /** By the action's name. One without a script works, and cures the faults that name it. */
  scripts: Record<string, Script> = {};
  runs: Run[] = [];
  jobs = new Map<string, StoredJob>();
  private waiting = new Map<StoredPod, () => void>();

  constructor(private world: World) {
    world.workloads.onChange.push((pod) => {
      const goOn = this.waiting.get(pod);
      const hasCome = pod.deleteBy ? !world.workloads.pods.has(pod) : pod.started;
      if (goOn && hasCome && this.waiting.delete(pod)) goOn();
    });
  }

  /** The error with which the API server refuses the Job, if it does. */
  refusalOf({ action, podTemplate }: NodeJob) {
    if (!podTemplate || this.scripts[action]?.conduct !== 'noTemplate') return undefined;
    return Object.assign(new Error(`there is no PodTemplate ${podTemplate}`), { code: 422 });
  }

  createJob(wish: NodeJob) {
    if (this.jobs.has(wish.name)) return;
    const { clock, workloads } = this.world;
    const machine = this.world.machine(wish.nodeName);
    const run = this.begin(wish.action, machine);
    const job: StoredJob = { ...wish, run, state: 'running', text: '' };
    const { conduct, takes = '10s', output = '' } = this.scripts[job.action] ?? {};
    this.jobs.set(job.name, job);
    clock.after(job.timeout + DEADLINE_MARGIN, () => {
      if (job.state !== 'running') return;
      job.state = 'failed';
      this.deletePod(job);
    });
    if (conduct === 'unadmitted') return;
    const pod = (job.pod = workloads.place(machine, {
      name: job.name,
      namespace: 'node-remediator',
      kind: 'Job',
      unpullable: conduct === 'unpullable',
      pod: { finished: false, tolerations: [{ operator: 'Exists' }], requests: { cpu: 0 } },
    }));
    workloads.latecomers.add(pod);
    this.waiting.set(pod, () => {
      const { boots } = machine;
      job.text = output;
      if (conduct === 'hangs') return;
      clock.after(takes, () => {
        if (pod.deleteBy || job.state !== 'running' || !machine.reporting) return;
        job.state = this.end(run, machine.boots === boots) ? 'succeeded' : 'failed';
        workloads.finish(pod);
      });
    });
  }

  outputOf(name: string): JobOutput {
    const { pod, text, state, action } = this.jobs.get(name) ?? {};
    if (!pod || !this.world.workloads.pods.has(pod))
      return { hasPod: false, hasRun: false, detail: '', text: '' };
    const cannotPull = this.scripts[action]?.conduct === 'unpullable' && pod.machine.reporting;
    const words = pod.started ? 'Running' : cannotPull ? 'ImagePullBackOff' : 'Pending';
    const detail = pod.finished ? `exit code ${Number(state === 'failed')}` : `its pod is ${words}`;
    return { hasPod: true, hasRun: pod.started || pod.finished, detail, text };
  }

  deleteJob(name: string) {
    const job = this.jobs.get(name);
    if (this.jobs.delete(name)) this.deletePod(job);
  }

  /** The garbage collector, once a report is gone. */
  collect(report: string) {
    for (const job of this.jobs.values()) if (job.owner.name === report) this.deleteJob(job.name);
  }

  /** SSM bounds only the delivery, so a document that hangs runs until it is cancelled. */
  runDocument(id: string, { action }: CommandRequest, machine: Machine) {
    const { aws, clock } = this.world;
    const run = this.begin(action, machine);
    const { conduct, takes = '10s', output = '' } = this.scripts[action] ?? {};
    clock.after(takes, () => {
      if (conduct === 'hangs' || !machine.reachable || machine.ssmAgent === 'stuck') return;
      if (aws.commands.find((each) => each.id === id).result.state !== 'running') return;
      aws.finish(id, this.end(run, true) ? 'succeeded' : 'failed', output);
    });
  }

  /** False if no action is for this pod. Otherwise its DaemonSet makes the next once it has gone. */
  restarts(pod: StoredPod) {
    const { config, clock, workloads } = this.world;
    const [name] =
      Object.entries(config.actions).find(
        ([, { evictPod }]) =>
          pod.workload.kind === 'DaemonSet' &&
          evictPod?.namespace === pod.namespace &&
          matches(evictPod.selector.selector, pod.labels),
      ) ?? [];
    if (!name) return false;
    const run = this.begin(name, pod.machine, pod);
    this.waiting.set(pod, () =>
      clock.after(1, () => {
        const { machine, workload } = pod;
        if (!machine.node) return;
        const next =
          machine.pods.find((each) => each.workload === workload) ??
          workloads.place(machine, workload);
        this.waiting.set(next, () => this.end(run, next.ready));
      }),
    );
    return true;
  }

  private begin(name: string, machine: Machine, pod?: StoredPod) {
    const { step, stage, endedAt } = machine.status?.repair?.steps.at(-1) ?? {};
    const isHook = !(step === name && stage === 'AwaitingAction' && !endedAt);
    this.world.timeline.act(isHook ? 'hook' : 'action', machine, name, { pod });
    const run: Run = { name, machine, isHook, at: this.world.now };
    this.runs.push(run);
    return run;
  }

  private end(run: Run, isWhole: boolean) {
    const { name, machine } = run;
    const isSound = name !== 'canary' || this.hasNetwork(machine);
    run.passed = isWhole && isSound && this.scripts[name]?.conduct !== 'fails';
    this.world.timeline.note(
      'machine',
      `${name} ${run.passed ? 'ends' : 'fails'} on ${machine.name}`,
    );
    if (run.passed) machine.cure(name);
    return run.passed;
  }

  private hasNetwork({ faults }: Machine) {
    const dns = this.world.workloads.of('coredns');
    const resolves = dns.length === 0 || dns.some(({ ready }) => ready);
    return resolves && ![...faults].some(({ breaksNetwork }) => breaksNetwork);
  }

  private deletePod({ pod }: StoredJob) {
    if (!pod) return;
    this.waiting.delete(pod);
    this.world.workloads[pod.finished ? 'remove' : 'delete'](pod);
  }
}
