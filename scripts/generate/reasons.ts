import { loadConfig } from '../../src/config/load.js';
import { anyScene } from '../../src/policy/reasons/advice.js';
import { DRAINS } from '../../src/policy/reasons/drains.js';
import { ENDINGS, FAILURES } from '../../src/policy/reasons/endings.js';
import type { Entry } from '../../src/policy/reasons/entry.js';
import { adviceFor } from '../../src/policy/reasons/index.js';
import { LIMITS } from '../../src/policy/reasons/limits.js';
import { KARPENTER, MACHINES } from '../../src/policy/reasons/machines.js';
import { PROGRESS } from '../../src/policy/reasons/progress.js';
import { SCOPE } from '../../src/policy/reasons/scope.js';
import { table } from './tables.js';

function reasons(entries: Record<string, Entry>, withAdvice = true): string {
  const scene = anyScene(loadConfig(undefined));
  const advice = (reason: string): string =>
    adviceFor(reason, scene)
      .map(({ why, command }) => (command ? `${why}: \`${command}\`.` : `${why}.`))
      .join(' ') || 'Wait, or do nothing.';
  return table(
    ['Reason', 'Meaning', ...(withAdvice ? ['What to do'] : [])],
    Object.entries(entries).map(([reason, { meaning }]) => [
      `\`${reason}\``,
      meaning,
      ...(withAdvice ? [advice(reason)] : []),
    ]),
  );
}

/** The catalogue of reasons, as the reference shows it. */
export function reasonTables(): Record<string, string> {
  return {
    scope: reasons(SCOPE),
    limits: reasons(LIMITS),
    machines: reasons({ ...MACHINES, ...KARPENTER }),
    drains: reasons(DRAINS),
    failures: reasons(FAILURES),
    progress: reasons(PROGRESS, false),
    endings: reasons(ENDINGS, false),
  };
}
