import type { Mistake } from '../../../files/tree.js';
import type { Step } from '../../../policy/steps/registry.js';

/** Which nodes something applies to, and what is done to them. */
export interface Response {
  ladder: Step[];
  nodeSelector?: string;
  dryRun?: boolean;
}

/** Faults score points, and enough points inside the window raise the alert. */
export interface Tolerance extends Response {
  name: string;
  problem: string;
  scores: { reason: string; score: number }[];
  threshold: number;
  window: number;
}

/** An npd-node-replace configuration, whichever format it came in. */
export interface Policy {
  tolerances: Tolerance[];
  notReadyGrace?: number;
  /** Version 2 treats NotReady nodes by its entries too. Version 1 has none. */
  notReadyResponses: Response[];
  warnings: Mistake[];
}

export function warn(
  policy: Policy,
  { file, line }: Omit<Mistake, 'message'>,
  message: string,
): void {
  policy.warnings.push({ file, line, message });
}
