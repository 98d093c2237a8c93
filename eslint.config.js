import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import tseslint from 'typescript-eslint';

/**
 * The parts of src/. Each may import only from the rows below its own. A file belongs to the longest
 * path that names it, and the paths in one inner list count as one part.
 */
const LAYERS = [
  ['cli'],
  ['serve'],
  ['metrics', 'ec2-health'],

  [['repair/runtime/leader', 'repair/runtime/controller']],
  ['repair/reconcile'],
  ['repair/lifecycle'],
  [['repair/steps', 'repair/marks', 'repair/observe', 'repair/lifecycle/answers']],
  [['repair/runtime', 'repair/reporting', 'repair/watches']],

  ['commands/doctor', 'commands/explain'],
  ['commands/rules', ['commands/audit', 'commands/harden'], 'commands/history'],
  ['commands/status', 'commands/requests'],
  ['commands'],
  ['webhook', 'notices', 'probes'],

  ['policy/needs', 'policy/wanted-marks', 'policy/local-data', 'policy/retention'],
  ['policy/hooks'],
  ['policy/guards'],
  ['policy/ladder', 'policy/preview'],
  ['policy/liveness'],
  ['policy/marks'],
  ['policy/fleet', 'policy/problems'],
  ['policy/verdict', 'policy/state'],
  ['policy/facts', 'policy/ownership', 'policy/reasons'],

  ['history'],
  ['reports'],
  ['cluster', 'cloud', 'alertmanager'],
  ['config'],
  ['files', 'terminal'],
  ['support', 'policy/steps/registry'],
];

const SOURCE = fileURLToPath(new URL('src', import.meta.url));

const PLACES = LAYERS.flatMap((parts, row) =>
  parts.flatMap((part) => [part].flat().map((path) => ({ path, part, row }))),
).sort((a, b) => b.path.length - a.path.length);

function placeOf(file) {
  const name = relative(SOURCE, file).replace(/\.[jt]s$/, '');
  return PLACES.find(({ path }) => `${name}/`.startsWith(`${path}/`));
}

const layers = {
  create(context) {
    const from = placeOf(context.filename);
    if (!from) {
      const message = 'Give this file a place in LAYERS in eslint.config.js.';
      return { Program: (node) => context.report({ node, message }) };
    }
    const check = ({ source }) => {
      if (!source?.value?.startsWith('.')) return;
      const to = placeOf(join(dirname(context.filename), source.value));
      if (!to || to.part === from.part || to.row > from.row) return;
      const message = `${from.path} may not import ${to.path}: see LAYERS in eslint.config.js.`;
      context.report({ node: source, message });
    };
    return {
      'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check,
    };
  },
};

const PORTS_ONLY = [
  {
    regex: '^(@aws-sdk/|@smithy/|@kubernetes/|node:(?!crypto$|util$))',
    message: 'The core reaches the world through its ports alone.',
  },
  {
    regex:
      '/(cluster|cloud|alertmanager)/(?!(port|model|machine|workload)\\.js$)|/kubernetes-store\\.js$|/(commands|webhook|notices|probes)/|/support/http',
    message: 'Import the port, not its adapter.',
  },
];

const CLOCKS = ['Date', 'performance', 'setTimeout', 'setInterval', 'setImmediate'].map((name) => ({
  name,
  message: 'Use the injected clock.',
}));

export default defineConfig(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
  },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { local: { rules: { layers } } },
    rules: {
      'local/layers': 'error',
      '@typescript-eslint/consistent-type-assertions': ['error', { assertionStyle: 'never' }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      'max-lines': ['error', 300],
    },
  },
  {
    files: ['src/repair/**', 'src/policy/**'],
    rules: {
      'no-restricted-imports': ['error', { patterns: PORTS_ONLY }],
      'no-restricted-globals': ['error', ...CLOCKS, 'fetch', 'process'],
    },
  },
);
