import { groupBy } from '../../support/collections.js';
import { asksForRepair } from '../alerts.js';
import type { Attempt, Problem } from '../problem.js';
import type { Spec } from '../spec.js';
import { callsOf, hasCordoned, type OldRepair, type OldStatus } from './old-shape.js';

/** Earlier releases worked a problem's place on its ladder out from these marks and the history. */
export function problemsOf(
  spec: Spec,
  status: OldStatus,
  repairs: OldRepair[],
): Problem[] | undefined {
  const demands = [
    ...spec.alerts.filter(asksForRepair),
    ...(status.held ?? []),
    ...repairs.map(({ cause }) => cause),
  ];
  const problems = [...groupBy(demands, ({ problem }) => problem)].flatMap(
    ([name, rules]): Problem[] => {
      const own = repairs.filter(
        ({ cause, ending }) => cause.problem === name && ending?.outcome !== 'DryRun',
      );
      const marks = (status.handled ?? []).filter(
        ({ key, served }) => served && rules.some((each) => each.key === key),
      );
      if (own.length + marks.length === 0) return [];
      // A person's request set this time too, and no longer erases what was tried.
      const counted = own.filter(({ endedAt }) => !endedAt || endedAt > (status.retriedAt ?? ''));
      const last = counted.at(-1);
      const isMarkedCured = marks.some(({ cured }) => cured);
      const isCure = ({ ending }: OldRepair): boolean => ending?.outcome === 'Repaired';
      const cure =
        counted.findLast(isCure) ?? (isMarkedCured ? repairs.findLast(isCure) : undefined);
      const hasFailed =
        last?.ending?.outcome === 'Failed' || last?.steps.at(-1)?.outcome === 'Failed';
      const state = ((): Problem['state'] => {
        if (last && !last.ending) return 'Open';
        if (marks.some(({ vetoed }) => vetoed)) return 'Vetoed';
        if (last && isCure(last)) return last.returnedAt ? 'Open' : 'Cured';
        if (hasFailed && marks.some(({ cured }) => !cured)) return 'Failed';
        return isMarkedCured && hasFailed ? 'Cured' : 'Open';
      })();
      const served = marks.filter(({ cured }) => !cured || state === 'Cured');
      const { follows } = status.repair ?? {};
      return [
        {
          name,
          state,
          episodes: Object.fromEntries(
            served.map(({ key, served: startsAt = '' }) => [key, startsAt]),
          ),
          tried: counted.flatMap(attemptsOf).at(-1),
          curedAt: cure?.steps.at(-1)?.endedAt,
          cordon: cordonOf(name, status, own),
          reason: state === 'Failed' ? last?.ending?.reason : undefined,
          pendingFailure: follows?.problem === name ? follows : undefined,
        },
      ];
    },
  );
  return problems.length > 0 ? problems.sort((a, b) => a.name.localeCompare(b.name)) : undefined;
}

function attemptsOf({ id, cause, rung, startedAt, steps }: OldRepair): Attempt[] {
  const attempts = steps.flatMap((run): Attempt[] => {
    const { step, stage, outcome, sentAt, endedAt, stageSince: judgedFrom } = run;
    const isJudged =
      outcome !== 'Stopped' &&
      (outcome !== 'Failed' || sentAt !== undefined || stage === 'Holding');
    if (!endedAt || (step === 'replace' ? outcome !== 'Succeeded' : !isJudged && !sentAt))
      return [];
    return [
      {
        step,
        repair: id,
        sentAt,
        judgedFrom,
        endedAt,
        unjudged: isJudged ? undefined : callsOf(run),
      },
    ];
  });
  // It began above the foot of its ladder, for a step that another repair had tried.
  const below = attempts.length === 0 && steps[0] && cause.ladder[rung - 1];
  return below ? [{ step: below, judgedFrom: startedAt, endedAt: startedAt }] : attempts;
}

function cordonOf(name: string, { failure }: OldStatus, own: OldRepair[]): Problem['cordon'] {
  const last = own.findLast(({ steps }) => steps.length > 0);
  const isFailed = failure?.problem === name && !failure.clearedAt;
  if (isFailed && failure.cordonDue) return 'Lifted';
  if (!last || !hasCordoned(last) || last.ending?.outcome === 'Cancelled') return undefined;
  if (isFailed || !last.ending) return 'Placed';
  const run = last.steps.at(-1);
  const goesOn =
    last.ending.outcome === 'Superseded' && (run?.stage === 'Holding' || run?.parkedAt);
  return goesOn ? 'Placed' : 'Lifted';
}
