import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isProgram } from '../lab/tools.js';

export const PROGRAMS = {
  LAB_KARPENTER: "Karpenter's controller with its kwok provider",
  LAB_OPERATOR: 'the Prometheus Operator',
  LAB_KUBE_STATE_METRICS: 'kube-state-metrics',
};

export type ProgramVariable = keyof typeof PROGRAMS;

const SEE = 'See "The real neighbours" in test/README.md.';

/** The path of the program that the variable names. */
export function realProgram(variable: ProgramVariable) {
  const path = process.env[variable];
  if (path && isProgram(path)) return resolve(path);
  const fault = path ? `is "${path}", which is not a program` : 'is not set';
  throw new Error(`${variable} ${fault}. Set it to the path of ${PROGRAMS[variable]}. ${SEE}`);
}

/** The folder of that program's CRDs: the one that VARIABLE_CRDS names, or PROGRAM-crds. */
export function realCrds(variable: Exclude<ProgramVariable, 'LAB_KUBE_STATE_METRICS'>) {
  const folder = resolve(process.env[`${variable}_CRDS`] || `${realProgram(variable)}-crds`);
  if (existsSync(folder)) return folder;
  throw new Error(
    `${folder} does not exist. Put the CRDs of ${PROGRAMS[variable]} there, ` +
      `or set ${variable}_CRDS to their folder. ${SEE}`,
  );
}
