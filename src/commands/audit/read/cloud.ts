import { instanceIdOf } from '../../../cluster/machine.js';
import { awsSettings } from '../../../support/aws-settings.js';
import { distinct } from '../../../support/collections.js';
import { describeError } from '../../../support/errors.js';
import type { CloudFacts } from '../facts.js';
import type { AuditNode } from '../model.js';
import { missing, NotChecked, optional, sourceOf, type Source } from '../source.js';

export function withoutCloud(why: string): CloudFacts {
  return { instances: missing(why), images: missing(why), groups: missing(why) };
}

export async function readCloud(source: Source<AuditNode[]>): Promise<CloudFacts> {
  const nodes = optional(source);
  if (!nodes) return withoutCloud('the nodes could not be listed');
  const ids = distinct(nodes.map(instanceIdOf));
  if (ids.length === 0) return withoutCloud('no node is an EC2 instance');

  const { describeGroups, describeImages, describeInstances } = await import('./aws.js');
  // The user's default region may not be the cluster's.
  const [region] = distinct(nodes.map((node) => node.labels['topology.kubernetes.io/region']));
  const settings = awsSettings(region);

  let instances: Map<string, string>;
  try {
    instances = await describeInstances(settings, ids);
  } catch (error) {
    return withoutCloud(noAccess('ec2:DescribeInstances', error));
  }
  if (instances.size === 0) {
    return withoutCloud('EC2 knows none of the nodes; are the credentials for another account?');
  }
  const imageIds = distinct([...instances.values()]);
  return {
    instances: () => instances,
    images: await ask('ec2:DescribeImages', () => describeImages(settings, imageIds)),
    groups: await ask('autoscaling:DescribeAutoScalingGroups', () => describeGroups(settings, ids)),
  };
}

function ask<T>(action: string, call: () => Promise<T>): Promise<Source<T>> {
  return sourceOf(() =>
    call().catch((error: unknown) => {
      throw new NotChecked(noAccess(action, error));
    }),
  );
}

function noAccess(action: string, error: unknown): string {
  return `no AWS access (${action}): ${describeError(error)}`;
}
