import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
// The package's index would pull in the generated code for every Kubernetes API.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Context } from '@kubernetes/client-node/dist/config_types.js';
import { distinct } from '../../support/collections.js';
import { UserError } from '../../support/errors.js';
import { readFile } from '../../support/read-file.js';

export interface KubeconfigChoice {
  kubeconfig?: string | undefined;
  context?: string | undefined;
}

export interface Destination {
  /** Holds only the chosen cluster and user. */
  config: KubeConfig;
  server: URL;
  context: string;
  namespace: string | undefined;
}

/** Looks where kubectl does, but never falls back to localhost:8080. */
export function loadDestination(choice: KubeconfigChoice): Destination {
  const all = load(choice.kubeconfig);
  const name = choice.context ?? all.currentContext;
  if (!name) throw new UserError('the kubeconfig has no current context; pass --context');
  const context = all.getContextObject(name) ?? contextOfEksCluster(all, name);
  if (!context) throw new UserError(`the kubeconfig has no context named "${name}"`);
  const cluster = all.getCluster(context.cluster);
  if (!cluster) throw new UserError(`the kubeconfig has no cluster named "${context.cluster}"`);
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new UserError(`the kubeconfig's server "${cluster.server}" is not an HTTP or HTTPS URL`);
  }

  const server = new URL(cluster.server);
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    // The library takes plain HTTP, as `kubectl proxy` serves it, only with this flag.
    server.protocol === 'http:' ? { ...cluster, skipTLSVerify: true } : cluster,
    all.getUser(context.user) ?? { name: 'anonymous' },
  );
  return { config, server, context: context.name, namespace: context.namespace };
}

/** Notices name the cluster, while the AWS CLI and eksctl give its context a longer name. */
function contextOfEksCluster(all: KubeConfig, cluster: string): Context | undefined {
  const pattern = /^arn:[^/]+:cluster\/(.+)$|@([^.@]+)\.[^.]+\.eksctl\.io$/;
  const found = all.contexts.filter(({ name }) => pattern.exec(name)?.slice(1).includes(cluster));
  const names = distinct(found.map(({ name }) => name));
  if (names.length > 1) {
    throw new UserError(`several contexts could be "${cluster}"; pass one of ${names.join(', ')}`);
  }
  return found[0];
}

function load(explicit: string | undefined): KubeConfig {
  if (explicit) return merge([explicit]);

  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const present = listed.filter((file) => existsSync(file));
  if (listed.length > 0) return merge(present.length > 0 ? present : listed);

  const usual = join(homedir(), '.kube', 'config');
  if (existsSync(usual)) return merge([usual]);

  if (!process.env.KUBERNETES_SERVICE_HOST) {
    throw new UserError(`no cluster to talk to: KUBECONFIG is not set and ${usual} does not exist`);
  }
  const config = new KubeConfig();
  config.loadFromCluster();
  // Some releases of Node.js cannot match an IPv6 address against a certificate.
  if (isIPv6(process.env.KUBERNETES_SERVICE_HOST)) {
    const tlsServerName = 'kubernetes.default.svc';
    config.clusters = config.clusters.map((cluster) => ({ ...cluster, tlsServerName }));
  }
  return config;
}

/** As in kubectl, the first file to define something wins. The library refuses duplicates. */
function merge(files: string[]): KubeConfig {
  const parts = files.map(read);
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.clusters),
    users: parts.flatMap((part) => part.users),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: parts.map((part) => part.currentContext).find(Boolean) ?? '',
  });
  return config;
}

function read(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const text = readFile(file);
    // kubectl takes a file with nothing in it, and the library does not.
    if (/^[ \t]*[^\s#]/m.test(text)) config.loadFromString(text);
    config.makePathsAbsolute(dirname(file));
  } catch (error) {
    // A YAML error goes on to quote the file, which holds credentials.
    const [why] = (error instanceof Error ? error.message : String(error)).split('\n');
    throw new UserError(`cannot read the kubeconfig ${file}: ${why ?? ''}`);
  }
  return config;
}
