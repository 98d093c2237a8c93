import { stringify } from 'yaml';
import { z } from 'zod';
import { REPORT_RESOURCE } from '../../src/reports/schema.js';
import { specSchema } from '../../src/reports/spec.js';
import { statusSchema } from '../../src/reports/status.js';

const { group, version, kind, plural } = REPORT_RESOURCE;

/** Kubernetes takes a subset of JSON Schema, and prunes unknown fields unless it is told to keep them. */
function structural(schema: z.ZodType, { keepsUnknown = false } = {}): object {
  const json = z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    override({ jsonSchema }) {
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (keepsUnknown && jsonSchema.properties)
        jsonSchema['x-kubernetes-preserve-unknown-fields'] = true;
      delete jsonSchema.propertyNames;
      delete jsonSchema.minimum;
      delete jsonSchema.maximum;
    },
  });
  return { ...json };
}

/** The migration needs the fields of earlier releases, and a status of theirs must stay valid. */
function statusOfAnyRelease(): object {
  const { format, repair, history, fence } = statusSchema.shape;
  const run = repair.unwrap().shape.steps.element.partial({ progress: true, calls: true });
  const anyRepair = repair.unwrap().extend({ steps: z.array(run).describe('The steps so far.') });
  const schema = statusSchema.extend({
    format: format.optional().describe(format.description ?? ''),
    repair: anyRepair.optional().describe(repair.description ?? ''),
    history: z
      .array(anyRepair)
      .optional()
      .describe(history.description ?? ''),
    fence: fence
      .unwrap()
      .partial()
      .optional()
      .describe(fence.description ?? ''),
  });
  return structural(schema.describe(statusSchema.description ?? ''), { keepsUnknown: true });
}

function column(name: string, jsonPath: string, extra: object = {}): object {
  return { name, type: 'string', jsonPath, ...extra };
}

export function generate(): Promise<Record<string, string>> {
  const definition = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      // Every report would go with it.
      annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false' },
    },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind, plural, singular: kind.toLowerCase(), shortNames: ['nir'] },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [
            column('Node', '.spec.nodeName'),
            column('Phase', '.status.phase'),
            column('Reason', '.status.reason'),
            column('Problem', '.spec.alerts[0].problem'),
            column('Since', '.status.since', { type: 'date' }),
            column('Instance', '.spec.instanceID', { priority: 1 }),
            column('Pool', '.spec.pool', { priority: 1 }),
            column('Message', '.status.message', { priority: 1 }),
          ],
          schema: {
            openAPIV3Schema: {
              type: 'object',
              description: "One machine's problems, and what node-remediator did about them.",
              required: ['spec'],
              properties: { spec: structural(specSchema), status: statusOfAnyRelease() },
            },
          },
        },
      ],
    },
  };
  const header = '# Generated from src/reports by `npm run generate`.\n';
  const text = header + stringify(definition, { aliasDuplicateObjects: false });
  return Promise.resolve({ [`deploy/chart/crds/${plural}.yaml`]: text });
}
