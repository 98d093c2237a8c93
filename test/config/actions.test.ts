import { afterAll, describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { drainsNode, parseLadder } from '../../src/policy/steps/registry.js';

const parse = (text: string) => parseConfig(text, 'config.yaml');
afterAll(() => parse(''));

const SAMPLE = `actions:
  restart-cni: { evictPod: { namespace: kube-system, selector: k8s-app=aws-node } }
  collect-logs: { ssm: { document: my-collector, parameters: { depth: [2] } } }
  reset-gpu: { job: { podTemplate: reset-gpu }, drain: true, timeout: 20m }
hooks:
  beforeUncordon: [Canary]
  beforeTermination: [collect-logs]
forbid:
  pools: { web: [reset-gpu] }
pools:
  gpu: { hooks: { beforeUncordon: [reset-gpu] } }
`;

describe('actions in the configuration', () => {
  it('are read, with their defaults', () => {
    expect(parse(SAMPLE)).toMatchObject({
      actions: {
        'restart-cni': { evictPod: { namespace: 'kube-system' }, drain: false, timeout: 600_000 },
        'collect-logs': { ssm: { document: 'my-collector', parameters: { depth: ['2'] } } },
        'reset-gpu': { job: { podTemplate: 'reset-gpu' }, drain: true, timeout: 1_200_000 },
      },
      hooks: { beforeUncordon: ['canary'], beforeTermination: ['collect-logs'] },
    });
  });

  it('are steps, until a configuration without them is read', () => {
    parse(SAMPLE);
    expect(parseLadder('Restart-CNI, reset-gpu')).toEqual({ ladder: ['restart-cni', 'reset-gpu'] });
    expect(['restart-cni', 'reset-gpu'].map(drainsNode)).toEqual([false, true]);
    expect(() => parse(SAMPLE)).not.toThrow();

    parse('');

    expect(parseLadder('reboot,reset-gpu')).toEqual({ unknownStep: 'reset-gpu' });
  });

  it.each([
    ['a: {}', /actions\.a.*exactly one of job, ssm and evictPod/],
    ['a: { job: { podTemplate: t }, ssm: { document: doc } }', /actions\.a.*exactly one/],
    ['a: { job: {} }', /actions\.a\.job.*podTemplate/],
    ['a: { job: { podTemplate: My_Template } }', /actions\.a\.job\.podTemplate.*lower case/],
    ['a: { job: { podTemplate: t }, timeout: 2h }', /actions\.a\.timeout.*1s to 1h/],
    ['a: { job: { podTemplate: t }, timeout: 0s }', /actions\.a\.timeout.*1s to 1h/],
    ['a: { job: { podTemplate: t }, drain: maybe }', /actions\.a\.drain.*true or false/],
    ['a: { job: { podTemplate: t }, command: reboot }', /actions\.a.*command/],
    ['a: { ssm: { document: "my doc" } }', /actions\.a\.ssm\.document.*name or ARN/],
    [
      'a: { ssm: { document: doc, parameters: { b: { c: d } } } }',
      /actions\.a\.ssm\.parameters\.b/,
    ],
    ['a: { evictPod: { namespace: kube-system, selector: "" } }', /actions\.a\.evictPod\.selector/],
    ['a: { evictPod: { selector: app=b } }', /actions\.a\.evictPod.*namespace/],
    ['reboot: { job: { podTemplate: t } }', /actions\.reboot.*built-in step/],
    ['canary: { job: { podTemplate: t } }', /actions\.canary.*built-in step/],
    ['Reset_GPU: { job: { podTemplate: t } }', /actions\.Reset_GPU.*small letters/],
    [`${'a'.repeat(41)}: { job: { podTemplate: t } }`, /actions\.a{41}.*at most 40/],
  ])('stop the start with the path of a bad one: %s', (definition, words) => {
    expect(() => parse(`actions:\n  ${definition}\n`)).toThrow(words);
  });

  it.each([
    ['[collect-logs]', '[collect-log]', /hooks\.beforeTermination.*"collect-log".*collect-logs/],
    ['[Canary]', '[reboot]', /hooks\.beforeUncordon.*unknown name "reboot"/],
    ['{ web: [reset-gpu] }', '{ web: [reset] }', /forbid\.pools\.web.*unknown name "reset"/],
    ['Uncordon: [reset-gpu]', 'Uncordon: [diag]', /pools\.gpu\.hooks\.beforeUncordon.*"diag"/],
  ])('must be defined where they are named: %s as %s', (good, bad, words) => {
    expect(() => parse(SAMPLE.replace(good, bad))).toThrow(words);
  });
});
