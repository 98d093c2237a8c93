import { Document, stringify } from 'yaml';
import { UserError } from '../../support/errors.js';
import type { Settings } from './formulas.js';
import type { Plan } from './plan.js';

export type Format = 'nodeadm' | 'eksctl' | 'kubelet' | 'karpenter';

// Kubernetes reads YAML 1.1, where a pool named `no` or `on` needs quotes.
const STYLE = { compat: 'yaml-1.1', aliasDuplicateObjects: false } as const;

export function render(plans: Plan[], format: Format): string {
  if (format === 'eksctl') return stringify(nodeGroups(plans), STYLE);
  const wrap = { nodeadm: nodeConfig, kubelet: kubeletConfiguration, karpenter: nodeClass }[format];
  const documents = plans.map(({ settings, heading }) => {
    const document = new Document(wrap(settings), STYLE);
    if (plans.length > 1) document.commentBefore = ` ${heading}`;
    return document.toString();
  });
  return documents.join('---\n');
}

function kubeletConfiguration(settings: Settings): object {
  return { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', ...settings };
}

function nodeConfig(settings: Settings): object {
  return {
    apiVersion: 'node.eks.aws/v1alpha1',
    kind: 'NodeConfig',
    spec: { kubelet: { config: settings } },
  };
}

function nodeClass(settings: Settings): object {
  if (
    settings.enforceNodeAllocatable ??
    settings.kubeReservedCgroup ??
    settings.systemReservedCgroup
  ) {
    throw new UserError(
      'an EC2NodeClass has no field for --enforce or a cgroup: use --format nodeadm for its userData',
    );
  }
  return { apiVersion: 'karpenter.k8s.aws/v1', kind: 'EC2NodeClass', spec: { kubelet: settings } };
}

/** eksctl has `kubeletExtraConfig` only for self-managed groups. Managed ones take a NodeConfig. */
function nodeGroups(plans: Plan[]): object {
  const own = plans
    .filter(({ managed }) => !managed)
    .map(({ name, settings }) => ({ name, kubeletExtraConfig: settings }));
  const managed = plans
    .filter((plan) => plan.managed)
    .map(({ name, settings }) => ({
      name,
      overrideBootstrapCommand: stringify(nodeConfig(settings), STYLE),
    }));
  return {
    nodeGroups: own.length > 0 ? own : undefined,
    managedNodeGroups: managed.length > 0 ? managed : undefined,
  };
}
