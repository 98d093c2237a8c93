import { randomUUID } from 'node:crypto';
import { CloudError } from '../../../cloud/port.js';
import { SnsPublisher } from '../../../cloud/sns-publisher.js';
import { formatMessage } from '../../../notices/formats/index.js';
import { toMessage } from '../../../notices/wording.js';
import { describeError } from '../../../support/errors.js';
import { plural } from '../../../support/text.js';
import { since, total } from '../counts.js';
import { testedCredentials } from '../credentials.js';
import { broken, type Finding, notChecked, ok, OutOfSight, warning } from '../finding.js';
import type { Inspection } from '../inspection.js';

const SET_TOPIC = "Set aws.snsTopicArn to the stack's output TopicArn.";
const ALLOW_PUBLISH = "Check aws.snsTopicArn, and allow the receiver's role sns:Publish on it.";

export async function checkTopic(inspection: Inspection): Promise<Finding> {
  const topicArn = await findTopic(inspection);
  if (!topicArn) return warning('there is no topic, so notices are only logged', SET_TOPIC);
  let publisher: SnsPublisher;
  try {
    publisher = new SnsPublisher({ topicArn });
  } catch (error) {
    return broken(describeError(error), SET_TOPIC);
  }

  const audience = inspection.options.aws
    ? await (await import('../subscriptions.js')).audienceOf(topicArn).catch(() => undefined)
    : undefined;
  if (audience === 'no topic') return broken(`${topicArn} does not exist`, SET_TOPIC);
  const publishing = inspection.options.sendNotice
    ? await sendNotice(inspection, publisher).finally(() => publisher.close())
    : await judgeCounts(inspection);
  if (publishing.verdict === 'broken' || audience !== 'nobody') return publishing;
  const detail = `${topicArn} has no confirmed subscription; ${publishing.detail}`;
  const subscribe = 'Subscribe to the topic, and confirm the email that it sends.';
  return publishing.verdict === 'ok'
    ? warning(detail, subscribe)
    : notChecked(detail, `${subscribe} Then: ${publishing.fix ?? ''}`);
}

async function findTopic({ inPod, pods }: Inspection): Promise<string | undefined> {
  const own = process.env.SNS_TOPIC_ARN?.trim();
  if (inPod) return own;
  const [pod] = await pods.receiver();
  const topicArn = pod ? pod.env.get('SNS_TOPIC_ARN')?.trim() : own;
  if (topicArn || (pod && !pod.hasEnvFrom && !pod.env.has('SNS_TOPIC_ARN'))) return topicArn;
  throw new OutOfSight(
    "cannot see the receiver's SNS_TOPIC_ARN",
    'Run doctor where the receiver runs.',
  );
}

async function sendNotice(inspection: Inspection, publisher: SnsPublisher): Promise<Finding> {
  const whose = testedCredentials(inspection);
  const inPod = `${inspection.inPodCommand} --send-notice`;
  const config = await inspection.config();
  const lines = ['Someone ran `node-remediator doctor --send-notice`. No node was touched.'];
  try {
    const message = toMessage(`doctor-${randomUUID()}`, config.cluster, 'Test notice', lines);
    await publisher.publish(formatMessage(message, config));
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    const detail = `a test notice with ${whose ?? 'your credentials'} failed: ${error.message}`;
    return whose ? broken(detail, ALLOW_PUBLISH) : notChecked(detail, inPod);
  }
  if (whose) return ok(`SNS accepted a test notice with ${whose}`);
  return notChecked("SNS accepted a test notice with your credentials, not the receiver's", inPod);
}

async function judgeCounts(inspection: Inspection): Promise<Finding> {
  const counts = await inspection.counts();
  const sent = counts.rises('notices', 'result', 'sent');
  const failed = since(sent, counts.rises('notices', 'result', 'failed'));
  if (failed.length > 0) {
    return broken(
      `the receiver's last ${plural(total(failed), 'attempt')} to publish failed`,
      ALLOW_PUBLISH,
    );
  }
  if (sent.length > 0)
    return ok(`the receiver published ${plural(total(sent), 'notice')} ${counts.period}`);
  return notChecked(
    `no notice has been published ${counts.period}, and only one proves that the receiver may`,
    `${inspection.inPodCommand} --send-notice`,
  );
}
