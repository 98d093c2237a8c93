import { AwsCloud } from '../../../cloud/aws-cloud.js';
import { CloudError, type Cloud } from '../../../cloud/port.js';
import { instanceIdOf } from '../../../cluster/machine.js';
import type { Node } from '../../../cluster/model.js';
import type { Config } from '../../../config/schema.js';
import { configOf } from '../../../policy/facts.js';
import { poolName } from '../../../policy/fleet/census.js';
import { forbiddenBy } from '../../../policy/guards/scope.js';
import { claimOwnerOf } from '../../../policy/ownership.js';
import { distinct } from '../../../support/collections.js';
import { listSome, plural } from '../../../support/text.js';
import { since } from '../counts.js';
import { testedCredentials } from '../credentials.js';
import { broken, notChecked, ok, warning, type Finding } from '../finding.js';
import type { Inspection } from '../inspection.js';
import type { ServerPod } from '../pods.js';
import { tryGroup } from './groups.js';
import { tryLoadBalancers } from './load-balancers.js';
import { tryDocuments, trySsm } from './ssm.js';

const MEND_POLICY =
  'Attach the policy of deploy/aws/cloudformation.yaml to the role, and check that the instance ' +
  'has the tag that scopes it (ScopeTagKey).';
const GIVE_CREDENTIALS =
  'Give the service account a role by Pod Identity or IRSA, as docs/install.md shows, set ' +
  'aws.region, and restart the pods.';

/** Tags, and so permissions, go by pool. */
const MOST_POOLS_TRIED = 20;

export async function checkIam(inspection: Inspection): Promise<Finding> {
  const whose = testedCredentials(inspection);
  if (!whose) return judgeFromAfar(inspection);
  const [nodes, config] = await Promise.all([inspection.nodesInScope(), inspection.config()]);
  const readyLast = nodes.toSorted(
    (a, b) => Number(a.ready === 'True') - Number(b.ready === 'True'),
  );
  const pools = new Map(readyLast.map((node) => [poolName(node, config), node]));
  const samples = [...pools.values()].slice(0, MOST_POOLS_TRIED);
  if (samples.length === 0) return notChecked('there is no opted-in instance to try it on');

  // The receiver must find its region by itself. A person's default may be another one.
  const region = inspection.inPod ? undefined : samples[0]?.labels['topology.kubernetes.io/region'];
  const cloud = new AwsCloud({
    document: config.ssm.document,
    includeManaged: config.karpenter.enabled,
    client: { region },
  });
  try {
    const findings: Finding[] = [];
    for (const node of samples) {
      const finding = await tryNode(cloud, node, config).catch(judgeFailure);
      if (finding)
        findings.push({ ...finding, detail: `with ${whose}, on ${node.name}: ${finding.detail}` });
      if (finding && finding.verdict !== 'warning') break;
    }
    const [sample] = samples
      .filter((node) => configOf(node, config).drain.loadBalancerTimeout > 0)
      .flatMap((node) => instanceIdOf(node) ?? []);
    const works = (): boolean => findings.every(({ verdict }) => verdict === 'warning');
    if (sample && works()) {
      const finding = await tryLoadBalancers(region, sample).catch(judgeFailure);
      if (finding) findings.push(finding);
    }
    const tried = `${samples.length} of ${plural(pools.size, 'pool')}`;
    const passed = `${whose} pass the reads and dry runs in ${tried}; changes to groups, tags and SendCommand were not tried`;
    for (const attempt of [
      () => trySsm(cloud, samples, config),
      () => tryDocuments(cloud, config),
    ]) {
      const finding = works() ? await attempt().catch(judgeFailure) : undefined;
      if (finding) findings.push(finding);
    }
    const last = findings.at(-1);
    return last?.verdict === 'warning' ? (asOneWarning(findings) ?? last) : (last ?? ok(passed));
  } finally {
    cloud.close();
  }
}

