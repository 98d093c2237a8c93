// Records what the source in this tree does in each story: npx tsx test/reports/upgrade/record.ts VERSION
import { deepStrictEqual } from 'node:assert';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startWorld, type World } from '../../sim/world.js';
import { compact, expand, NODE, STORED, type Write } from './recording.js';
import { STORIES } from './stories.js';
import type { Story } from './story.js';

/** The second argument of each call of that method that the timeline shows an action for. */
function argumentsOf(world: World, owner: object, method: string) {
  const found: unknown[] = [];
  const call = owner[method].bind(owner);
  owner[method] = (target, more) => {
    const before = world.timeline.actions.length;
    call(target, more);
    if (world.timeline.actions.length > before) found.push(more ?? false);
  };
  return found;
}

function noteFinalizers({ nodes }: World, note: (write: Omit<Write, 'at'>) => void) {
  const patch = nodes.patch.bind(nodes);
  const ours = (all: string[]) => all.filter((each) => each.startsWith('node-remediator.'));
  nodes.patch = (node, change) => {
    const before = ours(nodes.byName.get(node)?.finalizers ?? []);
    const value = change.finalizers ? ours(change.finalizers) : before;
    if (String(value) !== String(before)) note({ kind: 'finalizers', node, value });
    return patch(node, change);
  };
}

async function record(story: Story) {
  const world = await startWorld(story.world);
  const writes: Write[] = [];
  const note = (write: Omit<Write, 'at'>) => writes.push({ at: world.now, ...write });

  world.reports.onChange.push((report, before) => {
    const kind = report.spec === before?.spec ? 'status' : 'spec';
    note({ kind, node: report.spec.nodeName, report: report.metadata.name, value: report[kind] });
  });
  world.timeline.onAction.push(({ kind, machine, detail, value, immediately }) =>
    note({ kind, node: machine.name, detail, value, immediately }),
  );
  world.timeline.onEntry.push(({ actor }) => actor === 'sns' && note({ kind: 'notice' }));
  noteFinalizers(world, note);
  const taints: string[] = [];
  world.nodes.onChange.push((name) => {
    const added = writes.filter(({ kind }) => kind === 'taint')[taints.length];
    if (added?.node !== name) return;
    taints.push(world.machine(name).node.taints.find(({ key }) => key === added.detail).value);
  });
  const terminations = argumentsOf(world, world.aws, 'terminate');
  const placeholders = argumentsOf(world, world.karpenter.placeholders, 'create');

  story.stumble?.(world, world.machine(NODE));
  story.begin(world, world.machine(NODE));
  await world.run('30m');

  const fill = (wanted: Write['kind'], values: unknown[]) =>
    writes.filter(({ kind }) => kind === wanted).forEach((each, at) => (each.value = values[at]));
  fill(
    'command',
    world.aws.commands.map(({ token, timeout }) => ({ token, timeout })),
  );
  fill(
    'notice',
    world.notices.map(({ subject }) => subject),
  );
  fill('taint', taints);
  fill('terminate', terminations);
  fill('reserve', placeholders);
  return JSON.parse(JSON.stringify(writes));
}

const [version] = process.argv.slice(2);
if (!version) throw new Error('Name the version that this tree holds.');
// It fails if the folder is there: what a version wrote is never recorded again.
mkdirSync(join(STORED, version));
for (const [name, story] of Object.entries(STORIES)) {
  if (story.isTwin) continue;
  const writes = await record(story);
  deepStrictEqual(expand(compact(writes)), writes);
  const lines = compact(writes).map((write) => `${JSON.stringify(write)}\n`);
  writeFileSync(join(STORED, version, `${name}.jsonl`), lines.join(''));
}
