import { defineConfig } from 'vitest/config';

// Apart from the main configuration, because the provider that install.ts fetches takes 1.3 GB.
export default defineConfig({
  test: {
    include: ['test/terraform/*.terraform.test.ts'],
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    testTimeout: 600_000,
    hookTimeout: 300_000,
  },
});
