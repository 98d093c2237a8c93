import type { Config } from '../../config/schema.js';
import type { Requirement } from '../../support/selector.js';
import { quote } from '../../terminal/text.js';

/** Something that a person can do. */
export interface Move {
  why: string;
  command?: string;
}

/** The names are quoted for a shell already. */
export interface Scene {
  node: string;
  /** What `node-remediator` knows this machine by. */
  target: string;
  instance: string;
  /** The report whose failure halts this node's pool. */
  halting: string | undefined;
  config: Config;
}

export type Adviser = (scene: Scene) => Move;

export function runCommand(why: string, command: string | ((scene: Scene) => string)): Adviser {
  return (scene) => ({ why, command: typeof command === 'string' ? command : command(scene) });
}
export function say(why: string): Adviser {
  return () => ({ why });
}
export const changeSetting = (name: string, how = 'Raise'): Adviser =>
  say(`${how} config.${name} in the values`);

export const runDoctor = runCommand('Check the chain', 'node-remediator doctor');
export const seeStatus = runCommand('See the other nodes', 'node-remediator status');
export const seeNode = runCommand(
  'Look at the Node',
  ({ node }) => `kubectl describe node ${node}`,
);
export const seeBudgets = runCommand(
  'See the budgets',
  'kubectl get poddisruptionbudgets --all-namespaces',
);
export const seePods = runCommand(
  'See the pods that the message names',
  ({ node }) => `kubectl get pods --all-namespaces --field-selector spec.nodeName=${node}`,
);
export const seeInstance = runCommand(
  'Look at the instance',
  ({ instance }) => `aws ec2 describe-instances --instance-ids ${instance}`,
);
export const seeMembership = runCommand(
  'Look at its place in its group',
  ({ instance }) => `aws autoscaling describe-auto-scaling-instances --instance-ids ${instance}`,
);
export const seeActivities = runCommand(
  'See what Auto Scaling is doing',
  'aws autoscaling describe-scaling-activities --max-items 10',
);
export const seeCommands = runCommand(
  "Check the node's SSM agent and the command's output",
  ({ instance }) => `aws ssm list-command-invocations --details --instance-id ${instance}`,
);
export const seeConsole = runCommand(
  "Read the machine's console",
  ({ instance }) => `aws ec2 get-console-output --output text --instance-id ${instance}`,
);
export const retryCommand = ({ target }: Scene): string => `node-remediator retry ${target}`;
export const liftHalt = runCommand(
  'Mend the node that failed, then lift the halt',
  ({ halting }) => `node-remediator retry ${halting ?? 'FAILED_NODE'}`,
);

/** The arguments of `kubectl label` that meet a selector, if it is simple enough to have some. */
export function labelsToMeet(selector: Requirement[]): string | undefined {
  const words = selector.map(({ key, operator, values }) => {
    if (operator === 'In' || operator === 'Exists') return `${key}=${values[0] ?? 'true'}`;
    return operator === 'NotIn' || operator === 'DoesNotExist' ? `${key}-` : undefined;
  });
  return words.every((word) => word !== undefined) ? words.map(quote).join(' ') : undefined;
}

export const optNodeIn: Adviser = ({ node, config: { nodes } }) => {
  const labels = labelsToMeet(nodes.optIn.selector);
  const command = labels && `kubectl label node ${node} --overwrite ${labels}`;
  return { why: `Opt it in with ${nodes.optIn.text}`, command };
};

export const undoOptOut: Adviser = ({ node, config: { nodes } }) => {
  const key = nodes.optOut.selector.find(({ operator }) => /^(In|Exists)$/.test(operator))?.key;
  const command = key && `kubectl label node ${node} ${quote(`${key}-`)}`;
  return { why: `Make it no longer match ${nodes.optOut.text}`, command };
};

/** For the manual, and wherever a name is not known. */
export function anyScene(config: Config): Scene {
  return { node: 'NODE', target: 'NODE', instance: 'INSTANCE', halting: undefined, config };
}
