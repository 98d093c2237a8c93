import { networkInterfaces } from 'node:os';
import { describeError } from '../../src/support/errors.js';
import { PROGRAMS, type ProgramVariable, realProgram } from './programs.js';

/** Karpenter listens on every address, so there must be none but loopback. */
function requireOnlyLoopback() {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.every((address) => address?.internal)) return;
  throw new Error('Start these tests with `npm run test:real`, which takes the network away.');
}

/** Names everything that is missing at once, before a lab starts. */
export function setup() {
  const variables = Object.keys(PROGRAMS) as ProgramVariable[];
  const checks = [requireOnlyLoopback, ...variables.map((each) => () => realProgram(each))];
  const faults = checks.flatMap((check) => {
    try {
      check();
      return [];
    } catch (error) {
      return describeError(error);
    }
  });
  if (faults.length > 0) throw new Error(faults.join('\n'));
}
