import {
  AutoScalingClient,
  paginateDescribeAutoScalingGroups,
  type AutoScalingGroup,
} from '@aws-sdk/client-auto-scaling';
import { DescribeImagesCommand, EC2Client, paginateDescribeInstances } from '@aws-sdk/client-ec2';
import type { AwsSettings } from '../../../support/aws-settings.js';
import { distinct } from '../../../support/collections.js';
import type { Group, Image } from '../model.js';

const FILTER_SIZE = 200;

/** Filters, unlike lists of IDs, do not fail the whole call for one ID that is gone. */
function* filtersOf(name: string, ids: string[]): Iterable<{ Name: string; Values: string[] }[]> {
  for (let start = 0; start < ids.length; start += FILTER_SIZE) {
    yield [{ Name: name, Values: ids.slice(start, start + FILTER_SIZE) }];
  }
}

/** The AMI of each instance that EC2 knows. */
export async function describeInstances(
  settings: AwsSettings,
  ids: string[],
): Promise<Map<string, string>> {
  const client = new EC2Client(settings);
  const found = new Map<string, string>();
  for (const Filters of filtersOf('instance-id', ids)) {
    for await (const { Reservations = [] } of paginateDescribeInstances({ client }, { Filters })) {
      for (const { InstanceId, ImageId } of Reservations.flatMap((each) => each.Instances ?? [])) {
        if (InstanceId && ImageId) found.set(InstanceId, ImageId);
      }
    }
  }
  return found;
}

export async function describeImages(
  settings: AwsSettings,
  ids: string[],
): Promise<Map<string, Image>> {
  const client = new EC2Client(settings);
  const images = new Map<string, Image>(ids.map((id) => [id, { available: false }]));
  for (const Filters of filtersOf('image-id', ids)) {
    const answer = await client.send(
      new DescribeImagesCommand({ Filters, IncludeDeprecated: true }),
    );
    for (const { ImageId = '', DeprecationTime } of answer.Images ?? []) {
      const deprecatedAt = DeprecationTime ? Date.parse(DeprecationTime) : undefined;
      images.set(ImageId, { available: true, deprecatedAt });
    }
  }
  return images;
}

/** The groups that hold these instances, and those of the same cluster that are empty now. */
export async function describeGroups(settings: AwsSettings, ids: string[]): Promise<Group[]> {
  const client = new AutoScalingClient(settings);
  const all: (Group & { clusters: string[] })[] = [];
  for await (const page of paginateDescribeAutoScalingGroups({ client, pageSize: 100 }, {})) {
    all.push(...(page.AutoScalingGroups ?? []).map(toGroup));
  }
  const ours = new Set(ids);
  const holding = all.filter((group) => group.instanceIds.some((id) => ours.has(id)));
  const clusters = holding.flatMap((group) => group.clusters);
  return all.filter(
    (group) => holding.includes(group) || group.clusters.some((tag) => clusters.includes(tag)),
  );
}

function toGroup(group: AutoScalingGroup): Group & { clusters: string[] } {
  const tags = distinct((group.Tags ?? []).map((tag) => tag.Key));
  return {
    name: group.AutoScalingGroupName ?? '',
    zones: group.AvailabilityZones ?? [],
    maxSize: group.MaxSize ?? 0,
    instanceIds: distinct((group.Instances ?? []).map((instance) => instance.InstanceId)),
    clusters: tags.filter((key) => key.startsWith('kubernetes.io/cluster/')),
  };
}
