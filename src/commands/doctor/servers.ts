import { receiverAccess } from '../../alertmanager/access.js';
import { type AccessOptions, readAccessFlags } from '../../config/access-flags.js';
import type { Config } from '../../config/schema.js';
import type { Access } from '../../support/access.js';
import { describeError } from '../../support/errors.js';
import { lazy } from '../../support/lazy.js';
import type { Installation } from '../installation.js';
import { type Alertmanager, readAlertmanager } from './alertmanager.js';
import { type Counts, countsInPrometheus, countsOfReplicas } from './counts.js';
import { atPod, atUrl, type Endpoint, throughProxy } from './endpoint.js';
import { Down, OutOfSight } from './finding.js';
import { ALERTMANAGER, findPods, PROMETHEUS, RECEIVER, type ServerPod } from './pods.js';
import { Prometheus } from './prometheus.js';

type Name = 'prometheus' | 'alertmanager' | 'receiver';
type Reader<T> = (endpoints: Endpoint[]) => Promise<T>;

interface Ground extends Pick<Installation, 'api' | 'namespace'> {
  /** The URLs that the flags give. */
  options: Partial<Record<Name, string>> & AccessOptions & { aws: boolean };
  inPod: boolean;
  config(): Promise<Config>;
  command: (text: string) => string;
}

export interface Servers {
  pods: Record<Name, () => Promise<ServerPod[]>>;
  /** What the flags name. */
  given: Partial<Record<Name, Endpoint>>;
  prometheus(): Promise<Prometheus>;
  alertmanager(): Promise<Alertmanager>;
  counts(): Promise<Counts>;
}

/** Enough for the replicas of a few installations, without asking every shard of a large one. */
const MOST_PODS_ASKED = 8;

/**
 * By their pods rather than their Services: the receiver may list pods, a pod says which node it
 * is on, and each replica has counters of its own.
 */
export function findServers(ground: Ground): Servers {
  const { api, namespace, options } = ground;
  const flag = (name: Name, access?: Access): Endpoint | undefined =>
    options[name] === undefined ? undefined : atUrl(`--${name}`, options[name], access);
  const accessFor = readAccessFlags(options);
  const given = {
    prometheus: flag('prometheus', accessFor('PROMETHEUS_TOKEN')),
    alertmanager: flag('alertmanager', accessFor('ALERTMANAGER_TOKEN')),
    receiver: flag('receiver'),
  };
  const pods = {
    prometheus: lazy(() => findPods(api, PROMETHEUS)),
    alertmanager: lazy(() => findPods(api, ALERTMANAGER)),
    receiver: lazy(() => findPods(api, RECEIVER, namespace)),
  };

  function reach<T>(name: Name, read: Reader<T>): Promise<T> {
    const named = given[name];
    return named
      ? askGiven(name, named, read, `--${name}`)
      : askPods(name, pods[name], read, ground);
  }

  const prometheus = lazy(async () => {
    const { selector } = (await ground.config()).alerts.match;
    return reach('prometheus', (endpoints) =>
      best(
        endpoints.map((each) => Prometheus.open(each, selector)),
        (each) => each.remediating.length > 0,
      ),
    );
  });
  const alertmanager = lazy(async () => {
    const config = await ground.config();
    const read: Reader<Alertmanager> = (endpoints) =>
      best(
        endpoints.map((each) => readAlertmanager(each, config.alerts.match.selector)),
        (each) => each.heartbeats.length > 0,
      );
    const configured = given.alertmanager ? undefined : configuredAlertmanager(config, ground);
    return configured
      ? askGiven('alertmanager', configured, read, 'config.alertmanager')
      : reach('alertmanager', read);
  });
  const counts = lazy(async () => {
    const window = (await ground.config()).alertmanager.alertExpiry;
    const recorded = await prometheus()
      .then((server) => countsInPrometheus(server, window))
      .catch(() => undefined);
    return recorded ?? reach('receiver', countsOfReplicas);
  });
  return { pods, given, prometheus, alertmanager, counts };
}

/**
 * An Alertmanager that may be elsewhere. Outside the receiver's pod the configuration is not
 * followed, since it could have a person's own files and variables sent to any address.
 */
function configuredAlertmanager(
  { alertmanager, alerts }: Config,
  { inPod, options }: Ground,
): Endpoint | undefined {
  const { url, pull, sigv4, tokenFile, headers } = alertmanager;
  const signs = [pull, sigv4, tokenFile, alerts.match.text, ...Object.keys(headers)];
  if (!inPod || !url || !signs.some(Boolean) || (sigv4 && !options.aws)) return undefined;
  return atUrl('alertmanager.url', url, receiverAccess(alertmanager, process.env));
}

const TITLES = { prometheus: 'Prometheus', alertmanager: 'Alertmanager', receiver: 'the receiver' };

function askGiven<T>(name: Name, endpoint: Endpoint, read: Reader<T>, source: string): Promise<T> {
  return read([endpoint]).catch((error: unknown) => {
    throw new Down(
      `cannot ask ${TITLES[name]} at ${endpoint.name}: ${describeError(error)}`,
      `Check that it runs, and the URL and credentials of ${source}.`,
    );
  });
}

async function askPods<T>(
  name: Name,
  find: () => Promise<ServerPod[]>,
  read: Reader<T>,
  ground: Ground,
): Promise<T> {
  const { api, inPod, command } = ground;
  const unseen = (error: unknown, pod?: ServerPod): never => {
    const where = pod ? ` in ${pod.namespace}/${pod.name}` : '';
    const message = `cannot ask ${TITLES[name]}${where}: ${describeError(error)}`;
    throw new OutOfSight(message, wayIn(name, pod, ground));
  };
  const pods = await find().catch(unseen);
  const [first] = pods;
  if (!first) return unseen('found no pod of it');
  if (!first.ready) {
    throw new Down(
      `no pod of ${TITLES[name]} is ready: ${first.name} (${first.trouble})`,
      `Read \`${command(`kubectl -n ${first.namespace} describe pod ${first.name}`)}\`.`,
    );
  }
  const asked = pods.filter(({ ready, ip }) => ready && ip).slice(0, MOST_PODS_ASKED);
  if (asked.length === 0) return unseen('its pod has no address', first);
  const endpoints = asked.map((pod) => (inPod ? atPod(pod) : throughProxy(api, pod)));
  return read(endpoints).catch((error: unknown) => unseen(error, first));
}

/** A cluster may have several, and ours is the one that knows us. */
async function best<T>(candidates: Promise<T>[], isOurs: (server: T) => boolean): Promise<T> {
  const results = await Promise.allSettled(candidates);
  const answered = results.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  const ours = answered.find(isOurs);
  // If one does not answer, it may be ours, and the others prove nothing.
  return ours ?? Promise.all(candidates).then(() => Promise.race(candidates));
}

function wayIn(name: Name, pod: ServerPod | undefined, { inPod, command }: Ground): string {
  if (!pod || inPod) return `Give its address with --${name} URL.`;
  const forward = command(`kubectl -n ${pod.namespace} port-forward ${pod.name} ${pod.port}`);
  return `Run \`${forward}\`, and add --${name} http://localhost:${pod.port}${pod.prefix}`;
}
