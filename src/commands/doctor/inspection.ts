import { existsSync } from 'node:fs';
import { z } from 'zod';
import { connect, NODES } from '../../cluster/api/index.js';
import type { Node } from '../../cluster/model.js';
import { nodeSchema } from '../../cluster/wire/index.js';
import type { AccessOptions } from '../../config/access-flags.js';
import { loadConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { exclusionOf } from '../../policy/guards/scope.js';
import { eachReport } from '../../reports/listing.js';
import type { Report } from '../../reports/schema.js';
import { UserError } from '../../support/errors.js';
import { lazy } from '../../support/lazy.js';
import { withClusterFlags } from '../../terminal/cluster-flags.js';
import type { Format } from '../../terminal/serialize.js';
import {
  findInstallation,
  NAME,
  readConfig,
  type ClusterOptions,
  type Installation,
} from '../installation.js';
import { findServers, type Servers } from './servers.js';

export interface DoctorOptions extends ClusterOptions, AccessOptions {
  prometheus?: string;
  alertmanager?: string;
  receiver?: string;
  config?: string;
  aws: boolean;
  ownCredentials?: boolean;
  sendNotice?: boolean;
  strict?: boolean;
  output?: Format;
}

/** What the links look at. Each is read once, when a link first asks. */
export interface Inspection extends Installation, Servers {
  options: DoctorOptions;
  /** We run in the receiver's pod, so with its service account and its AWS credentials. */
  inPod: boolean;
  /** Throws `UserError` if the cluster's is invalid. Undefined if it cannot be read. */
  knownConfig: () => Promise<Config | undefined>;
  /** The defaults stand in for one that is unknown or invalid; the first link says so. */
  config(): Promise<Config>;
  nodes(): Promise<Node[]>;
  /** Those that an alert could get repaired. */
  nodesInScope(): Promise<Node[]>;
  /** Page by page and afresh each time, since the receiver's pod has no room for all of them. */
  reports(): AsyncGenerator<Report>;
  /** A command for a fix, aimed at this cluster. */
  command: (text: string) => string;
  /** The command that runs doctor where the receiver does. */
  inPodCommand: string;
}

const MOUNTED_CONFIG = '/etc/node-remediator/config/config.yaml';

/** Undefined if it is invalid too. */
export function soundConfig({
  knownConfig,
}: Pick<Inspection, 'knownConfig'>): Promise<Config | undefined> {
  return knownConfig().catch((error: unknown) => {
    if (error instanceof UserError) return undefined;
    throw error;
  });
}

export async function startInspection(options: DoctorOptions): Promise<Inspection> {
  const { env } = process;
  const isAimedElsewhere = (options.kubeconfig ?? options.context) !== undefined;
  const hasToken = [env.WEBHOOK_TOKEN, env.WEBHOOK_TOKEN_FILE].some(Boolean);
  const inPod = Boolean(env.POD_NAME && env.POD_NAMESPACE) && hasToken && !isAimedElsewhere;
  const file = options.config ?? (inPod && existsSync(MOUNTED_CONFIG) ? MOUNTED_CONFIG : undefined);
  const givenConfig = file === undefined ? undefined : loadConfig(file);

  const api = connect(options);
  const installation = await findInstallation(api, options);
  const { namespace } = installation;
  // Without a cluster, every link would wait for a time-out of its own.
  await api.getPath('/version', z.unknown());
  const knownConfig = lazy(async () => givenConfig ?? (await readConfig(installation)));
  const config = lazy(async () => (await soundConfig({ knownConfig })) ?? loadConfig(undefined));
  const nodes = lazy(() => api.listAll(NODES, nodeSchema));
  const command = (text: string): string => withClusterFlags(text, options);
  return {
    ...installation,
    ...findServers({ ...installation, options, inPod, config, command }),
    options,
    inPod,
    knownConfig,
    config,
    nodes,
    async nodesInScope() {
      const settings = await config();
      return (await nodes()).filter((node) => !exclusionOf(node, settings));
    },
    reports: () => eachReport(api, () => undefined),
    command,
    inPodCommand: command(
      `kubectl -n ${namespace} exec deploy/${NAME} -- node /app/dist/main.js doctor`,
    ),
  };
}
