import { z } from 'zod';
import { type ApiClient, PODS } from '../../cluster/api/index.js';
import { listOf, metadataSchema, text } from '../../cluster/wire/index.js';

export interface ServerPod {
  namespace: string;
  name: string;
  nodeName: string;
  serviceAccount: string;
  ready: boolean;
  /** Why it is not ready, in Kubernetes's word. */
  trouble: string;
  /** Empty until it has one. */
  ip: string;
  port: number;
  /** The path that its routes start with, or empty. */
  prefix: string;
  args: string[];
  /** Undefined for a value that is kept elsewhere. */
  env: Map<string, string | undefined>;
  /** Whole ConfigMaps or Secrets add to `env`. */
  hasEnvFrom: boolean;
}

export interface ServerKind {
  /** The first that selects anything counts. */
  selectors: string[];
  container: RegExp;
  port: number;
}

/** The operator's and the community charts' labels, then the older habit. */
export const PROMETHEUS: ServerKind = {
  selectors: ['app.kubernetes.io/name=prometheus', 'app in (prometheus,prometheus-server)'],
  container: /^prometheus(-server)?$/,
  port: 9090,
};

export const ALERTMANAGER: ServerKind = {
  selectors: ['app.kubernetes.io/name=alertmanager', 'app in (alertmanager,prometheus)'],
  container: /^(prometheus-)?alertmanager$/,
  port: 9093,
};

export const RECEIVER: ServerKind = {
  selectors: ['app.kubernetes.io/name=node-remediator,app.kubernetes.io/component=receiver'],
  container: /^receiver$/,
  port: 8080,
};

const container = z.object({
  name: z.string(),
  args: listOf(z.string()),
  ports: listOf(z.object({ name: text, containerPort: z.number() })),
  env: listOf(z.object({ name: z.string(), value: z.string().optional() })),
  envFrom: listOf(z.unknown()),
});

const containerStatus = z.object({
  state: z.object({ waiting: z.object({ reason: text }).optional() }).optional(),
});

const podSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({
    nodeName: text,
    serviceAccountName: text,
    containers: listOf(container),
  }),
  status: z
    .object({
      phase: text,
      podIP: text,
      conditions: listOf(z.object({ type: z.string(), status: z.string() })),
      containerStatuses: listOf(containerStatus),
    })
    .prefault({}),
});

/** Ready ones first. */
export async function findPods(
  api: ApiClient,
  kind: ServerKind,
  namespace?: string,
): Promise<ServerPod[]> {
  for (const labelSelector of kind.selectors) {
    const pods = await api.listAll({ ...PODS, namespace }, podSchema, { labelSelector });
    const found = pods.flatMap((pod) => toServerPod(pod, kind) ?? []);
    if (found.length > 0) return found.sort((a, b) => Number(b.ready) - Number(a.ready));
  }
  return [];
}

function toServerPod(pod: z.infer<typeof podSchema>, kind: ServerKind): ServerPod | undefined {
  const { metadata, spec, status } = pod;
  const server = spec.containers.find(({ name }) => kind.container.test(name));
  const isOver = metadata.deletionTimestamp ?? ['Succeeded', 'Failed'].includes(status.phase);
  if (!server || isOver) return undefined;
  const waiting = status.containerStatuses.map(({ state }) => state?.waiting?.reason).find(Boolean);
  const web = server.ports.find(({ name }) => /^(http|web|http-web)$/.test(name));
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    nodeName: spec.nodeName,
    serviceAccount: spec.serviceAccountName || 'default',
    ready: status.conditions.some((each) => each.type === 'Ready' && each.status === 'True'),
    trouble: waiting ?? (status.phase === 'Running' ? 'not ready' : status.phase),
    ip: status.podIP,
    port: web?.containerPort ?? kind.port,
    prefix: routePrefix(server.args),
    args: server.args,
    env: new Map(server.env.map(({ name, value }) => [name, value])),
    hasEnvFrom: server.envFrom.length > 0,
  };
}

export function flagOf(args: string[], name: string): string | undefined {
  if (args.includes(`--${name}`)) return args[args.indexOf(`--${name}`) + 1];
  return args.find((each) => each.startsWith(`--${name}=`))?.slice(name.length + 3);
}

/** Both servers take it from the external URL unless it is given. */
function routePrefix(args: string[]): string {
  const external = flagOf(args, 'web.external-url') ?? '';
  const path =
    flagOf(args, 'web.route-prefix') ?? (URL.canParse(external) ? new URL(external).pathname : '');
  const parts = path.split('/').filter((part) => !/^\.{0,2}$/.test(part));
  return parts.map((part) => `/${encodeURIComponent(part)}`).join('');
}
