import { describeError } from '../../support/errors.js';
import { broken, Down, type Finding, notChecked, OutOfSight } from './finding.js';
import type { Inspection } from './inspection.js';
import { checkActions } from './links/actions.js';
import { checkAlerting, checkSilences } from './links/alertmanager.js';
import { checkHealthChecks } from './links/checks.js';
import { checkDelivery } from './links/delivery.js';
import { checkDetector, checkNodeStates } from './links/detector.js';
import { checkGpus } from './links/gpus.js';
import { checkIam } from './links/iam.js';
import { checkInstallation, checkReceiver, checkSwitches } from './links/installation.js';
import { checkKarpenter } from './links/karpenter.js';
import { checkPlacement, checkScope } from './links/nodes.js';
import { checkPlaceholders } from './links/placeholders.js';
import { checkRbac } from './links/rbac.js';
import { checkRoute } from './links/route.js';
import { checkRules } from './links/rules.js';
import { checkSeries } from './links/series.js';
import { checkTopic } from './links/topic.js';

/** Causes come before their effects, so the first broken link is the one to mend. */
const CHAIN = {
  installation: checkInstallation,
  detector: checkDetector,
  checks: checkHealthChecks,
  'node-states': checkNodeStates,
  gpus: checkGpus,
  rules: checkRules,
  series: checkSeries,
  alerting: checkAlerting,
  route: checkRoute,
  rbac: checkRbac,
  receiver: checkReceiver,
  delivery: checkDelivery,
  silences: checkSilences,
  nodes: checkScope,
  placeholders: checkPlaceholders,
  actions: checkActions,
  karpenter: checkKarpenter,
  iam: checkIam,
  topic: checkTopic,
  switches: checkSwitches,
  placement: checkPlacement,
};

export interface Link extends Finding {
  link: string;
}

export async function* followChain(
  inspection: Inspection,
  onBegin: (link: string) => void,
): AsyncGenerator<Link> {
  const told = new Set<Down>();
  const judge = (error: unknown): Finding => {
    if (!(error instanceof OutOfSight)) return notChecked(describeError(error));
    if (!(error instanceof Down) || told.has(error)) return notChecked(error.message, error.fix);
    told.add(error);
    return broken(error.message, error.fix ?? '');
  };
  for (const [link, check] of Object.entries(CHAIN)) {
    onBegin(link);
    yield { link, ...(await check(inspection).catch(judge)) };
  }
}
