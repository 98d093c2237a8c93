import type { Manifest } from '../../scripts/generate/chart/render.js';
import type { KubeObject } from './kube.js';
import type { LabFleet } from './machines/fleet.js';
import { serve } from './network.js';
import type { Receivers } from './receivers.js';

export interface Scene {
  chart: Manifest[];
  fleet: LabFleet;
  receivers: Receivers;
  speed: number;
}

type Labels = Record<string, string>;

interface Port {
  address: string;
  name: string;
  namespace: string;
  pod: string;
  container: string;
  node?: string;
  labels: Labels;
  service?: Manifest['metadata'];
}

/** Where the monitoring stack runs. */
export const MONITORING = 'monitoring';

const META = '__meta_kubernetes_';
const named = (name: string) => ({ 'app.kubernetes.io/name': name });

export const metaLabel = (name: string) => META + name.replace(/\W/g, '_');

function metaLabels(port: Port) {
  const spell = (kind: string, labels: Labels = {}) =>
    Object.entries(labels).flatMap(([key, value]) => [
      [`${kind}_label_${key}`, value],
      [`${kind}_labelpresent_${key}`, 'true'],
    ]);
  const facts = {
    namespace: port.namespace,
    pod_name: port.pod,
    pod_phase: 'Running',
    pod_node_name: port.node,
    pod_container_name: port.container,
    pod_container_port_name: port.name,
    ...(port.service && {
      service_name: port.service.name,
      endpoint_port_name: port.name,
      endpoint_address_target_kind: 'Pod',
      endpoint_address_target_name: port.pod,
    }),
  };
  const labels = [...spell('pod', port.labels), ...spell('service', port.service?.labels)];
  return Object.fromEntries(
    [...Object.entries(facts), ...labels].map(([name, value]) => [metaLabel(name), value]),
  );
}

const listening = (fleet: LabFleet) =>
  [...fleet.machines.values()].filter(
    ({ name, spec }) => fleet.nodes.has(name) && spec.listens !== false,
  );

/** The detector is where docs/install.md puts it. */
function detectors({ fleet }: Scene): Port[] {
  return listening(fleet).map(({ name, ip }) => ({
    address: `${ip}:${fleet.ports.detector}`,
    name: 'exporter',
    namespace: 'kube-system',
    pod: `node-problem-detector-${name}`,
    container: 'node-problem-detector',
    node: name,
    labels: named('node-problem-detector'),
  }));
}

/** Tenants' pods that carry the detector's labels. */
function impostors(scene: Scene): Port[] {
  const { fleet } = scene;
  return detectors(scene).flatMap((port) => {
    const { forged, ip } = fleet.machine(port.node!);
    const address = `${ip}:${fleet.ports.exporter}`;
    return forged.length > 0 ? [{ ...port, namespace: 'tenant', address }] : [];
  });
}

function behindServices({ chart, fleet, receivers }: Scene): Port[] {
  const ours = (kind: string) => chart.find((each) => each.kind === kind) as KubeObject;
  const { metadata, spec } = ours('Deployment').spec.template;
  const service = ours('Service');
  const replicas = receivers.replicas().map(({ name, address }) => ({
    address,
    name: service.spec.ports[0].name,
    namespace: service.metadata.namespace,
    pod: name,
    container: spec.containers[0].name,
    labels: metadata.labels,
    service: service.metadata,
  }));
  const name = 'kube-state-metrics';
  const stateMetrics = {
    address: fleet.stateMetrics,
    name: 'http',
    namespace: MONITORING,
    pod: `${name}-1`,
    container: name,
    labels: named(name),
    service: { name, labels: named(name) },
  };
  return [...replicas, stateMetrics];
}

function targets({ pathname, searchParams }: URL, scene: Scene) {
  if (pathname === '/kubelet') return [{ targets: [scene.fleet.kubeletMetrics] }];
  if (pathname === '/node-exporter') {
    return listening(scene.fleet).map(({ name, ip }) => ({
      targets: [`${ip}:${scene.fleet.ports.exporter}`],
      labels: { node: name },
    }));
  }
  const namespaces = searchParams.getAll('namespace');
  return (pathname === '/pod' ? [...detectors(scene), ...impostors(scene)] : behindServices(scene))
    .filter(({ namespace }) => namespaces.length === 0 || namespaces.includes(namespace))
    .map((port) => ({ targets: [port.address], labels: metaLabels(port) }));
}

/**
 * Debian builds Prometheus without Kubernetes discovery. The lab serves the same targets, with the
 * labels that relabelling reads, by HTTP discovery.
 */
export async function startDiscovery(scene: Scene) {
  const { url, stop } = await serve((request, response) => {
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(targets(new URL(request.url!, url), scene)));
  });
  /** A job's `http_sd_configs`. Without namespaces it has all. */
  function of(role: 'pod' | 'endpoints' | 'node-exporter' | 'kubelet', namespaces: string[] = []) {
    const query = new URLSearchParams(namespaces.map((name) => ['namespace', name]));
    return [{ url: `${url}/${role}?${query}`, refresh_interval: '1s' }];
  }
  return { of, stop };
}

export type Discovery = Awaited<ReturnType<typeof startDiscovery>>;
