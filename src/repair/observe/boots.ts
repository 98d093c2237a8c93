import type { Cloud } from '../../cloud/port.js';
import type { Node } from '../../cluster/model.js';
import { optIn } from '../../policy/guards/scope.js';
import { repairsOf } from '../../reports/history.js';
import { toTimestamp } from '../../support/clock.js';
import { describeError } from '../../support/errors.js';
import { hideCredentials } from '../../support/secrets.js';
import { oneLine, tailOf } from '../../support/text.js';
import type { Pass } from '../runtime/pass.js';

const MAX_BOOTS = 5;

/** A panic zeroes the detector's counters, so only the report can count it. A rule then decides. */
export async function recordUnplannedBoots(pass: Pass, node: Node): Promise<void> {
  const { status, services, name } = pass;
  const seen = services.boots.of(name)?.boots;
  if (!seen) return;
  const ordered = repairsOf(status).flatMap(({ steps }) =>
    steps.flatMap((run) => run.calls.RebootInstances?.subject ?? []),
  );
  const fresh = seen.filter(
    ({ id, previousId }) =>
      !ordered.includes(previousId) && !status.unplannedBoots?.some((boot) => boot.id === id),
  );
  if (fresh.length > 0) {
    const isOptedIn = !optIn({ node, config: pass.config });
    const ending = isOptedIn
      ? endOfLastBoot(await readConsole(services.cloud, pass.spec.instanceID))
      : {};
    const boots = fresh.map(({ id, at }) => ({ id, at: toTimestamp(at) }));
    if (fresh.at(-1) === seen.at(-1)) Object.assign(boots.at(-1) ?? {}, ending);
    status.unplannedBoots = [...(status.unplannedBoots ?? []), ...boots].slice(-MAX_BOOTS);
    status.unplannedBootCount = (status.unplannedBootCount ?? 0) + fresh.length;
  }
  pass.afterSave(() => services.boots.recorded(name, seen));
}

/** The kernel stamps its lines. The first may follow a login prompt, which ends in no newline. */
const STAMPED = /^(?:\S+ login: )?(\[ *\d+\.\d+\].*)/;
/** These are stamped too: a program's output by way of the journal, a shell's trace, and arguments. */
const NOT_THE_KERNELS = /\[\d+\]: |\] \++ |\baudit: |command line/i;
const BANNER = /^.*Linux version \d/m;
const PANIC = /Kernel panic - not syncing/;
const LAST_WORDS = /Rebooting in \d+ seconds.*/g;
const TELLING_LINE =
  /(Kernel panic - not syncing|\bBUG[: ]|Oops:|general protection fault|RIP: ).*/;
const CRASH_TAIL = 2000;
const MAX_TELLING_LINES = 4;

/** The kernel's own lines of the console, or why there are none. The rest can hold secrets. */
export async function readConsole(cloud: Cloud, id: string | undefined): Promise<string> {
  if (!id) return '(not available: the node is no EC2 instance)';
  try {
    const output = await cloud.consoleOutput(id);
    return output
      .replace(/[^\n\t\P{Cc}]|\p{Cs}/gu, '')
      .split('\n')
      .flatMap((line) => STAMPED.exec(line)?.[1] ?? [])
      .filter((line) => !NOT_THE_KERNELS.test(line))
      .map(hideCredentials)
      .join('\n');
  } catch (error) {
    return `(not available: ${describeError(error)})`;
  }
}

/** How the boot before this one ended. The new boot's own messages would fill a plain tail. */
export function endOfLastBoot(output: string): { console: string; panic?: string[] } {
  const boots = output.split(BANNER);
  const latest = boots.at(-1) ?? '';
  // The console can lag, and a quiet kernel prints no banner.
  const boot = PANIC.test(latest) ? latest : (boots.at(-2) ?? latest);
  const ends = [...boot.matchAll(LAST_WORDS)].map((match) => match.index + match[0].length);
  const text = boot.slice(ends.at(-2), ends.at(-1));
  const tail = tailOf(text, CRASH_TAIL).trim();
  if (!PANIC.test(text)) return { console: tail };

  const telling = text
    .split('\n')
    .filter((line) => !line.includes('---[ end'))
    .flatMap((line) => TELLING_LINE.exec(line)?.[0] ?? [])
    .map((line) => oneLine(line, 200));
  const panic = telling.findLastIndex((line) => PANIC.test(line));
  const before = [...new Set(telling.slice(0, panic))].slice(1 - MAX_TELLING_LINES);
  return { console: tail, panic: [...before, ...telling.slice(panic, panic + 1)] };
}
