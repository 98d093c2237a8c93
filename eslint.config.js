import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** The folders of src/. Each may import only from the rows below its own. */
const LAYERS = [
  ['cli'],
  ['serve', 'doctor'],
  ['commands', 'audit', 'rules', 'metrics', 'warnings'],
  ['webhook', 'repair', 'notices', 'probes'],
  ['policy'],
  ['history'],
  ['reports'],
  ['cluster', 'cloud', 'alertmanager'],
  ['config'],
  ['files', 'terminal'],
  ['support'],
];

const PORTS_ONLY = [
  {
    regex: '^(@aws-sdk/|@kubernetes/|node:(fs|http|https|net|timers))',
    message: 'A repair reaches the world through its ports alone.',
  },
  {
    regex:
      '/(cluster|cloud|alertmanager)/(?!(port|model|machine|workload)\\.js$)|/kubernetes-store\\.js$',
    message: 'Import the port, not its adapter.',
  },
];

function layerRules(folder, row) {
  const notBelow = LAYERS.slice(0, row + 1)
    .flat()
    .filter((other) => other !== folder);
  const upward = {
    regex: `^(\\.\\./)+(${notBelow.join('|')})/`,
    message: 'Dependencies point one way: see LAYERS in eslint.config.js.',
  };
  const patterns = [upward, ...(folder === 'repair' ? PORTS_ONLY : [])];
  return {
    files: [`src/${folder}/**`],
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
}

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
    rules: {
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
  LAYERS.flatMap((folders, row) => folders.map((folder) => layerRules(folder, row))),
  {
    files: ['src/repair/**'],
    rules: {
      'no-restricted-globals': [
        'error',
        ...['Date', 'performance', 'setTimeout', 'setInterval'].map((name) => ({
          name,
          message: 'Use the injected clock.',
        })),
      ],
    },
  },
);
