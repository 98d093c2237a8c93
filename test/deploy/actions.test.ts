import { expect, test } from 'vitest';
import { ofKind, renderChart } from '../../scripts/generate/chart/render.js';
import { find } from './support.js';

const OF_ACTIONS = /^(jobs|pods\/log|podtemplates|devicetaintrules)$/;
const JOBS = ['Role jobs get,create,delete', 'Role pods/log get'];
const TAINTS = ['ClusterRole devicetaintrules list,create,delete'];

const actions = {
  'restart-cni': { evictPod: { namespace: 'kube-system', selector: 'k8s-app=aws-node' } },
  'collect-logs': { ssm: { document: 'collector' } },
};
const job = (podTemplate, rest = {}) => ({ job: { podTemplate }, ...rest });

function grantsWith(values) {
  const chart = renderChart({ values });
  return ['ClusterRole', 'Role'].flatMap((kind) =>
    find(chart, kind)
      .rules.filter(({ resources }) => OF_ACTIONS.test(resources[0]))
      .map(({ resources, verbs, resourceNames = [] }) =>
        [kind, resources, verbs, ...resourceNames].join(' '),
      ),
  );
}

test.each([
  [
    'evictions, documents and a rule that is off',
    {
      config: { actions, hooks: { beforeTermination: ['collect-logs'] } },
      rules: { NodeKernelOops: { enabled: false, remediation: 'isolate-gpu,canary' } },
    },
    [],
  ],
  ['the canary as a hook', { config: { hooks: { beforeUncordon: ['canary'] } } }, JOBS],
  [
    "a pool's hook, and a tolerance",
    {
      config: { pools: { web: {}, gpu: { hooks: { beforeUncordon: ['Canary'] } } } },
      tolerances: { Xid: { threshold: 1, window: '5m', remediation: 'isolate-gpu,reboot' } },
    },
    [...TAINTS, ...JOBS],
  ],
  [
    'a shipped rule',
    { rules: { NodeKernelOops: { remediation: 'canary, isolate-gpu' } } },
    [...TAINTS, ...JOBS],
  ],
  [
    'an extra rule',
    {
      extraRules: [
        { record: 'a:b', expr: 'heat' },
        { alert: 'Hot', expr: 'a:b > 80', labels: { remediation: 'isolate-gpu' } },
      ],
    },
    TAINTS,
  ],
  ['rules that are kept elsewhere', { grantSteps: ['isolate-gpu'] }, TAINTS],
  [
    'Jobs',
    { config: { actions: { a: job('one'), b: job('two'), c: job('one') } } },
    [...JOBS, 'Role podtemplates get one two'],
  ],
])('grants only what is needed by %s', (_, values, grants) => {
  expect(grantsWith(values)).toEqual(grants);
});

test('refuses a hook or a ladder that names no action', () => {
  const rules = { NodeKernelOops: { remediation: 'restart-cin,reboot' } };
  expect(() => renderChart({ values: { config: { actions }, rules } })).toThrow(
    /unknown step "restart-cin".*restart-cni/,
  );

  const pools = { gpu: { hooks: { beforeUncordon: ['gpu-diag'] } } };
  expect(() => renderChart({ values: { config: { actions, pools } } })).toThrow(
    'hooks.beforeUncordon has the unknown action "gpu-diag". Choose from canary|collect-logs|restart-cni',
  );
});

test("holds PodTemplates, with the chart's pull secrets unless they have their own", () => {
  const containers = [{ name: 'probe', image: 'probe' }];
  const own = {
    metadata: { labels: { a: 'b' } },
    spec: { containers, imagePullSecrets: [{ name: 'own' }] },
  };
  const values = {
    imagePullSecrets: ['mirror'],
    podTemplates: { own, plain: { spec: { containers } } },
  };

  expect(ofKind(renderChart({ values, namespace: 'repair' }), 'PodTemplate')).toMatchObject([
    { metadata: { name: 'own', namespace: 'repair' }, template: own },
    { template: { spec: { containers, imagePullSecrets: [{ name: 'mirror' }] } } },
  ]);
});

test('only actions that drain nothing pass the maintenance window', () => {
  const more = {
    reset: job('a', { drain: 'true' }),
    re: job('a'),
    boot: job('a', { drain: false }),
  };
  const values = {
    config: { actions: { ...actions, ...more } },
    routing: { maintenanceWindow: [{ years: ['2000'] }] },
  };
  const [held] = find(renderChart({ values }), 'AlertmanagerConfig').spec.route.routes;
  const passes = new RegExp(`^(?:${held.matchers[0].value.replace('(?i)', '')})$`, 'i');
  const passing = ['restart-cni', 'boot', 'restart-cni, restart-kubelet,collect-logs', 'canary'];
  const waiting = ['reset', 'reboot', 'isolate-gpu', 'restart-cni,reboot', 'restart-cni-slowly'];

  expect([...passing, ...waiting].filter((ladder) => passes.test(ladder))).toEqual(passing);
});
