import { z } from 'zod';
import { hasCode, PRIORITY_CLASSES } from '../../../cluster/api/index.js';
import { PLACEHOLDER } from '../../../cluster/workload.js';
import { broken, ok, OutOfSight, type Finding } from '../finding.js';
import type { Inspection } from '../inspection.js';

const RESTORE = 'Restore it with `helm upgrade`, or from deploy/manifests/receiver.yaml.';

const priorityClass = z.object({ preemptionPolicy: z.string().optional() });

export async function checkPlaceholders({ api, inPodCommand }: Inspection): Promise<Finding> {
  const found = await api
    .get({ ...PRIORITY_CLASSES, name: PLACEHOLDER }, priorityClass)
    .catch((error: unknown) => {
      throw hasCode(error, 403) ? new OutOfSight(error.message, inPodCommand) : error;
    });
  const subject = `the PriorityClass ${PLACEHOLDER}`;
  if (!found) return broken(`${subject} is missing, so no room can be made`, RESTORE);
  if (found.preemptionPolicy === 'Never') return ok(`${subject} preempts nothing`);
  return broken(`${subject} lets a placeholder preempt other pods`, `Delete it. ${RESTORE}`);
}
