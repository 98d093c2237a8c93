import {
  paginateDescribeInstanceTypes,
  EC2Client,
  type InstanceTypeInfo,
} from '@aws-sdk/client-ec2';
import { awsSettings } from '../../support/aws-settings.js';
import { describeError, UserError } from '../../support/errors.js';
import { DEFAULT_MAX_PODS } from './allocatable.js';
import type { Machine } from './formulas.js';
import { badValue, MIB } from './quantities.js';

export async function describeInstanceType(name: string, region?: string): Promise<Machine> {
  if (!/^[a-z0-9-]+\.[a-z0-9-]+$/.test(name)) {
    throw badValue('--instance-type', name, 'a name such as m7i.large');
  }
  const type = await lookUp(name, region).catch((error: unknown) => {
    const cause = describeError(error);
    if (cause === 'Region is missing') {
      throw new UserError('--instance-type needs a region: give --region, or set AWS_REGION');
    }
    throw new Error(
      `cannot look up ${name} in EC2 (${cause}); --cpu, --memory and --max-pods need no AWS access`,
    );
  });
  const [cores, mebibytes] = [type?.VCpuInfo?.DefaultVCpus, type?.MemoryInfo?.SizeInMiB];
  if (!type || !cores || !mebibytes) {
    throw new UserError(`--instance-type: EC2 offers no ${name} in this region`);
  }
  return { cpu: cores * 1000, memory: mebibytes * MIB, maxPods: podsByAddresses(type) };
}

/** By filter, which also takes the types that are newer than the SDK. */
async function lookUp(name: string, region?: string): Promise<InstanceTypeInfo | undefined> {
  const client = new EC2Client(awsSettings(region));
  const Filters = [{ Name: 'instance-type', Values: [name] }];
  for await (const page of paginateDescribeInstanceTypes({ client }, { Filters })) {
    const found = page.InstanceTypes?.find(({ InstanceType }) => InstanceType === name);
    if (found) return found;
  }
  return undefined;
}

/** The VPC CNI gives pods all but the first address of each interface. Two more use the host's. */
function podsByAddresses({ NetworkInfo: network }: InstanceTypeInfo): number {
  const card = network?.NetworkCards?.[network.DefaultNetworkCardIndex ?? 0];
  const interfaces = card?.MaximumNetworkInterfaces ?? network?.MaximumNetworkInterfaces;
  const addresses = network?.Ipv4AddressesPerInterface;
  return interfaces && addresses ? interfaces * (addresses - 1) + 2 : DEFAULT_MAX_PODS;
}
