import { defineConfig } from 'vitest/config';

// Apart from the main configuration, because these tests need programs that nothing here installs.
export default defineConfig({
  test: {
    include: ['test/real/*.real.test.ts'],
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    globalSetup: ['test/real/preconditions.ts', 'test/lab/global-setup.ts'],
    // Each lab mostly waits, and a case that starts late waits for Karpenter all over again.
    maxWorkers: 2,
    maxConcurrency: 64,
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
