import fc from 'fast-check';
import { expect, it } from 'vitest';
import { configSchema } from '../../src/config/schema.js';
import { surveyFleet } from '../../src/policy/fleet/survey.js';
import { Headcount } from '../../src/repair/runtime/fleet.js';
import { alert, NOW, report } from '../history/reports.js';
import { node } from '../policy/preview/builders.js';

const config = configSchema.parse({ limits: { maxPerDay: '90%' } });
const NAMES = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];

const fields = fc.record({
  uid: fc.constantFrom('', '-again'),
  age: fc.constantFrom(0, 100_000, 3_600_000),
  ready: fc.constantFrom('True', 'True', 'Unknown'),
  deleting: fc.constantFrom(false, false, true),
  providerId: fc.constantFrom('aws:///z/i-0123456789abcdef0', 'eks-hybrid:///x', ''),
  labels: fc.record({
    'eks.amazonaws.com/nodegroup': fc.constantFrom('web', 'batch'),
    'topology.kubernetes.io/zone': fc.constantFrom('one', 'two'),
  }),
});
const change = fc.record({
  name: fc.constantFrom(...NAMES),
  to: fc.option(fields),
  reported: fc.subarray(NAMES, { maxLength: 3 }),
});

it('gives the census of a full count, after any changes to nodes and reports', () => {
  const property = fc.property(fc.array(change, { minLength: 20, maxLength: 40 }), (changes) => {
    const nodes = new Map();
    const cluster = { node: (name) => nodes.get(name), nodes: () => nodes.values() };
    const headcount = new Headcount(cluster, config);
    for (const [index, { name, to, reported }] of changes.entries()) {
      const now = NOW + index * 30_000;
      if (to) nodes.set(name, node(name, { ...to, uid: name + to.uid, createdAt: now - to.age }));
      else nodes.delete(name);
      headcount.nodeChanged(name);
      const sources = [{ fingerprint: 'f', startsAt: '', lastSeen: new Date(now).toISOString() }];
      const reports = reported.map((each) => report(each, [alert('OOMKilling', [1], { sources })]));

      const full = surveyFleet({ nodes: [...nodes.values()], reports, config, now });
      const counted = surveyFleet({ ...headcount.take(reports, now), reports, config, now });

      expect(counted.census).toEqual(full.census);
      expect(counted.dailyLimit).toBe(full.dailyLimit);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
