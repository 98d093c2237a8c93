import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { folderOf, ON_SID, TOOLS, type ToolName } from '../tools.js';
import { runShown } from './command.js';

const TEMPLATES = '/usr/share/prometheus/alertmanager';

/** Unpacks Debian's packages into the cache: no root, no change to the system, no service. */
export function installFromDebian(names: ToolName[], packages: string[]) {
  const home = folderOf('debian');
  fs.mkdirSync(join(home, 'bin'), { recursive: true });
  const scratch = fs.mkdtempSync(join(home, 'download-'));
  try {
    const download = ['download', ...packages];
    if (ON_SID) aptGetWithOwnLists(download, scratch, sidSources());
    else aptGet(download, scratch);
    const root = join(scratch, 'root');
    extractAll(scratch, root);
    for (const name of names) place(name, root, home);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

export function unpackFromSid(packages: string[], root: string, scratch: string) {
  aptGetWithOwnLists(['download', ...packages], scratch, sidSources());
  extractAll(scratch, root);
}

function extractAll(folder: string, root: string) {
  for (const file of fs.readdirSync(folder).filter((each) => each.endsWith('.deb'))) {
    console.error(`Unpacking ${file}`);
    runShown('dpkg-deb', ['--extract', join(folder, file), root]);
  }
}

// Otherwise root's apt hands the download to a user who cannot write to the cache.
const AS_CALLER = ['-o', 'APT::Sandbox::User=root'];

/** Runs apt-get in a scratch folder, with package lists of its own if the system's will not do. */
export function aptGet(args: string[], folder: string) {
  const first = spawnSync('apt-get', [...AS_CALLER, ...args], {
    cwd: folder,
    stdio: ['ignore', 2, 'ignore'],
  });
  if (first.status === 0) return;

  console.error("The system's package lists are missing or stale; fetching a private copy.");
  aptGetWithOwnLists(args, folder);
}

/** `sources` takes the place of the system's sources.list. */
function aptGetWithOwnLists(args: string[], folder: string, sources?: string) {
  const [lists, cache] = [join(folder, 'lists'), join(folder, 'cache')];
  fs.mkdirSync(join(lists, 'partial'), { recursive: true });
  fs.mkdirSync(join(cache, 'archives', 'partial'), { recursive: true });
  const settings = [
    `Dir::State::Lists "${lists}";`,
    `Dir::Cache "${cache}";`,
    // The system's hooks would refresh the system's own caches.
    '#clear APT::Update::Post-Invoke;',
    '#clear APT::Update::Post-Invoke-Success;',
  ];
  if (sources) {
    const list = join(folder, 'sources.list');
    fs.writeFileSync(list, sources);
    settings.push(`Dir::Etc::SourceList "${list}";`, 'Dir::Etc::SourceParts "/dev/null";');
  }
  const file = join(folder, 'apt.conf');
  fs.writeFileSync(file, `${settings.join('\n')}\n`);
  runShown('apt-get', [...AS_CALLER, '-c', file, 'update'], folder);
  runShown('apt-get', [...AS_CALLER, '-c', file, ...args], folder);
}

/** sid, from the mirror that the system uses and under the keys that it trusts. */
function sidSources() {
  const query = ['indextargets', '--no-release-info', '--format', '$(REPO_URI)', 'Component: main'];
  const mirror = execFileSync('apt-get', query, { encoding: 'utf8' })
    .split('\n')
    .find((uri) => uri.endsWith('/debian/'));
  if (!mirror) throw new Error("LAB_DEBIAN=sid needs a Debian mirror among apt's sources");
  return `deb ${mirror} sid main\n`;
}

function place(name: ToolName, root: string, home: string) {
  const program = join(root, 'usr', 'bin', TOOLS[name].debianName ?? name);
  if (!fs.existsSync(program)) throw new Error(`this system's package does not hold ${name}`);
  const needsTemplates = name === 'alertmanager' || name === 'amtool';
  if (needsTemplates) relocateTemplates(name, program, root, home);
  fs.renameSync(program, join(home, 'bin', name));
}

/**
 * Debian's build reads its templates from a fixed path that only root can create. Our copy gets a
 * path of the same length that names file descriptor 9, and `program` becomes a script that opens
 * the cached templates there.
 */
function relocateTemplates(name: string, program: string, root: string, home: string) {
  const bytes = fs.readFileSync(program);
  if (!bytes.includes(TEMPLATES)) return;
  const descriptor = '/proc/self/fd/9'.padEnd(TEMPLATES.length, '/');
  for (let at = bytes.indexOf(TEMPLATES); at >= 0; at = bytes.indexOf(TEMPLATES, at + 1)) {
    bytes.write(descriptor, at);
  }
  fs.cpSync(join(root, TEMPLATES), join(home, 'templates'), { recursive: true });
  fs.mkdirSync(join(home, 'libexec'), { recursive: true });
  fs.writeFileSync(join(home, 'libexec', name), bytes, { mode: 0o755 });
  fs.writeFileSync(
    program,
    `#!/bin/sh\nhome="\${0%/*}/.."\nexec "$home/libexec/${name}" "$@" 9<"$home/templates"\n`,
  );
}
