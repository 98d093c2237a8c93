import * as fs from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { type ControlPlane, kubeconfigText } from '../control-plane.js';
import type { MachineSpec } from '../machines/machine.js';
import { REPOSITORY } from '../program.js';
import { writeOurLayer } from './containers.js';
import { API_SERVER } from './qemu.js';

export const DETECTOR_PORT = 20257;

const readYaml = (path: string) => parse(fs.readFileSync(join(REPOSITORY, path), 'utf8'));
const detectorSettings = () => readYaml('deploy/detector/values.yaml').settings;

/** Writes what the guest sees at /lab: who it is, our image's layer, and what the detector's chart would mount. */
export function writeOwnFiles(
  path: string,
  spec: MachineSpec,
  { ca, token }: ControlPlane,
  kubeletPort: number,
) {
  const labels = Object.entries(spec.labels).map((pair) => pair.join('='));
  const flags = `--hostname-override=${spec.name} --provider-id=${spec.providerId} --port=${kubeletPort}`;
  const cluster = { server: `https://${API_SERVER}`, 'tls-server-name': 'kubernetes' };
  fs.mkdirSync(join(path, 'custom-config'), { recursive: true });
  fs.writeFileSync(join(path, 'kubelet.env'), `FLAGS=${flags} --node-labels=${labels.join(',')}\n`);
  fs.writeFileSync(join(path, 'kubeconfig'), kubeconfigText(cluster, ca, 'kubelet', token));
  for (const [file, text] of Object.entries(detectorSettings().custom_monitor_definitions)) {
    fs.writeFileSync(join(path, 'custom-config', file), `${text}`, { mode: 0o755 });
  }
  writeOurLayer(join(path, 'program'));
  if (process.env.LAB_DETECTOR) {
    fs.copyFileSync(process.env.LAB_DETECTOR, join(path, 'node-problem-detector'));
  }
}

/** Starts the binary that LAB_DETECTOR names, as its chart would but outside a pod. */
export function realDetectorCommand(node: string) {
  const { log_monitors, custom_plugin_monitors } = detectorSettings();
  return [
    'systemd-run --unit=node-problem-detector --property=OOMScoreAdjust=-997',
    `/lab/node-problem-detector --hostname-override=${node}`,
    `'--apiserver-override=https://${API_SERVER}?inClusterConfig=false&auth=/lab/kubeconfig'`,
    `--config.system-log-monitor=${log_monitors.join(',')}`,
    `--config.custom-plugin-monitor=${custom_plugin_monitors.join(',')}`,
    `--prometheus-address=0.0.0.0 --prometheus-port=${DETECTOR_PORT}`,
  ].join(' ');
}

/** The script that SSM makes of our document. */
export function repairScript(action: string) {
  const { parameters, mainSteps } = readYaml('deploy/aws/ssm-document.yaml');
  if (!parameters.action.allowedValues.includes(action))
    throw new Error(`Unknown action ${action}`);
  const { runCommand, timeoutSeconds } = mainSteps[0].inputs;
  const script: string = runCommand.join('\n').replaceAll('{{ action }}', action);
  return { script, timeout: timeoutSeconds * 1000 };
}
