import { describeError } from '../../src/support/errors.js';
import { installProvider, PACKAGE } from './provider.js';

try {
  installProvider();
} catch (error) {
  const needs = `It needs micromamba, mamba or conda, to get ${PACKAGE} from conda-forge`;
  console.error(`Cannot install Terraform's AWS provider: ${describeError(error)}. ${needs}.`);
  process.exitCode = 1;
}
