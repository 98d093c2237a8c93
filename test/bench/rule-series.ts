import type { Selection } from '../../src/commands/rules/promql/expression.js';
import { MINUTE, SECOND } from '../../src/support/duration.js';
import { Detector, shippedMonitors } from '../lab/machines/detector.js';
import {
  nodeExporterMetrics,
  nodeStateMetrics,
  podStateMetrics,
} from '../lab/machines/exporters.js';
import { eksNode, host, times } from './objects.js';
import { seriesOf } from './usage.js';

const PEERS = 3;
const PODS = 10;
const ON_HOST_NETWORK = 3;
const AGE = 120 * MINUTE;

export interface Scraped {
  labels: Record<string, string>;
  value: number;
  interval: number;
}

export function selects({ metric, matchers }: Selection, { labels }: Scraped) {
  return (
    labels.__name__ === metric &&
    matchers.every(({ label, operator, value }) => {
      const actual = labels[label] ?? '';
      const isMatch = operator.endsWith('~')
        ? new RegExp(`^(?:${value})$`).test(actual)
        : actual === value;
      return isMatch !== operator.startsWith('!');
    })
  );
}

function scraped(lines: string[], interval: number, target: object): Scraped[] {
  return seriesOf(lines.join('\n')).map((line) => {
    const own = [...line.matchAll(/(\w+)="([^"]+)"/g)].map(([, name, text]) => [name, text]);
    const labels = { __name__: /^\w+/.exec(line)![0], namespace: 'monitoring', ...target };
    const value = Number(line.split(' ').at(-1));
    return { labels: { ...labels, ...Object.fromEntries(own) }, value, interval };
  });
}

/** Returns the series about one node of a healthy cluster. One node in 50 had old kills. */
export function exportersOf(size: number, now: number) {
  const healthy = new Detector(shippedMonitors()).metrics();
  const scarred = healthy.map((line) => line.replace(/(?<=reason="OOMKilling"} )0/, '1'));
  const created = new Date(now - AGE).toISOString();

  return (index: number): Scraped[] => {
    const machine = host(index);
    const node = eksNode(machine);
    const daemon = (job: string, port: number) => ({
      job,
      container: job,
      instance: `${machine.ip}:${port}`,
      pod: `${job}-${index}`,
      node: machine.name,
    });
    const pods = times(PODS, (slot) => {
      const hostNetwork = slot < ON_HOST_NETWORK;
      const podIP = hostNetwork ? machine.ip : `100.${64 + slot}.${index >> 8}.${index % 256}`;
      return {
        metadata: { namespace: 'shop', name: `web-${index}-${slot}`, uid: `${index}-${slot}` },
        spec: { nodeName: machine.name, hostNetwork },
        status: { hostIP: machine.ip, podIP, startTime: created },
      };
    });
    const states = [
      ...nodeStateMetrics({ ...node, metadata: { ...node.metadata, creationTimestamp: created } }),
      ...pods.flatMap(podStateMetrics),
    ];
    const usage = nodeExporterMetrics({ files: 0.02, threads: 0.01 });
    const probes = times(
      PEERS,
      (peer) => `probe_success{prober="${host((index + peer + 1) % size).name}"} 1`,
    );
    return [
      ...scraped(
        index % 50 ? healthy : scarred,
        10 * SECOND,
        daemon('node-problem-detector', 20257),
      ),
      ...scraped(usage, 30 * SECOND, daemon('node-exporter', 9100)),
      ...scraped(states, 30 * SECOND, { job: 'kube-state-metrics' }),
      ...scraped(probes, 3 * SECOND, { job: 'node-remediator-peers', node: machine.name }),
    ];
  };
}
