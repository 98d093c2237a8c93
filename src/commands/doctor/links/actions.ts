import { hasCode, PODS } from '../../../cluster/api/index.js';
import { findTaintRules } from '../../../cluster/device-taints.js';
import { KubernetesJobs } from '../../../cluster/kubernetes-jobs.js';
import { isRefusal } from '../../../cluster/port.js';
import { podSchema } from '../../../cluster/wire/index.js';
import { actionNamed, type Action } from '../../../config/actions.js';
import { CANARY, ISOLATE_GPU } from '../../../policy/steps/registry.js';
import { distinct } from '../../../support/collections.js';
import { describeError } from '../../../support/errors.js';
import { listSome } from '../../../support/text.js';
import { NAME } from '../../installation.js';
import { broken, notChecked, ok, warning, type Finding, type Verdict } from '../finding.js';
import { soundConfig, type Inspection } from '../inspection.js';
import { namedSteps } from '../named-steps.js';

const WORST_FIRST: Verdict[] = ['broken', 'warning', 'not checked'];

/** RBAC's words. Admission answers 403 too. */
const NOT_PERMITTED = /cannot \w+ resource/;

/** The link `rbac` has their permissions, and `iam` their documents. */
export async function checkActions(inspection: Inspection): Promise<Finding> {
  const config = await soundConfig(inspection);
  if (!config) return notChecked('the configuration cannot be read');
  const named = await namedSteps(inspection);
  const own = Object.entries(config.actions).flatMap(([name, { ssm }]) => (ssm ? [] : name));
  const steps = [...own, ...[CANARY, ISOLATE_GPU].filter((step) => named.includes(step))];
  if (steps.length === 0) return ok('no step or hook runs a Job, evicts a pod or withdraws a GPU');

  const findings: Finding[] = [];
  for (const step of steps) {
    const finding = await tryStep(inspection, step, actionNamed(config, step)).catch(
      (error: unknown) => notChecked(describeError(error), inspection.inPodCommand),
    );
    if (finding) findings.push({ ...finding, detail: `${step}: ${finding.detail}` });
  }
  const verdict = WORST_FIRST.find((each) => findings.some(({ verdict }) => verdict === each));
  if (!verdict) return ok(`the cluster has what is needed by ${listSome(steps)}`);
  const worst = findings.filter((each) => each.verdict === verdict);
  return {
    verdict,
    detail: worst.map(({ detail }) => detail).join('; '),
    fix: distinct(worst.map(({ fix }) => fix)).join(' '),
  };
}

function tryStep(
  inspection: Inspection,
  name: string,
  action: Action | undefined,
): Promise<Finding | undefined> {
  if (!action) return tryIsolation(inspection);
  if (action.evictPod) return tryEviction(inspection, action.evictPod);
  return tryJob(inspection, name, action);
}

async function tryIsolation({ api }: Inspection): Promise<Finding | undefined> {
  if (await findTaintRules(api)) return undefined;
  return warning(
    'the cluster serves no DeviceTaintRule, so the step is skipped',
    'EKS serves it from 1.37. Until then, take the step out of the ladders.',
  );
}

async function tryEviction(
  { api }: Inspection,
  { namespace, selector }: NonNullable<Action['evictPod']>,
): Promise<Finding | undefined> {
  const pages = api.pages({ ...PODS, namespace }, podSchema, { labelSelector: selector.text });
  for await (const { items } of pages)
    if (items.some(({ controller }) => controller?.kind === 'DaemonSet')) return undefined;
  return warning(
    `no DaemonSet has a pod in ${namespace} that matches ${selector.text}`,
    'Unless its nodes are all gone for now, mend evictPod.',
  );
}

async function tryJob(
  inspection: Inspection,
  name: string,
  { job }: Action,
): Promise<Finding | undefined> {
  const { api, namespace } = inspection;
  const [receiver] = await inspection.pods.receiver();
  const [node] = await inspection.nodesInScope();
  const image = receiver?.env.get('PLACEHOLDER_IMAGE') ?? NAME;
  const jobs = new KubernetesJobs({ api, namespace, image, podName: receiver?.name });
  try {
    await jobs.tryPod({
      name: `doctor-${name}`,
      action: name,
      podTemplate: job?.podTemplate,
      nodeName: node?.name ?? 'any-node',
      environment: {},
    });
    return undefined;
  } catch (error) {
    if (!isRefusal(error) || (hasCode(error, 403) && NOT_PERMITTED.test(error.message)))
      throw error;
    const fix = hasCode(error, 422)
      ? 'Add or mend it under podTemplates in the values.'
      : `Change the pod, or the Pod Security level, quota or policy of ${namespace} that refuses it.`;
    return broken(describeError(error), fix);
  }
}
