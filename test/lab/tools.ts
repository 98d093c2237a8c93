import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export interface ToolSpec {
  source: 'conda' | 'debian';
  packages: string[];
  /** Arguments that make the program print its version, or at least show that it runs. */
  probe: string[];
  /** The oldest major and minor version that will do. */
  since?: [number, number];
  debianName?: string;
}

/** With LAB_DEBIAN=sid, Debian's programs come from that release instead of the system's. */
export const ON_SID = process.env.LAB_DEBIAN === 'sid';
if (process.env.LAB_DEBIAN && !ON_SID) {
  throw new Error(`LAB_DEBIAN is "${process.env.LAB_DEBIAN}". Set it to sid, or leave it out.`);
}

const kubernetes: ToolSpec = {
  source: 'conda',
  packages: ['kubernetes-server=1.34'],
  probe: ['--version'],
  since: [1, 33],
};

function conda(packages: string[], probe: string[], since?: [number, number]): ToolSpec {
  return { source: 'conda', packages, probe, since };
}

function debian(name: string, since: [number, number], debianName?: string): ToolSpec {
  return { source: 'debian', packages: [name], probe: ['--version'], since, debianName };
}

export const TOOLS = {
  etcd: conda(['etcd'], ['--version'], [3, 4]),
  'kube-apiserver': kubernetes,
  'kube-controller-manager': kubernetes,
  'kube-scheduler': kubernetes,
  kubelet: kubernetes,
  kubectl: conda(['kubernetes-client=1.34'], ['version', '--client'], [1, 33]),
  helm: conda(['kubernetes-helm'], ['version', '--short'], [3, 12]),
  tofu: conda(['opentofu'], ['version'], [1, 6]),
  actionlint: conda(['actionlint'], ['--version'], [1, 7]),
  moto_server: conda(['moto=5.1', 'flask', 'flask-cors'], ['--help']),
  prometheus: debian('prometheus', [2, 42]),
  promtool: debian(ON_SID ? 'promtool' : 'prometheus', [2, 42]),
  alertmanager: debian('prometheus-alertmanager', [0, 25], 'prometheus-alertmanager'),
  amtool: debian('prometheus-alertmanager', [0, 25]),
  blackbox_exporter: debian(
    'prometheus-blackbox-exporter',
    [0, 23],
    'prometheus-blackbox-exporter',
  ),
  node_exporter: debian('prometheus-node-exporter', [1, 5], 'prometheus-node-exporter'),
  'vmalert-tool': {
    source: 'debian',
    packages: ['victoria-metrics'],
    probe: ['--help'],
  } as ToolSpec,
} satisfies Record<string, ToolSpec>;

export type ToolName = keyof typeof TOOLS;

export const TOOL_NAMES = (Object.keys(TOOLS) as ToolName[]).filter(
  (name) => ON_SID || name !== 'vmalert-tool',
);

export function cacheFolder() {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'node-remediator');
}

const isFromSid = (source: ToolSpec['source']) => ON_SID && source === 'debian';

export function folderOf(source: ToolSpec['source']) {
  return join(cacheFolder(), isFromSid(source) ? 'debian-sid' : source);
}

export function isProgram(path: string) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findOnPath(...names: string[]) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isProgram);
}

export function findInCache(name: ToolName) {
  return [join(folderOf(TOOLS[name].source), 'bin', name)].find(isProgram);
}

/** The cache comes first: it is filled when the program on PATH is too old. */
export function findTool(name: ToolName) {
  // The system's program must not pass for sid's.
  if (isFromSid(TOOLS[name].source)) return findInCache(name);
  return findInCache(name) ?? findOnPath(name, TOOLS[name].debianName ?? name);
}

export function howToGet(name: ToolName) {
  const { source, packages, since } = TOOLS[name];
  if (isFromSid(source)) {
    return `put ${name} from sid's package ${packages.join(' ')} in ${join(folderOf(source), 'bin')}`;
  }
  const version = since ? ` ${since.join('.')} or later` : '';
  const command = source === 'conda' ? 'conda install -c conda-forge' : 'apt-get install';
  return `put ${name}${version} on PATH, for example with \`${command} ${packages.join(' ')}\``;
}

/** The path of one of the lab's programs. */
export function tool(name: ToolName) {
  const path = findTool(name);
  if (path) return path;
  throw new Error(`${name} is missing. Run \`npm test\`, which installs it, or ${howToGet(name)}.`);
}
