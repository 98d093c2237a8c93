import type { ApiClient } from '../../cluster/api/client.js';
import { hasCode } from '../../cluster/api/errors.js';
import { REPORTS } from '../../reports/listing.js';
import { REPORT_RESOURCE, storedReport, type Report } from '../../reports/schema.js';
import type { Spec } from '../../reports/spec.js';
import { UserError } from '../../support/errors.js';
import { oneLine } from '../../support/text.js';
import { warn } from '../../terminal/text.js';
import type { ClusterState } from '../cluster-state.js';

const MAX_REASON_LENGTH = 300;

export const OLD_CRD =
  'because its CRD is older than this command; ' +
  'run: kubectl apply --server-side --force-conflicts -f deploy/chart/crds/';

export function readReason(text: string): string {
  const reason = oneLine(text, MAX_REASON_LENGTH);
  if (reason === '')
    throw new UserError('--reason is empty; say why, for whoever reads the report');
  return reason;
}

/** Creates the report if it was never stored. An older CRD drops the field without an error. */
export async function writeRequests(
  api: ApiClient,
  { metadata: { name, resourceVersion }, spec }: Report,
  requests: NonNullable<Spec['requests']>,
): Promise<void> {
  const patch = (): Promise<Report> =>
    api.mergePatch({ ...REPORTS, name }, { spec: { requests } }, storedReport);
  const body = {
    apiVersion: REPORTS.apiVersion,
    kind: REPORT_RESOURCE.kind,
    metadata: { name },
    spec: { ...spec, requests },
  };
  const stored = await (resourceVersion
    ? patch()
    : api.create(REPORTS, body, storedReport).catch((error: unknown) => {
        if (hasCode(error, 409)) return patch();
        throw error;
      }));
  if (Object.keys(requests).every((key) => key in (stored.spec.requests ?? {}))) return;
  throw new UserError(`the cluster dropped the request, ${OLD_CRD}`);
}

export function warnOfStandstill({ leader, pause }: ClusterState): void {
  if (leader.state === 'none') warn('no receiver leads, so nothing happens until one does');
  if (pause.paused) warn(`repairs are ${pause.message}`);
}
