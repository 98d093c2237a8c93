import { ListSubscriptionsByTopicCommand, SNSClient } from '@aws-sdk/client-sns';
import { awsSettings } from '../../support/aws-settings.js';

export type Audience = 'no topic' | 'nobody' | 'somebody';

/** Throws if we may not look, which the receiver's own policy does not allow. */
export async function audienceOf(topicArn: string): Promise<Audience> {
  const client = new SNSClient({ ...awsSettings(topicArn.split(':')[3]), maxAttempts: 1 });
  try {
    const page = await client.send(new ListSubscriptionsByTopicCommand({ TopicArn: topicArn }));
    const isConfirmed = page.Subscriptions?.some((each) =>
      each.SubscriptionArn?.startsWith('arn:'),
    );
    return isConfirmed || page.NextToken ? 'somebody' : 'nobody';
  } catch (error) {
    if (error instanceof Error && error.name === 'NotFoundException') return 'no topic';
    throw error;
  } finally {
    client.destroy();
  }
}
