import { readdirSync } from 'node:fs';
import { inRepository, readSource } from '../../../scripts/generate/repository.js';
import { run, scratchFolder } from '../support.js';

export const MODULE = 'deploy/terraform';

export const snakeCase = (name) => name.replace(/(?<=.)[A-Z]/g, '_$&').toLowerCase();
const pascalCase = (name) => name.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());

/** Each resource becomes OpenTofu's built-in one, which holds its arguments and needs no provider. */
function withoutProvider(text: string) {
  return text
    .replace(
      /^resource "(\w+)" "(\w+)" \{\n( {2}count = .*\n)?([^]*?)( {2}lifecycle \{[^]*?)?^\}/gm,
      (_, type, name, count = '', fields, lifecycle = '') => {
        const id = pascalCase(name);
        const input = `merge({ arn = "<${id}.arn>", name = "<${id}.name>" }, {\n${fields}})`;
        return `resource "terraform_data" "${type}-${name}" {\n${count}input = ${input}\n${lifecycle}}`;
      },
    )
    .replace(/\b(aws_\w+)\.(\w+)(\[\*\])?\./g, 'terraform_data.$1-$2$3.input.');
}

/** What OpenTofu plans for the module, given the stack's parameters and pseudo parameters. */
export function planModule(given: Record<string, string>) {
  const { 'AWS::Partition': partition, 'AWS::Region': region, ...rest } = given;
  const { 'AWS::AccountId': account_id, ...parameters } = rest;
  const folder = scratchFolder();
  for (const file of readdirSync(inRepository(MODULE))) {
    if (file === 'provider.tf' || file.startsWith('.')) continue;
    folder.write(file, withoutProvider(readSource(`${MODULE}/${file}`)));
  }
  folder.write('provider.tf.json', JSON.stringify({ locals: { partition, region, account_id } }));

  const tofu = (...args) => run('tofu', [`-chdir=${folder.path}`, ...args], { HOME: folder.path });
  const variables = Object.entries(parameters).map(
    ([name, value]) => `-var=${snakeCase(name)}=${value}`,
  );
  tofu('plan', '-no-color', '-input=false', '-out=plan', ...variables);
  const { root_module, outputs } = JSON.parse(tofu('show', '-json', 'plan')).planned_values;

  const planned = root_module.resources.map(({ name, values }) => [name.split('-'), values.input]);
  const isAttachment = ([[type]]) => type === 'aws_iam_role_policy_attachment';
  return {
    resources: Object.fromEntries(
      planned
        .filter((each) => !isAttachment(each))
        .map(([[, name], fields]) => [pascalCase(name), fields]),
    ),
    attachments: planned.filter(isAttachment).map(([, fields]) => fields),
    outputs: Object.fromEntries(
      Object.keys(outputs)
        .filter((name) => outputs[name].value !== null)
        .map((name) => [pascalCase(name), outputs[name].value]),
    ),
  };
}
