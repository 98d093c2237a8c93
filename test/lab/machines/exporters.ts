import type { RequestListener } from 'node:http';
import { parseQuantity } from '../../../src/cluster/wire/quantity.js';
import type { KubeObject } from '../kube.js';

export function metricsPage(lines: () => string[]): RequestListener {
  return (_, response) => {
    response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' });
    response.end(`${lines().join('\n')}\n`);
  };
}

function sample(name: string, labels: Record<string, string>, value: number) {
  const pairs = Object.entries(labels).map(([key, text]) => `${key}=${JSON.stringify(text ?? '')}`);
  return `${name}{${pairs.join(',')}} ${value}`;
}

function unitOf(resource: string) {
  if (resource === 'cpu') return 'core';
  return /^(memory|ephemeral-storage|hugepages-|attachable-volumes-)/.test(resource)
    ? 'byte'
    : 'integer';
}

const ROLE = 'node-role.kubernetes.io/';
const seconds = (time: string) => Date.parse(time) / 1000;

/** kube-state-metrics' default series for one Node. */
export function nodeStateMetrics({ metadata, spec, status }: KubeObject): string[] {
  const { addresses = [], conditions = [], nodeInfo } = status;
  const series = (name: string, labels = {}, value = 1) =>
    sample(`kube_node_${name}`, { node: metadata.name, ...labels }, value);
  const resources = (kind: string) =>
    Object.entries<string>(status[kind] ?? {}).map(([name, amount]) => {
      const labels = { resource: name.replace(/\W/g, '_'), unit: unitOf(name) };
      return series(`status_${kind}`, labels, parseQuantity(amount));
    });
  const statuses = ({ type, status }: KubeObject) =>
    ['true', 'false', 'unknown'].map((each) =>
      series(
        'status_condition',
        { condition: type, status: each },
        Number(status.toLowerCase() === each),
      ),
    );
  return [
    series('info', {
      kernel_version: nodeInfo.kernelVersion,
      os_image: nodeInfo.osImage,
      container_runtime_version: nodeInfo.containerRuntimeVersion,
      kubelet_version: nodeInfo.kubeletVersion,
      kubeproxy_version: 'deprecated',
      provider_id: spec.providerID,
      pod_cidr: spec.podCIDR,
      system_uuid: nodeInfo.systemUUID,
      internal_ip: addresses.findLast(({ type }: KubeObject) => type === 'InternalIP')?.address,
    }),
    series('created', {}, seconds(metadata.creationTimestamp)),
    ...(metadata.deletionTimestamp
      ? [series('deletion_timestamp', {}, seconds(metadata.deletionTimestamp))]
      : []),
    ...Object.keys(metadata.labels ?? {})
      .filter((key) => key.startsWith(ROLE))
      .map((key) => series('role', { role: key.slice(ROLE.length) })),
    ...(spec.taints ?? []).map(({ key, value, effect }: KubeObject) =>
      series('spec_taint', { key, value, effect }),
    ),
    series('spec_unschedulable', {}, Number(spec.unschedulable ?? false)),
    ...['allocatable', 'capacity'].flatMap(resources),
    ...addresses.map(({ type, address }: KubeObject) =>
      series('status_addresses', { type, address }),
    ),
    ...conditions.flatMap(statuses),
  ];
}

/** Those of kube-state-metrics' series for one pod that the rules read. */
export function podStateMetrics({ metadata, spec, status }: KubeObject): string[] {
  const { namespace, name: pod, uid, ownerReferences = [] } = metadata;
  const series = (name: string, labels = {}, value = 1) =>
    sample(`kube_pod_${name}`, { namespace, pod, uid, ...labels }, value);
  const owner = ownerReferences.find(({ controller }: KubeObject) => controller);
  return [
    series('info', {
      host_ip: status.hostIP,
      pod_ip: status.podIP,
      node: spec.nodeName,
      created_by_kind: owner?.kind,
      created_by_name: owner?.name,
      priority_class: spec.priorityClassName,
      host_network: String(spec.hostNetwork ?? false),
    }),
    ...(status.startTime ? [series('start_time', {}, seconds(status.startTime))] : []),
    ...(status.containerStatuses ?? []).flatMap(({ name, state }: KubeObject) =>
      state?.waiting
        ? series('container_status_waiting_reason', {
            container: name,
            reason: state.waiting.reason,
          })
        : [],
    ),
  ];
}

/** The kubelet has no such series before its first error. */
export function kubeletMetrics({ name, sandboxErrors }: { name: string; sandboxErrors: number }) {
  const labels = { node: name, runtime_handler: '' };
  return sandboxErrors > 0
    ? [sample('kubelet_run_podsandbox_errors_total', labels, sandboxErrors)]
    : [];
}

/** Shares of the kernel's limits that are in use, from 0 to 1. */
export interface Usage {
  files: number;
  threads: number;
}

export function nodeExporterMetrics({ files, threads }: Usage) {
  return [
    `node_filefd_allocated ${Math.round(files * 1_000_000)}`,
    'node_filefd_maximum 1e+06',
    `node_processes_threads ${Math.round(threads * 120_000)}`,
    'node_processes_max_threads 120000',
    'node_processes_max_processes 4.194304e+06',
  ];
}
