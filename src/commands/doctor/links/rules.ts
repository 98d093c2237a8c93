import { HEARTBEAT_ALERT } from '../../../alertmanager/port.js';
import { parseLadder } from '../../../policy/steps/registry.js';
import { plural } from '../../../support/text.js';
import { broken, notChecked, ok, warning, type Finding } from '../finding.js';
import { soundConfig, type Inspection } from '../inspection.js';
import type { Rule } from '../prometheus.js';

const CHECK = 'Mend the rule; `node-remediator rules check FILE` finds such mistakes.';
const RECORDED = /\bnode_remediator:\w+/g;

export async function checkRules(inspection: Inspection): Promise<Finding> {
  const { endpoint, rules, remediating } = await inspection.prometheus();
  if (remediating.length === 0) {
    return broken(
      `${endpoint.name} has loaded no rule with a remediation label`,
      "Give the PrometheusRules the labels of Prometheus' ruleSelector (monitoring.release or " +
        'monitoring.labels in the values), or add deploy/prometheus/rules.yaml to rule_files.',
    );
  }
  const recorded = new Set(remediating.flatMap(({ query }) => query.match(RECORDED) ?? []));
  const unrecorded = [...recorded].find((series) => !rules.some(({ name }) => name === series));
  if (unrecorded) {
    return broken(
      `no loaded rule records ${unrecorded}, so the alerts that read it never fire`,
      'Load the recording rules of rules/faults.yaml and rules/readiness.yaml, and of rules/optional/nvidia.yaml for GPUs.',
    );
  }
  const recording = rules.filter(({ name }) => name.match(RECORDED));
  const failure = [...recording, ...remediating].map(failureOf).find(Boolean);
  if (failure) return broken(failure, CHECK);
  const config = await soundConfig(inspection);
  const [stray] = remediating.flatMap(strayStepOf);
  if (stray && config) {
    return broken(
      `${stray.rule} asks for the unknown step "${stray.step}"`,
      'Mend the rule, or define the step under config.actions.',
    );
  }
  if (!rules.some(({ name }) => name === HEARTBEAT_ALERT)) {
    return warning(
      `${HEARTBEAT_ALERT} is not loaded, so nothing tests the route between repairs`,
      'Load the rules of rules/self.yaml.',
    );
  }
  if (stray) {
    return notChecked(
      `${stray.rule} asks for "${stray.step}", which only the configuration could define`,
      'Give it with --config FILE.',
    );
  }
  return ok(`${plural(remediating.length, 'rule')} with a remediation label loaded`);
}

function failureOf({ name, health, lastError }: Rule): string | undefined {
  return health === 'err' ? `${name} fails to evaluate: ${lastError}` : undefined;
}

function strayStepOf({
  name,
  labels: { remediation = '' },
}: Rule): { rule: string; step: string }[] {
  const steps = parseLadder(remediation);
  if (remediation.includes('{{') || 'ladder' in steps) return [];
  return [{ rule: name, step: steps.unknownStep }];
}
