import { readdir, readFile } from 'node:fs/promises';
import { stringify } from 'yaml';
import { z } from 'zod';

const DETECTOR = new URL('../../deploy/detector/', import.meta.url);
const MOUNT = '/custom-config';
const HEADER = `# Values for the deliveryhero/node-problem-detector chart. See deploy/detector/README.md.
# Generated from monitors/ and checks/ by \`npm run generate\`.
`;

const monitorSchema = z.object({ plugin: z.string() });

async function readFolder(folder: string): Promise<[name: string, text: string][]> {
  const names = (await readdir(new URL(folder, DETECTOR))).sort();
  return Promise.all(
    names.map(async (name) => [name, await readFile(new URL(folder + name, DETECTOR), 'utf8')]),
  );
}

export async function generate(): Promise<Record<string, string>> {
  const monitors = await readFolder('monitors/');
  const checks = await readFolder('checks/');
  const paths = (custom: boolean): string[] =>
    monitors
      .filter(([, text]) => (monitorSchema.parse(JSON.parse(text)).plugin === 'custom') === custom)
      .map(([name]) => `${MOUNT}/${name}`);

  const values = {
    // The checks run the host's own programs, through the namespaces of its first process.
    hostPID: true,
    // Without requests, busy pods starve the checks until they time out and report a fault.
    resources: { requests: { cpu: '100m', memory: '64Mi' } },
    // A sick node gets NoExecute taints, and that is when it needs its detector.
    tolerations: [{ operator: 'Exists' }],
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [
            {
              matchExpressions: [
                { key: 'eks.amazonaws.com/compute-type', operator: 'NotIn', values: ['fargate'] },
              ],
            },
          ],
        },
      },
    },
    settings: {
      log_monitors: paths(false),
      custom_plugin_monitors: paths(true),
      custom_monitor_definitions: Object.fromEntries([...monitors, ...checks]),
    },
  };
  return { 'deploy/detector/values.yaml': HEADER + stringify(values, { lineWidth: 0 }) };
}
