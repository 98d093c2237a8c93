import { z } from 'zod';
import { flag } from '../../../config/values.js';
import { decode } from '../../../files/decode.js';
import { parseLeniently } from '../../../files/lenient.js';
import { kindOf, objectsIn } from '../../../files/objects.js';
import {
  entriesOf,
  errorAt,
  field,
  itemsOf,
  type Place,
  textOf,
  type Tree,
} from '../../../files/tree.js';
import { minutes } from './entry.js';
import { type Policy, warn } from './policy.js';
import { readVersion1 } from './version1.js';
import { readVersion2 } from './version2.js';

/** npd-node-replace spells it so. */
const GRACE_VARIABLE = 'NODE_DOULBE_CHECK_GRACE_TIME';

const valuesSchema = z.object({ create: flag.prefault(true) });
const envSchema = z.object({ nodeDoubleCheckGraceTime: minutes(0).optional() });
const variableSchema = z.object({ value: minutes(0) });

/** Finds the policy in JSON, Helm values, a ConfigMap, a ToleranceConfig or a list of objects. */
export function readPolicy(documents: Tree[], file: string): Policy {
  const policy: Policy = { tolerances: [], notReadyResponses: [], warnings: [] };
  const objects = objectsIn(documents);
  const [collection, second] = objects.flatMap(collectionsIn);
  const lists = objects.flatMap((tree) => entryListIn(tree, policy) ?? []);
  const rival = second ?? (collection && lists[0]);
  if (rival) throw errorAt(rival, 'a second policy starts here; import one at a time');
  if (collection) readVersion1(collection, policy);
  readVersion2(lists.flatMap(itemsOf), policy);
  if (lists[0]) warn(policy, lists[0], 'only nodes that match nodes.optIn are touched; label them');
  if (lists[1]) warn(policy, lists[1], 'these entries are taken to come after those above');
  for (const tree of objects) readEnvironment(tree, policy);
  if (policy.tolerances.length > 0 || policy.notReadyGrace !== undefined) return policy;
  throw nothingToImport(collection ?? lists[0], file);
}

function nothingToImport(policy: Place | undefined, file: string): Error {
  if (policy) return errorAt(policy, 'this policy has no tolerance to import');
  return errorAt(
    { file, line: 1 },
    'expected "tolerancecollection", Helm values with "toleranceConfig", their ConfigMap, ' +
      'or a ToleranceConfig',
  );
}

function collectionsIn(tree: Tree): Tree[] {
  const holders =
    kindOf(tree) === 'configmap'
      ? entriesOf(field(tree, 'data'))
          .map(({ value }) => value)
          .filter((value) => /tolerancecollection/i.test(textOf(value) ?? ''))
      : itemsOf(field(field(tree, 'toleranceConfig'), 'toleranceJson'));
  const inner = holders.flatMap((each) =>
    each.kind === 'text' ? parseLeniently(each.text, each.file, each.line) : [each],
  );
  const bare = inner.find((each) => !field(each, 'tolerancecollection'));
  if (bare) throw errorAt(bare, 'expected "tolerancecollection" here');
  return [tree, ...inner].flatMap((each) => field(each, 'tolerancecollection') ?? []);
}

function entryListIn(tree: Tree, policy: Policy): Tree | undefined {
  if (kindOf(tree) === 'toleranceconfig') return field(field(tree, 'spec'), 'configs');
  const values = field(tree, 'toleranceConfig');
  const list = field(values, 'configs');
  if (values && list && !decode(values, valuesSchema).create) {
    warn(policy, values, 'create is false, so these entries may not be the ones in use');
  }
  return list;
}

/** The charts nest `env` differently, and a Deployment holds it as a list. */
function readEnvironment(tree: Tree, policy: Policy): void {
  if (tree.kind === 'list') for (const item of tree.items) readEnvironment(item, policy);
  const grace = decodeGrace(tree);
  if (grace !== undefined && grace !== (policy.notReadyGrace ?? grace)) {
    throw errorAt(tree, 'a second, different NotReady grace time; keep one of them');
  }
  policy.notReadyGrace ??= grace;
  const topic = field(tree, 'snsTopicArn');
  if (topic && textOf(topic)) {
    warn(policy, topic, 'snsTopicArn is no part of a rule; give it to the node-remediator chart');
  }
  for (const { value } of entriesOf(tree)) readEnvironment(value, policy);
}

function decodeGrace(tree: Tree): number | undefined {
  if (tree.kind !== 'map') return undefined;
  if (textOf(field(tree, 'name')) === GRACE_VARIABLE) return decode(tree, variableSchema).value;
  return decode(tree, envSchema).nodeDoubleCheckGraceTime;
}
