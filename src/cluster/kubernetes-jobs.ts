import { z } from 'zod';
import { describeError } from '../support/errors.js';
import { hasCode } from './api/errors.js';
import { ApiError, field, JOBS, POD_TEMPLATES, PODS, type ApiClient } from './api/index.js';
import {
  canaryTemplate,
  jobManifest,
  podOfJob,
  podTemplateSchema,
  type JobPod,
  type PodTemplate,
} from './job-manifest.js';
import type { JobOutput, Jobs, NodeJob } from './port.js';
import { listOf, metadataSchema, text } from './wire/common.js';

const TAIL = { tailLines: 40, limitBytes: 1024 * 1024 };

const jobSchema = z.object({
  status: z.object({ conditions: listOf(z.object({ type: text, status: text })) }).prefault({}),
});

const containerStatus = z.object({
  name: z.string(),
  state: z
    .object({
      running: z.object({}).optional(),
      waiting: z.object({ reason: text }).optional(),
      terminated: z.object({ reason: text, exitCode: z.number() }).optional(),
    })
    .prefault({}),
});

const podSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({ initContainers: listOf(z.object({ name: z.string(), restartPolicy: text })) }),
  status: z
    .object({
      phase: text,
      reason: text,
      initContainerStatuses: listOf(containerStatus),
      containerStatuses: listOf(containerStatus),
    })
    .prefault({}),
});

const pullSecretsSchema = z.object({
  spec: z.object({ imagePullSecrets: listOf(z.object({ name: z.string() })) }),
});

interface Options {
  api: ApiClient;
  namespace: string;
  /** Our own, for the canary. */
  image: string;
  podName: string | undefined;
}

export class KubernetesJobs implements Jobs {
  constructor(private readonly options: Options) {}

  async create(job: NodeJob, how?: { dryRun: true }): Promise<void> {
    const { api, namespace } = this.options;
    const manifest = jobManifest(job, await this.template(job.podTemplate));
    try {
      await api.create({ ...JOBS, namespace }, manifest, z.unknown(), how);
    } catch (error) {
      // A contended ResourceQuota answers 409 too.
      if (!hasCode(error, 409) || (!how && (await this.state(job.name)) === 'absent')) throw error;
    }
  }

  /** A dry run of the pod itself, since Pod Security and quotas refuse no Job. */
  async tryPod(job: JobPod): Promise<void> {
    const { api, namespace } = this.options;
    const { metadata, spec } = podOfJob(job, await this.template(job.podTemplate));
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name: job.name }, spec };
    await api.create({ ...PODS, namespace }, pod, z.unknown(), { dryRun: true });
  }

  async state(name: string): ReturnType<Jobs['state']> {
    const { api, namespace } = this.options;
    const job = await api.get({ ...JOBS, namespace, name }, jobSchema);
    if (!job) return 'absent';
    const is = (type: string): boolean =>
      job.status.conditions.some((each) => each.type === type && each.status === 'True');
    if (is('Complete')) return 'succeeded';
    return is('Failed') ? 'failed' : 'running';
  }

  async output(name: string): Promise<JobOutput> {
    const { api, namespace } = this.options;
    const labelSelector = `batch.kubernetes.io/job-name=${name}`;
    const [pod] = await api.listAll({ ...PODS, namespace }, podSchema, { labelSelector });
    if (!pod) return { hasPod: false, hasRun: false, detail: '', text: '' };
    const { phase, reason, initContainerStatuses, containerStatuses } = pod.status;
    // A sidecar runs beside the action and is killed after it, which says nothing of the action.
    const sidecars = pod.spec.initContainers.filter((each) => each.restartPolicy === 'Always');
    const all = [...initContainerStatuses, ...containerStatuses].filter(
      (each) => !sidecars.some(({ name }) => name === each.name),
    );
    const telling =
      all.find(({ state }) => state.terminated?.exitCode) ??
      all.find(({ state }) => !state.terminated) ??
      containerStatuses[0];
    const { running, waiting, terminated } = telling?.state ?? {};
    const words = [reason, waiting?.reason, phase].find(Boolean) ?? 'Pending';
    const detail = terminated ? `exit code ${terminated.exitCode}` : `its pod is ${words}`;
    if (!(running ?? terminated)) return { hasPod: true, hasRun: false, detail, text: '' };
    const log = { ...PODS, namespace, name: pod.metadata.name, subresource: 'log' };
    // The log comes from the kubelet, which may be what is broken.
    const tail = await api
      .getText(log, { ...TAIL, container: telling?.name })
      .catch((error: unknown) => `Its log cannot be read: ${describeError(error)}`);
    return { hasPod: true, hasRun: true, detail, text: tail };
  }

  async delete(name: string): Promise<void> {
    const { api, namespace } = this.options;
    await api.delete({ ...JOBS, namespace, name }, {}, { propagationPolicy: 'Background' });
  }

  private async template(name: string | undefined): Promise<PodTemplate> {
    const { api, namespace, image, podName = '' } = this.options;
    if (name === undefined) {
      const fieldSelector = field('metadata.name', '=', podName);
      const [own] = await api.listAll({ ...PODS, namespace }, pullSecretsSchema, { fieldSelector });
      return canaryTemplate(image, own?.spec.imagePullSecrets ?? []);
    }
    const schema = z.object({ template: podTemplateSchema });
    const found = await api.get({ ...POD_TEMPLATES, namespace, name }, schema);
    if (!found) throw new ApiError(422, `there is no PodTemplate ${namespace}/${name}`);
    return found.template;
  }
}
