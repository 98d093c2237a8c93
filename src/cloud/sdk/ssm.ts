import {
  CancelCommandCommand,
  DescribeDocumentCommand,
  DescribeInstanceInformationCommand,
  GetCommandInvocationCommand,
  InvalidPluginName,
  ListCommandsCommand,
  SendCommandCommand,
  SSMClient,
} from '@aws-sdk/client-ssm';
import { SECOND } from '../../support/duration.js';
import type { CommandRequest, CommandResult } from '../port.js';
import { type SdkSettings, type SendOptions, unless } from '../service.js';

const LEAST_TIMEOUT_SECONDS = 30;
const FAILED = ['Failed', 'TimedOut', 'Cancelled'];

/** Values of StatusDetails, which SSM spells both with and without spaces. */
const UNHEARD =
  /^(Pending|Delayed|Delivery ?Timed ?Out|Undeliverable|Cancell?ed|Terminated|Invalid ?Platform|Access ?Denied)$/;

interface Invocation {
  Status?: string | undefined;
  StatusDetails?: string | undefined;
  StandardOutputContent?: string | undefined;
  StandardErrorContent?: string | undefined;
}

export class Ssm {
  readonly client: SSMClient;

  constructor(settings: SdkSettings) {
    this.client = new SSMClient(settings);
  }

  /** The request's time-out bounds the delivery. The document bounds the execution. */
  async send(document: string, request: CommandRequest, send: SendOptions): Promise<string> {
    const command = new SendCommandCommand({
      DocumentName: request.document?.name ?? document,
      InstanceIds: [request.instanceId],
      Parameters: request.document?.parameters ?? { action: [request.action] },
      Comment: request.token,
      TimeoutSeconds: Math.max(LEAST_TIMEOUT_SECONDS, Math.ceil(request.timeout / SECOND)),
    });
    const id = (await this.client.send(command, send)).Command?.CommandId;
    if (!id) throw new Error('SSM gave no command ID');
    return id;
  }

  async find(instanceId: string, token: string, send: SendOptions): Promise<string | undefined> {
    let next: string | undefined;
    do {
      const command = new ListCommandsCommand({ InstanceId: instanceId, NextToken: next });
      const page = await this.client.send(command, send);
      const found = page.Commands?.find((each) => each.Comment === token);
      if (found) return found.CommandId;
      next = page.NextToken;
    } while (next);
    return undefined;
  }

  async result(instanceId: string, id: string, send: SendOptions): Promise<CommandResult> {
    const answer = await this.invocation(instanceId, id, send);
    const status = answer?.Status ?? 'Pending';
    const output = [answer?.StandardOutputContent, answer?.StandardErrorContent]
      .map((text) => text?.trim())
      .filter(Boolean)
      .join('\n');
    if (status === 'Success') return { state: 'succeeded', output };
    const details = answer?.StatusDetails ?? status;
    const unheard = UNHEARD.test(details) || undefined;
    if (!FAILED.includes(status)) return { state: 'running', unheard };
    return { state: 'failed', output: output || details, unheard };
  }

  async agentStatus(instanceId: string, send: SendOptions): Promise<string | undefined> {
    const Filters = [{ Key: 'InstanceIds', Values: [instanceId] }];
    const answer = await this.client.send(
      new DescribeInstanceInformationCommand({ Filters }),
      send,
    );
    return answer.InstanceInformationList?.find((each) => each.InstanceId === instanceId)
      ?.PingStatus;
  }

  async documentStatus(name: string, send: SendOptions): Promise<string | undefined> {
    const command = new DescribeDocumentCommand({ Name: name });
    return (await unless('InvalidDocument', this.client.send(command, send)))?.Document?.Status;
  }

  async cancel(instanceId: string, id: string, send: SendOptions): Promise<void> {
    const command = new CancelCommandCommand({ CommandId: id, InstanceIds: [instanceId] });
    await this.client.send(command, send);
  }

  /** Of a document with several steps, SSM gives only one step's invocation, and only by its name. */
  private async invocation(
    instanceId: string,
    id: string,
    send: SendOptions,
  ): Promise<Invocation | undefined> {
    const target = { InstanceId: instanceId, CommandId: id };
    try {
      const answer = this.client.send(new GetCommandInvocationCommand(target), send);
      return await unless('InvocationDoesNotExist', answer);
    } catch (error) {
      if (!(error instanceof InvalidPluginName)) throw error;
      const [whole] =
        (await this.client.send(new ListCommandsCommand(target), send)).Commands ?? [];
      const hint = `For each step's output, run \`aws ssm list-command-invocations --details --command-id ${id}\`.`;
      // A command can be a success although an invocation of it has failed.
      const hasFailed = Boolean(whole?.ErrorCount) || Boolean(whole?.DeliveryTimedOutCount);
      return { Status: hasFailed ? 'Failed' : whole?.Status, StandardOutputContent: hint };
    }
  }
}
