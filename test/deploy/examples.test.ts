import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { ofKind, renderChart } from '../../scripts/generate/chart/render.js';
import { inRepository, readSource } from '../../scripts/generate/repository.js';
import { podTemplateSchema } from '../../src/cluster/job-manifest.js';
import { checkRules } from '../../src/commands/rules/check/check.js';
import { configFor } from '../../src/commands/rules/sources.js';
import { runWithStandIns } from './stand-ins.js';

const example = (name) => parse(readSource(`deploy/examples/${name}.yaml`));

const LADDERS = {
  'collect-logs': [],
  'reset-gpu': ['isolate-gpu,reset-gpu,reboot,replace'],
  'restart-cni': ['restart-cni,reboot,replace'],
};
const NAMES = readdirSync(inRepository('deploy/examples')).flatMap(
  (file) => /(.*)\.yaml$/.exec(file)?.[1] ?? [],
);

test.each(NAMES)('%s renders to a configuration and rules that fit each other', (name) => {
  const chart = renderChart({ values: example(name) });
  const sources = [{ file: name, text: chart.map((each) => stringify(each)).join('---\n') }];
  const config = configFor(sources, undefined);
  const { rules, findings, warnings } = checkRules(sources, config);
  const templates = ofKind(chart, 'PodTemplate');

  expect([...findings, ...warnings]).toEqual([]);
  expect(config.actions).toHaveProperty(name);
  expect(
    rules.map(({ labels }) => labels.remediation).filter((each) => each?.includes(name)),
  ).toEqual(LADDERS[name]);
  expect(templates.map(({ metadata }) => metadata.name).sort()).toEqual(
    Object.values(config.actions)
      .flatMap(({ job }) => job?.podTemplate ?? [])
      .sort(),
  );
  for (const { template } of templates) podTemplateSchema.parse(template);
});

describe('the reset of a GPU', () => {
  const [{ args }] = example('reset-gpu').podTemplates['reset-gpu'].spec.containers;

  function reset({ cards = 'GPU-a,GPU-b', users = '', refusals = 0, isPersistent = true } = {}) {
    const result = runWithStandIns(['/bin/sh', '-c', `GPU_UUID=${cards}\n${args[0]}`], {
      'nvidia-smi': `case $* in
        *pci.bus_id*) echo 00000000:53:00.0; echo 00000000:64:00.0 ;;
        *compute-apps*) printf '${users}' ;;
        *) [ "$(grep -c gpu-reset "$CALLS")" -gt ${refusals} ] ;;
      esac`,
      systemctl: `[ $1 != is-active ] || ${isPersistent}`,
      pkill: 'exit 1',
      tee: 'read -r line; echo "$line"',
      sleep: 'exit 0',
    });
    const deeds = result.calls.filter((call) => !/query|is-active|^sleep/.test(call));
    return { ...result, deeds: deeds.map((call) => call.replace(/^pkill .*/, 'pkill')) };
  }
  const [STOP, START] = ['stop', 'start'].map((verb) => `systemctl ${verb} nvidia-persistenced`);
  const TRY = ['pkill', 'nvidia-smi --gpu-reset -i GPU-a,GPU-b'];
  const TELL = ['tee /dev/kmsg', 'tee /dev/kmsg'];

  test('tries again while agents hold the cards, and then tells the detector of each', () => {
    expect(reset({ refusals: 1 })).toMatchObject({
      status: 0,
      deeds: [STOP, ...TRY, ...TRY, ...TELL, START],
      stdout:
        'node-remediator reset GPU 00000000:53:00.0\nnode-remediator reset GPU 00000000:64:00.0',
    });
  });

  test('tells nothing if it fails, and brings the persistence daemon back', () => {
    expect(reset({ refusals: 3 })).toMatchObject({
      status: 1,
      deeds: [STOP, ...TRY, ...TRY, ...TRY, START],
    });
  });

  test('starts no daemon that was off', () => {
    expect(reset({ isPersistent: false }).deeds).toEqual([...TRY, ...TELL]);
  });

  test.each([{ cards: '' }, { users: '4711' }])('touches nothing with %j', (state) => {
    expect(reset(state)).toMatchObject({ status: 1, deeds: [] });
  });
});

describe('the log collector', () => {
  const { parameters, mainSteps } = example('documents/collect-logs');
  const given = example('collect-logs').config.actions['collect-logs'].ssm.parameters;
  const BUNDLE = 'eks_i-0a_2026-01-01_0000-UTC_0.7.8.tar.gz';
  const DONE = `echo Trying; echo "Done... your bundled logs are located in /var/log/${BUNDLE}"`;

  function collect(bash, aws = 'exit 0') {
    const script = mainSteps[0].inputs.runCommand[0].replaceAll('{{ bucket }}', given.bucket[0]);
    const command = ['/bin/sh', '-c', `AWS_SSM_REGION_NAME=cn-north-1\n${script}`];
    return runWithStandIns(command, { bash, aws });
  }

  test("takes the example's bucket, and nothing that a shell would read", () => {
    const allowed = new RegExp(parameters.bucket.allowedPattern);
    const buckets = [...given.bucket, 'logs"; id "', 'logs$(id)'];
    expect(buckets.filter((bucket) => allowed.test(bucket))).toEqual(given.bucket);
  });

  test('uploads the bundle, and says where', () => {
    const target = `s3://my-node-logs/${BUNDLE}`;
    const { status, stdout, calls } = collect(DONE);
    expect([status, stdout]).toEqual([0, `The logs are in ${target}.`]);
    expect(calls.at(-1)).toContain(`--region cn-north-1 /var/log/${BUNDLE} ${target}`);
  });

  test("fails with the collector's words, or when the upload does", () => {
    expect(collect('echo No space; exit 1')).toMatchObject({ status: 1, stderr: 'No space' });
    expect(collect(DONE, 'exit 1')).toMatchObject({ status: 1, stdout: '' });
  });
});
