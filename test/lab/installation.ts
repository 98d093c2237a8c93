import { randomUUID } from 'node:crypto';
import { type Manifest, renderChart } from '../../scripts/generate/chart/render.js';
import {
  type RuleFile,
  toAlertmanagerConfig,
  toRuleFile,
} from '../../scripts/generate/chart/without-operator.js';
import type { ControlPlane } from './control-plane.js';
import { MONITORING, type Scene } from './discovery.js';
import type { KubeObject } from './kube.js';
import type { PrometheusOptions } from './monitoring.js';
import type { Cleanup } from './process.js';
import { NAMESPACE } from './receivers.js';
import { startScrapeJobs } from './scrape.js';
import { allOf } from './wait.js';

export interface Site extends Omit<Scene, 'chart'> {
  controlPlane: ControlPlane;
  values: KubeObject;
}

/** What Helm and the operator make of the chart. Only the scrape jobs are scaled yet. */
export interface Installation {
  chart: Manifest[];
  token: string;
  routing: KubeObject;
  rules: RuleFile;
  prometheus: Pick<PrometheusOptions, 'scrapeConfigs' | 'externalLabels' | 'alertRelabelings'>;
  /** Called once. Resolves to the path of the receiver's kubeconfig. */
  admitReceiver(): Promise<string>;
}

export type Installer = (cleanup: Cleanup, site: Site) => Promise<Installation>;

const RBAC = ['ServiceAccount', 'ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'];
const ADMISSION = [
  'PriorityClass',
  'ValidatingAdmissionPolicy',
  'ValidatingAdmissionPolicyBinding',
];

/** Installs the CRD and the chart's RBAC, admission objects and PodTemplates, and returns the receiver's kubeconfig. */
export async function installChart(controlPlane: ControlPlane, chart: Manifest[]) {
  await controlPlane.kube.create('/api/v1/namespaces', { metadata: { name: NAMESPACE } });
  await allOf([
    controlPlane.installCrds(),
    controlPlane.apply(
      chart.filter(({ kind }) => [...RBAC, ...ADMISSION, 'PodTemplate'].includes(kind)),
    ),
  ]);
  return controlPlane.kubeconfigFor(NAMESPACE, 'node-remediator');
}

/** test/real/monitoring.real.test.ts holds this to what the real operator writes. */
export const imitateOperator: Installer = async (cleanup, site) => {
  const chart = renderChart({ values: site.values, namespace: NAMESPACE });
  const token = randomUUID();
  const jobs = cleanup.add(await startScrapeJobs({ ...site, chart }));
  return {
    chart,
    token,
    routing: toAlertmanagerConfig(chart, {
      url: `${site.receivers.url}/webhook`,
      authorization: { credentials: token },
      asOperator: true,
    }),
    rules: toRuleFile(chart),
    prometheus: {
      scrapeConfigs: jobs.configs,
      externalLabels: { prometheus: `${MONITORING}/main` },
    },
    admitReceiver: () => installChart(site.controlPlane, chart),
  };
};
