import { mutant } from './mutant.js';

export const ACTION_MUTANTS = [
  mutant(
    'uncordons without its checks',
    ['actions/proof', 4],
    'policy/hooks#needsProof',
    () => false,
  ),
  mutant(
    'calls a repair off without its checks',
    ['actions/proof', 189],
    'policy/hooks#owesProof',
    () => false,
  ),
  mutant(
    'takes a failed check for a pass',
    ['actions/proof', 264],
    'repair/steps/actions/hooks#isPass',
    () => true,
  ),
  mutant(
    'forgets a check that it has run',
    ['actions/once', 99],
    'repair/steps/actions/runs#findRun',
    (real, pass, name, as) => {
      const entry = real(pass, name, as);
      return as !== 'step' && entry?.result ? undefined : entry;
    },
  ),
  mutant(
    'lets an action run for as long as it likes',
    ['actions/timeout', 29],
    'repair/steps/actions/runs#timeoutOf',
    (real, ...args) => 10 * real(...args),
  ),
  mutant('leaves its Jobs behind', ['actions/left', 4], 'repair/steps/actions/runs#clearRuns'),
  mutant(
    'runs a draining action on a full node',
    ['actions/drained', 14],
    'repair/steps/drain/remaining#isEmpty',
    () => true,
  ),
  mutant('runs forbidden actions', ['actions/forbid', 79], 'policy/guards/scope#forbiddenBy'),
  mutant(
    'starts a check in a pause or a dry run',
    ['actions/hook', 269],
    'repair/steps/actions/hooks#findStop',
  ),
  mutant(
    'evicts every pod of a node with a bad card',
    ['cards/pods', 109],
    'repair/steps/isolate#podsOnCards',
    (real, context) => {
      const ids = ['gpu-0', 'gpu-1', 'gpu-2'].map(
        (id) => `gpu.nvidia.com/${context.node.name}/${id}`,
      );
      return real(context, { devices: ids });
    },
  ),
  mutant('withdraws every card', ['cards/named', 4], 'repair/steps/isolate#isOfCard', () => true),
  mutant('gives no card back', ['cards/left', 4], 'repair/steps/isolate#isStillNeeded', () => true),
];
