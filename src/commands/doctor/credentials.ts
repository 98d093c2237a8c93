import type { Inspection } from './inspection.js';

/** Whose AWS credentials our calls carry, if their answers say anything about the receiver. */
export function testedCredentials({ inPod, options }: Inspection): string | undefined {
  if (!options.aws) return undefined;
  if (inPod) return "the receiver's credentials";
  return options.ownCredentials
    ? "this shell's credentials (not read from the receiver)"
    : undefined;
}
