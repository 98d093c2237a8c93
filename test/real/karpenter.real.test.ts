import { karpenterContract } from '../contract/karpenter.js';
import { KARPENTER_LAB, karpenterRepairs } from '../e2e/karpenter.cases.js';
import { shareLab } from '../e2e/shared-lab.js';
import { realCrds, realProgram } from './programs.js';

const realKarpenter = { program: realProgram('LAB_KARPENTER'), crds: realCrds('LAB_KARPENTER') };

// No node dies here, and Karpenter would delete one that only missed a few heartbeats.
shareLab({ ...KARPENTER_LAB, realKarpenter, nodeGrace: 50_000 });
karpenterContract();
karpenterRepairs();
