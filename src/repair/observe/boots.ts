import type { Node } from '../../cluster/model.js';
import { optIn } from '../../policy/guards/scope.js';
import { repairsOf } from '../../reports/history.js';
import { toTimestamp } from '../../support/clock.js';
import type { Pass } from '../runtime/pass.js';
import { endOfLastBoot, readConsole } from './console.js';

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
    const boots = fresh.map((boot) => ({
      id: boot.id,
      at: toTimestamp(boot.at),
      ...(boot === seen.at(-1) ? ending : {}),
    }));
    status.unplannedBoots = [...(status.unplannedBoots ?? []), ...boots].slice(-MAX_BOOTS);
    status.unplannedBootCount = (status.unplannedBootCount ?? 0) + fresh.length;
  }
  pass.afterSave(() => services.boots.recorded(name, seen));
}