/** Only reads and dry runs. Undefined if all went well. */
export async function tryNode(
  cloud: Cloud,
  node: Node,
  config: Config,
): Promise<Finding | undefined> {
  const id = instanceIdOf(node) ?? '';
  const owner = claimOwnerOf(node);
  const { replace } = configOf(node, config);
  const instance = await cloud.describeInstance(id);
  // We send nothing to an Auto Mode instance, and the account may hide it.
  if (owner === 'AutoMode') return undefined;
  if (!instance) {
    return broken(
      `EC2 does not know ${id}`,
      "Check that the role's account and region are the cluster's.",
    );
  }
  const membership = owner ? undefined : await cloud.describeMembership(id);
  if (!owner && !membership) {
    return warning(`${id} is in no Auto Scaling group`, 'Opt the node out: it cannot be repaired.');
  }
  const [group] = membership
    ? await Promise.all([
        cloud.describeGroup(membership.group),
        cloud.isRefreshing(membership.group),
      ])
    : [];
  if (!forbiddenBy('reboot', node, config)) await cloud.checkPermission('reboot', id);
  if (!forbiddenBy('replace', node, config) && replace.oldInstance === 'terminate') {
    await cloud.checkPermission('terminate', id);
  }
  if (membership && instance.reservationId) await cloud.describeReservation(instance.reservationId);
  const ofCommands = await cloud.findCommand(id, 'node-remediator doctor').then(
    () => [],
    (error: unknown) => [warning(`restarts may fail. ${judgeFailure(error).detail}`, MEND_POLICY)],
  );
  return asOneWarning([
    ...ofCommands,
    ...(await tryGroup(cloud, id, membership?.group, group, replace)),
  ]);
}

function asOneWarning(warnings: Finding[]): Finding | undefined {
  if (warnings.length === 0) return undefined;
  const fixes = distinct(warnings.map(({ fix }) => fix));
  return warning(warnings.map(({ detail }) => detail).join('; '), fixes.join(' '));
}

function judgeFailure(error: unknown): Finding {
  if (!(error instanceof CloudError)) throw error;
  if (error.failure === 'denied') return broken(error.message, MEND_POLICY);
  const mayPass = error.failure !== 'busy' || /Throttl|RequestLimit|TooMany/.test(error.message);
  return mayPass
    ? notChecked(error.message, 'Run it again.')
    : broken(error.message, GIVE_CREDENTIALS);
}

/** Without the receiver's credentials a fault can be seen, but soundness cannot. */
async function judgeFromAfar(inspection: Inspection): Promise<Finding> {
  const pods = await inspection.pods.receiver();
  const bare = pods.filter(lacksCredentials).map(({ name }) => name);
  if (bare.length > 0)
    return broken(`no AWS credentials were given to ${listSome(bare)}`, GIVE_CREDENTIALS);

  const counts = await inspection.counts().catch(() => undefined);
  const granted = counts?.rises('aws_requests', 'result', 'ok') ?? [];
  const denied = (counts?.rises('aws_requests', 'result', 'denied') ?? []).filter((rise) => {
    const { operation } = rise.labels;
    const same = granted.filter(({ labels }) => labels.operation === operation);
    return operation !== 'Publish' && since(same, [rise]).length > 0;
  });
  if (counts && denied.length > 0) {
    const operations = [...new Set(denied.map(({ labels }) => labels.operation ?? ''))];
    return broken(`AWS denied the receiver ${listSome(operations)} ${counts.period}`, MEND_POLICY);
  }
  if (!inspection.options.aws) return notChecked('--no-aws was given');
  return notChecked(
    "your AWS credentials say nothing about the receiver's",
    inspection.inPodCommand,
  );
}

/** Pod Identity and IRSA both add their variables when the pod is created. */
function lacksCredentials({ env, hasEnvFrom }: ServerPod): boolean {
  const source = /^AWS_(CONTAINER_CREDENTIALS_|ROLE_ARN|ACCESS_KEY_ID|PROFILE|CONFIG_FILE|SHARED_)/;
  const hasSource = hasEnvFrom || [...env.keys()].some((name) => source.test(name));
  return !hasSource && env.get('AWS_EC2_METADATA_DISABLED') === 'true';
}
