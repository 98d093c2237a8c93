import { stringify } from 'yaml';
import { unwindowedPattern } from '../../src/policy/steps/registry.js';
import { isOperatorObject, renderChart, type Manifest } from './chart/render.js';
import { toAlertmanagerConfig, toRuleFile } from './chart/without-operator.js';
import { generatedFrom } from './repository.js';

const TOKEN_FILE = '/etc/alertmanager/secrets/node-remediator-token/token';

const VALUES = {
  // Whoever applies these creates the Secret, so that no token is ever committed.
  token: { existingSecret: 'node-remediator-token' },
  dashboards: { enabled: false },
};

function yamlFile(...documents: unknown[]): string {
  const options = { lineWidth: 0, aliasDuplicateObjects: false, version: '1.1' } as const;
  const texts = documents.map((document) => stringify(document, options));
  return generatedFrom('deploy/chart/') + texts.join('---\n');
}

function routingFiles(objects: Manifest[]): Record<string, string> {
  const authorization = { credentials_file: TOKEN_FILE };
  const routing = toAlertmanagerConfig(objects, { authorization });

  const nights = [{ times: [{ startTime: '01:00', endTime: '05:00' }] }];
  const atNight = renderChart({ values: { routing: { maintenanceWindow: nights } } });

  const copy = {
    receiver: 'on-call',
    matchers: [`remediation!~"${unwindowedPattern()}"`],
    continue: true,
  };
  const page = {
    receiver: 'on-call',
    matchers: ['alertname="NodeRemediatorNeedsAttention"'],
    group_by: ['alertname', 'cluster', 'reason'],
  };
  const onCall = {
    name: 'on-call',
    webhook_configs: [{ url: 'https://pager.example.com/alerts' }],
  };
  const withOnCall = (first: object): string =>
    yamlFile({
      route: { ...routing.route, routes: [first, ...routing.route.routes] },
      receivers: [...routing.receivers, onCall],
    });
  return {
    'deploy/alertmanager/alertmanager.yaml': yamlFile(routing),
    'deploy/alertmanager/examples/maintenance-window.yaml': yamlFile(
      toAlertmanagerConfig(atNight, { authorization }),
    ),
    'deploy/alertmanager/examples/copy-to-on-call.yaml': withOnCall(copy),
    'deploy/alertmanager/examples/page-on-call.yaml': withOnCall(page),
  };
}

/** The chart for those who have no Helm, or no Prometheus Operator. */
export async function generate(): Promise<Record<string, string>> {
  const objects = renderChart({ values: VALUES, includeCrds: true });
  const scrapedByOthers = renderChart({ values: { monitoring: { detector: { enabled: false } } } });
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'node-remediator' } };
  return {
    'deploy/manifests/receiver.yaml': yamlFile(
      namespace,
      ...objects.filter((object) => !isOperatorObject(object)),
    ),
    'deploy/manifests/monitoring.yaml': yamlFile(...objects.filter(isOperatorObject)),
    'deploy/prometheus/rules.yaml': yamlFile(toRuleFile(scrapedByOthers)),
    ...routingFiles(objects),
  };
}
