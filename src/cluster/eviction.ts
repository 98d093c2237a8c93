import { z } from 'zod';
import { SECOND } from '../support/duration.js';
import { type ApiClient, ApiError, PODS } from './api/index.js';
import type { Pod } from './model.js';
import type { Eviction, Refuser } from './port.js';

/** Each webhook may take 30 seconds and still let it pass. The server itself gives up at 60. */
const TIMEOUT = 65 * SECOND;

export async function evict(
  api: ApiClient,
  pod: Pod,
  { immediately = false, dryRun = false } = {},
): Promise<Eviction> {
  const { namespace, name, uid } = pod;
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name },
    deleteOptions: {
      preconditions: { uid },
      gracePeriodSeconds: immediately ? 0 : undefined,
      dryRun: dryRun ? ['All'] : undefined,
    },
  };
  try {
    const target = { ...PODS, namespace, name, subresource: 'eviction' };
    await api.create(target, body, z.unknown(), { timeout: TIMEOUT });
    return { result: 'accepted' };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (isGone(error)) return { result: 'gone' };
    const by = refuserOf(error);
    if (!by) throw error;
    const details = error.causes.map((cause) => cause.message).filter(Boolean);
    return { result: 'refused', by, message: [...new Set([error.message, ...details])].join(' ') };
  }
}

/** A 409 is the UID precondition, unless it is about a contended budget or comes from a webhook. */
function isGone(error: ApiError): boolean {
  if (isFromWebhook(error)) return false;
  return error.code === 404 || (error.code === 409 && !isContention(error));
}

/** A budget, a webhook and throttling can each answer 429. */
function refuserOf(error: ApiError): Refuser | undefined {
  const causes = error.causes.map(({ reason }) => reason);
  if (isFromWebhook(error)) return 'webhook';
  if (causes.includes('NamespaceTerminating')) return 'namespace';
  const namesBudget = /disruption ?budget/i.test([error.message, ...causes].join());
  if (namesBudget || error.code === 409) return 'budget';
  return error.code === 429 ? 'throttling' : undefined;
}

function isContention({ message }: ApiError): boolean {
  return / on poddisruptionbudget|the object has been modified/.test(message);
}

function isFromWebhook({ message }: ApiError): boolean {
  return /admission webhook|failed calling webhook|ValidatingAdmissionPolicy/.test(message);
}
