import { defineConfig } from 'vitest/config';

// Apart from the main configuration, because these tests need root and the image that install.ts builds.
export default defineConfig({
  test: {
    include: ['test/image/*.image.test.ts'],
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
