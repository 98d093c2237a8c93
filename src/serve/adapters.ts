import { receiverAccess } from '../alertmanager/access.js';
import { AlertmanagerClient } from '../alertmanager/client.js';
import { AwsCloud } from '../cloud/aws-cloud.js';
import { AwsHealth } from '../cloud/aws-health.js';
import { AwsLoadBalancers } from '../cloud/aws-load-balancers.js';
import type { Publisher } from '../cloud/port.js';
import { SnsPublisher } from '../cloud/sns-publisher.js';
import { connect } from '../cluster/api/index.js';
import { ClusterClock } from '../cluster/clock.js';
import { KubernetesDeviceTaints } from '../cluster/device-taints.js';
import { Election } from '../cluster/election.js';
import { KubernetesCluster } from '../cluster/kubernetes-cluster.js';
import { KubernetesJobs } from '../cluster/kubernetes-jobs.js';
import { KubernetesKarpenter } from '../cluster/kubernetes-karpenter.js';
import { KubernetesLease } from '../cluster/kubernetes-lease.js';
import { KubernetesPlaceholders } from '../cluster/placeholder.js';
import type { Config } from '../config/schema.js';
import type { Counters } from '../metrics/counters.js';
import { labelFor, toArchived } from '../policy/retention.js';
import { KubernetesReportStore } from '../reports/kubernetes-store.js';
import type { Log } from '../support/log.js';
import type { Ports } from './receiver.js';
import type { Settings } from './settings.js';

export interface Adapters extends Ports {
  cluster: KubernetesCluster;
  reports: KubernetesReportStore;
  leadership: Election;
}

/** The real Kubernetes, AWS and Alertmanager. Nothing is contacted yet. */
export function createAdapters(
  config: Config,
  settings: Settings,
  log: Log,
  counters: Counters,
): Adapters {
  const clock = new ClusterClock(log);
  const api = connect({
    onRequest: (verb, code) => counters.kubernetesAnswered(verb, code),
    onDate: (date, waited) => clock.hear(date, waited),
  });
  const { topicArn, podName, identity, namespace = api.namespace ?? 'default' } = settings;
  const { placeholderImage: image } = settings;
  const { url } = config.alertmanager;
  const { leaseDuration } = config.leaderElection;
  const lease = new KubernetesLease({ api, namespace, dryRun: config.dryRun });
  const onRequest = counters.awsAnswered.bind(counters);
  const reports = new KubernetesReportStore({
    api,
    log,
    toArchived: (report) => toArchived(report, config, clock.now()),
    label: labelFor(config),
  });
  const isIdle = (): boolean => ![...reports.all()].some(({ status }) => status?.repair);
  return {
    config,
    clock,
    log,
    counters,
    cluster: new KubernetesCluster({ api, namespace, log, isIdle }),
    karpenter: new KubernetesKarpenter(api),
    placeholders: new KubernetesPlaceholders({ api, namespace, image }),
    jobs: new KubernetesJobs({ api, namespace, image, podName }),
    deviceTaints: new KubernetesDeviceTaints(api),
    reports,
    leadership: new Election({ lease, identity, leaseDuration, clock, log }),
    cloud: new AwsCloud({
      document: config.ssm.document,
      includeManaged: config.karpenter.enabled,
      onRequest,
    }),
    health: config.ec2Events.enabled ? new AwsHealth({ onRequest }) : undefined,
    loadBalancers: new AwsLoadBalancers({ clock, onRequest }),
    publisher: topicArn ? new SnsPublisher({ topicArn, onRequest }) : logPublisher(log),
    alertmanager: url
      ? new AlertmanagerClient({
          url,
          access: receiverAccess(config.alertmanager, process.env),
          clock,
          match: config.alerts.match.selector,
        })
      : undefined,
    self: podName ? { namespace, name: podName } : undefined,
  };
}

function logPublisher(log: Log): Publisher {
  log.warn({}, 'SNS_TOPIC_ARN is not set, so notices are only logged');
  return {
    publish({ subject, body }) {
      log.info({ subject, body }, 'notice');
      return Promise.resolve();
    },
  };
}
