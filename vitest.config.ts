import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const LAB_TESTS = 'test/**/*.lab.test.ts';
/** Each of these has a command and a configuration of its own. */
const SET_APART = 'test/**/*.{node,real,image,terraform}.test.ts';

/**
 * The longest files start first, so that none is left to run alone at the end. The last of these
 * needs an Alertmanager two minutes old, which ages while the others run.
 */
const FIRST = ['crashes', 'karpenter', 'repairs', 'commands', 'central'];

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => {
      const place = FIRST.findIndex((name) => moduleId.endsWith(`/${name}.lab.test.ts`));
      return place < 0 ? FIRST.length : place;
    };
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // No test may look for credentials on an instance's metadata service.
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [LAB_TESTS, SET_APART],
          // Files share a process, and so its loaded modules: undo whatever a test stubs.
          isolate: false,
          maxWorkers: '100%',
          // These only end a hang.
          testTimeout: 240_000,
          hookTimeout: 240_000,
          sequence: { groupOrder: 0 },
        },
      },
      {
        extends: true,
        test: {
          name: 'lab',
          include: [LAB_TESTS],
          globalSetup: ['test/lab/global-setup.ts', 'test/lab/shared-servers.ts'],
          env: { LAB_PROJECT: 'true' },
          // Each worker keeps one lab, which its files use in turn. A burst of repairs takes a
          // whole core, and labs that share one miss their deadlines.
          isolate: false,
          maxWorkers: Math.min(3, availableParallelism()),
          maxConcurrency: 32,
          testTimeout: 180_000,
          hookTimeout: 180_000,
          // Its deadlines are real, so it runs alone. `nice` would not protect it: Linux shares the
          // cores out by session, and each server has its own.
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
