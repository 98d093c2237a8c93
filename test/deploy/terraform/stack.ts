import { parse } from 'yaml';
import { readSource } from '../../../scripts/generate/repository.js';

/** Each function becomes a plain object. */
const longForm = (text: string) =>
  parse(text, {
    customTags: 'Ref GetAtt Sub Join Split If Equals Not And Or Condition'
      .split(' ')
      .flatMap((fn) => [
        { tag: `!${fn}`, resolve: (argument) => ({ fn, args: [argument] }) },
        { tag: `!${fn}`, collection: 'seq', resolve: (list) => ({ fn, args: list.toJSON() }) },
      ]),
  });

export const template = longForm(readSource('deploy/aws/cloudformation.yaml'));

/** What CloudFormation would create. A resource's ARN or name is stood in for by `<Name.arn>`. */
export function evaluateStack(given: Record<string, string>) {
  const holds = (name) => !name || evaluate(template.Conditions[name]);

  function ref(name) {
    if (name === 'AWS::NoValue') return undefined;
    const resource = template.Resources[name];
    if (!resource) return given[name] ?? template.Parameters[name].Default;
    if (!holds(resource.Condition)) throw new Error(`${name} is used but not created`);
    return evaluate(resource.Properties.Name) ?? `<${name}.arn>`;
  }

  const functions = {
    Ref: ref,
    GetAtt: (path) => `<${path.replace(/Arn$/, 'arn')}>`,
    Sub: (text, own = {}) =>
      text.replace(/\$\{(.+?)\}/g, (_, name) => (name in own ? evaluate(own[name]) : ref(name))),
    Join: (glue, list) => evaluate(list).join(glue),
    Split: (glue, text) => evaluate(text).split(glue),
    If: (name, yes, no) => evaluate(holds(name) ? yes : no),
    Equals: (left, right) => evaluate(left) === evaluate(right),
    Not: (value) => !evaluate(value),
    And: (...values) => values.every(evaluate),
    Or: (...values) => values.some(evaluate),
    Condition: holds,
  };

  function evaluate(value) {
    if (typeof value !== 'object') return value;
    if (value.fn) return functions[value.fn](...value.args);
    if (Array.isArray(value)) return value.map(evaluate).filter((each) => each !== undefined);
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, evaluate(each)]));
  }

  const existing = (section, field) =>
    Object.fromEntries(
      Object.keys(section)
        .filter((name) => holds(section[name].Condition))
        .map((name) => [name, evaluate(section[name][field])]),
    );
  return {
    resources: existing(template.Resources, 'Properties'),
    outputs: existing(template.Outputs, 'Value'),
  };
}
