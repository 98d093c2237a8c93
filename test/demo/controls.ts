import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { parse, stringify } from 'yaml';
import { describeError } from '../../src/support/errors.js';
import type { Lab } from '../lab/index.js';
import { serve } from '../lab/network.js';

/** The demo leaves it alone. */
const SPARE_NODE = 'web-4';
const RULE = 'test/demo/my-rule.yaml';
const HUNG_TASK = 'INFO: task java:4242 blocked for more than 122 seconds.';
const OOM_KILL =
  'Out of memory: Killed process 4242 (drill) total-vm:1000kB, anon-rss:500kB, file-rss:0kB';

/** Lets a visitor of the kept lab write to a machine's kernel log, and load rules of their own. */
export async function startControls({ fleet, prometheus }: Lab) {
  const shipped = readFileSync(prometheus.ruleFile, 'utf8');

  /** They take the place of the last ones, and their durations are not scaled. */
  async function loadRules(body: string) {
    const file = parse(body);
    const own = file?.spec?.groups ?? file?.groups;
    if (!Array.isArray(own)) throw new Error('Expected a PrometheusRule or a rule file.');
    const groups = [...parse(shipped).groups, ...own];
    writeFileSync(prometheus.ruleFile, stringify({ groups }, { aliasDuplicateObjects: false }));
    const { ok } = await fetch(`${prometheus.url}/-/reload`, { method: 'POST' });
    if (!ok) throw new Error('Prometheus refuses the rules. `rules check` may say why.');
    return 'Prometheus has loaded the rules.';
  }

  async function act(path: string, body: string) {
    if (path === '/rules') return loadRules(body);
    const [, node] = /^\/([^/]+)\/kmsg$/.exec(path) ?? [];
    if (!node) throw new Error('Post to /rules or /NODE/kmsg.');
    if (!fleet.nodes.has(node))
      throw new Error(`The nodes are ${[...fleet.nodes.keys()].join(', ')}.`);
    await fleet.machine(node).writeKernelLine(...body.trim().split('\n'));
    return `The kernel of ${node} has logged that.`;
  }

  const { url, stop } = await serve(async (request, response) => {
    try {
      if (request.method !== 'POST') throw new Error('Only POST does anything here.');
      response.end(`${await act(request.url!, await text(request))}\n`);
    } catch (error) {
      response.writeHead(400).end(`${describeError(error)}\n`);
    }
  });
  const log = (line: string) => `curl ${url}/${SPARE_NODE}/kmsg --data '${line}'`;
  const guide = [
    `# Load a rule that asks before it reboots, hang a task on ${SPARE_NODE}, and approve the repair.`,
    `node dist/main.js rules check ${RULE}`,
    `curl ${url}/rules --data-binary @${RULE}`,
    log(HUNG_TASK),
    `node dist/main.js explain ${SPARE_NODE}    # until it says AwaitingApproval`,
    `node dist/main.js approve ${SPARE_NODE}`,
    '',
    '# Or run this twice, and a shipped rule reboots the node unasked.',
    log(OOM_KILL),
  ];
  return { guide, stop };
}
