import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { answers, fetchJson, freePort, LOOPBACK } from './network.js';
import { startPart, startProcess } from './process.js';
import { tool } from './tools.js';

export interface Alert {
  labels: Record<string, string>;
  status: { state: string };
}

export interface AlertmanagerServer {
  address: string;
  configFile: string;
}

export const IDLE = { route: { receiver: 'nobody' }, receivers: [{ name: 'nobody' }] };

export function startAlertmanager(config: object, port?: number) {
  return startPart(async (cleanup) => {
    const folder = cleanup.folder('alertmanager');
    const address = `${LOOPBACK}:${port ?? (await freePort())}`;
    const configFile = folder.write('alertmanager.yaml', stringify(config));
    async function start() {
      const command = [
        tool('alertmanager'),
        `--config.file=${configFile}`,
        `--storage.path=data-${randomUUID()}`,
        `--web.listen-address=${address}`,
        '--cluster.listen-address=',
      ];
      const server = cleanup.add(startProcess({ name: 'alertmanager', folder, command }));
      await server.ready(() => answers(`http://${address}/-/ready`));
      return server;
    }
    let server = await start();
    async function restartWithoutStorage() {
      await server.stop();
      server = await start();
    }
    return { ...alertmanagerAt(address), configFile, restartWithoutStorage };
  });
}

/** Gives an Alertmanager that already runs another configuration. */
export async function takeOverAlertmanager(
  { address, configFile }: AlertmanagerServer,
  config: object,
) {
  writeFileSync(configFile, stringify(config));
  await fetchJson(`http://${address}/-/reload`, {});
  return alertmanagerAt(address);
}

function alertmanagerAt(address: string) {
  const url = `http://${address}`;
  return {
    url,
    address,
    /** The alerts that have all these labels, silenced or not. */
    async alerts(labels: Record<string, string> = {}) {
      const alerts: Alert[] = await fetchJson(`${url}/api/v2/alerts`);
      const wanted = Object.entries(labels);
      return alerts.filter((alert) => wanted.every(([key, value]) => alert.labels[key] === value));
    },
    /** Returns the function that ends the silence. */
    async silence(labels: Record<string, string>) {
      const { silenceID } = await fetchJson(`${url}/api/v2/silences`, {
        matchers: Object.entries(labels).map(([name, value]) => ({
          name,
          value,
          isRegex: false,
        })),
        startsAt: new Date(),
        endsAt: new Date(Date.now() + 3_600_000),
        createdBy: 'lab',
        comment: 'Set by a test',
      });
      return () => fetch(`${url}/api/v2/silence/${silenceID}`, { method: 'DELETE' });
    },
  };
}

export interface PrometheusOptions {
  scrapeConfigs: object[];
  rules?: object;
  externalLabels?: Record<string, string>;
  alertRelabelings?: object[];
  /** Its address, as `host:port`. */
  alertmanager?: string;
  evaluationInterval?: string;
  resendDelay?: string;
}

export interface Sample {
  metric: Record<string, string>;
  value: [number, string];
}

export function startPrometheus(options: PrometheusOptions) {
  const { rules = { groups: [] }, evaluationInterval = '30s', resendDelay = '1m' } = options;
  return startPart(async (cleanup) => {
    const folder = cleanup.folder('prometheus');
    const address = `${LOOPBACK}:${await freePort()}`;
    const url = `http://${address}`;
    const write = (file: string, value: object) =>
      folder.write(file, stringify(value, { aliasDuplicateObjects: false }));
    const ruleFile = write('rules.yaml', rules);
    const targets = options.alertmanager ? [options.alertmanager] : [];
    const config = {
      global: { evaluation_interval: evaluationInterval, external_labels: options.externalLabels },
      rule_files: [ruleFile],
      alerting: {
        alert_relabel_configs: options.alertRelabelings,
        alertmanagers: [{ static_configs: [{ targets }] }],
      },
      scrape_configs: options.scrapeConfigs,
    };
    const command = [
      tool('prometheus'),
      `--config.file=${write('prometheus.yaml', config)}`,
      '--storage.tsdb.path=data',
      `--web.listen-address=${address}`,
      `--rules.alert.resend-delay=${resendDelay}`,
      '--web.enable-lifecycle',
      '--scrape.discovery-reload-interval=500ms',
    ];
    const server = cleanup.add(startProcess({ name: 'prometheus', folder, command }));
    await server.ready(() => answers(`${url}/-/ready`));
    return {
      url,
      ruleFile,
      /** As when its node dies. */
      kill: () => server.stop('SIGKILL'),
      async query(query: string): Promise<Sample[]> {
        return (await fetchJson(`${url}/api/v1/query?${new URLSearchParams({ query })}`)).data
          .result;
      },
    };
  });
}
