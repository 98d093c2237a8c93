import { ApiError } from './errors.js';

export interface Resource {
  /** `v1`, or a group and version such as `policy/v1`. */
  apiVersion: string;
  plural: string;
}

/** Without a namespace: a cluster-scoped resource, or all namespaces. */
export interface Collection extends Resource {
  namespace?: string | undefined;
}

export interface Item extends Collection {
  name: string;
  subresource?: string | undefined;
}

export const NODES: Resource = { apiVersion: 'v1', plural: 'nodes' };
export const PODS: Resource = { apiVersion: 'v1', plural: 'pods' };
export const EVENTS: Resource = { apiVersion: 'v1', plural: 'events' };
export const CONFIG_MAPS: Resource = { apiVersion: 'v1', plural: 'configmaps' };
export const CLAIMS: Resource = { apiVersion: 'v1', plural: 'persistentvolumeclaims' };
export const VOLUMES: Resource = { apiVersion: 'v1', plural: 'persistentvolumes' };
export const BUDGETS: Resource = { apiVersion: 'policy/v1', plural: 'poddisruptionbudgets' };
export const POD_TEMPLATES: Resource = { apiVersion: 'v1', plural: 'podtemplates' };
export const JOBS: Resource = { apiVersion: 'batch/v1', plural: 'jobs' };
export const LEASES: Resource = { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' };
export const ATTACHMENTS: Resource = {
  apiVersion: 'storage.k8s.io/v1',
  plural: 'volumeattachments',
};
export const PRIORITY_CLASSES: Resource = {
  apiVersion: 'scheduling.k8s.io/v1',
  plural: 'priorityclasses',
};
export const NODE_CLAIMS: Resource = { apiVersion: 'karpenter.sh/v1', plural: 'nodeclaims' };
export const NODE_POOLS: Resource = { apiVersion: 'karpenter.sh/v1', plural: 'nodepools' };

export type Query = Record<string, string | number | boolean | undefined>;

export function pathOf(target: Collection | Item, query: Query = {}): string {
  const root = target.apiVersion.includes('/') ? '/apis' : '/api';
  const parts = [root, target.apiVersion];
  if (target.namespace !== undefined) parts.push('namespaces', segment(target.namespace));
  parts.push(target.plural);
  if ('name' in target) parts.push(segment(target.name));
  if ('subresource' in target && target.subresource) parts.push(target.subresource);

  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === '' ? [] : [`${key}=${encodeURIComponent(value)}`],
  );
  return parts.join('/') + (pairs.length > 0 ? `?${pairs.join('&')}` : '');
}

/** The server unescapes a path before it routes, so escaping alone would not keep a name a name. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) {
    throw new ApiError(404, `nothing in Kubernetes can be named ${JSON.stringify(name)}`);
  }
  return encodeURIComponent(name);
}

/** One term of a field selector. Join terms with commas. */
export function field(path: string, operator: '=' | '!=', value: string): string {
  return path + operator + value.replace(/[\\,=]/g, '\\$&');
}
