import { LOOPBACK, serve } from '../network.js';
import { startPart } from '../process.js';
import { Account } from './account.js';
import { reservationsAndHooks } from './groups.js';
import { filterStatuses, type ScheduledEvent } from './health.js';
import { mends, type Notice } from './mends.js';
import { askerFor, startMoto } from './moto.js';
import { createProxy } from './proxy.js';
import { type Command, runCommands } from './ssm.js';
import { valuesOf } from './wire.js';

/** AWS for the lab: moto, behind a proxy that mends it and tells the machines what happens. */
export function startCloud({ region = 'cn-north-1' } = {}) {
  return startPart(async (cleanup) => {
    const moto = await startMoto(cleanup, region);
    const account = new Account(moto, region);
    const notices: Notice[] = [];
    const commands: Command[] = [];
    const events: ScheduledEvent[] = [];
    const mended = mends(account, notices);
    const { handle, ...proxy } = createProxy(moto, {
      ...mended,
      ...reservationsAndHooks(account, mended),
      DescribeInstanceStatus: filterStatuses(account, events, mended.DescribeInstanceStatus),
      ...runCommands(account, commands),
    });
    // The SDK leaves it to AWS to close idle connections, and would keep those of its largest burst.
    const { url } = cleanup.add(await serve(handle, 0, LOOPBACK, 60_000));
    const topic = await moto.ask('sns', 'CreateTopic', { Name: 'node-repairs' });
    const topicArn = valuesOf('TopicArn', topic)[0]!;
    // moto loads a service on its first call, which takes longer than a client would wait.
    await moto.ask('ec2', 'DescribeInstances');
    await moto.ask('autoscaling', 'DescribeAutoScalingGroups');
    await moto.ask('elasticloadbalancing', 'DescribeTargetGroups');
    await moto.ask('elasticloadbalancing', 'DescribeLoadBalancers', { Version: '2012-06-01' });
    const credentials = { accessKeyId: 'lab', secretAccessKey: 'lab' };
    return Object.assign(account, proxy, {
      url,
      topicArn,
      notices,
      commands,
      events,
      ask: moto.ask,
      /** The same through the proxy, as a person's call would come. */
      call: askerFor(region, async (headers, body) => {
        const response = await fetch(url, { method: 'POST', headers, body });
        return { status: response.status, body: await response.text() };
      }),
      /** For an AWS SDK client's constructor. */
      clientConfig: { endpoint: url, region, credentials },
      /** For a child process. */
      env: {
        AWS_ENDPOINT_URL: url,
        AWS_REGION: region,
        AWS_ACCESS_KEY_ID: credentials.accessKeyId,
        AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
        AWS_EC2_METADATA_DISABLED: 'true',
        SNS_TOPIC_ARN: topicArn,
      },
    });
  });
}

export type LabCloud = Awaited<ReturnType<typeof startCloud>>;
