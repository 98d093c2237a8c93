import { quote } from './text.js';

type Flags = Partial<Record<'kubeconfig' | 'context' | 'namespace', string>>;

/** Adds these flags to a command that we suggest, lest it hit another cluster. */
export function withClusterFlags(
  command: string,
  { kubeconfig, context, namespace }: Flags,
): string {
  const [program = '', ...rest] = command.split(' ');
  const flag = (name: string, value: string | undefined): string[] =>
    value === undefined ? [] : [`--${name}`, quote(value)];
  const cluster = [...flag('kubeconfig', kubeconfig), ...flag('context', context)];
  if (program === 'kubectl') return [program, ...cluster, ...rest].join(' ');
  if (program !== 'node-remediator') return command;
  return [command, ...cluster, ...flag('namespace', namespace)].join(' ');
}
