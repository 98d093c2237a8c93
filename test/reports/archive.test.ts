import { expect, it } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { describeVictims } from '../../src/history/sentences.js';
import { stillConsulted, toArchived } from '../../src/policy/retention.js';
import { ago, alert, killed, NOW, repair, report } from '../history/reports.js';

const OOM = 'OOMKilling';
const config = loadConfig(undefined);
const archive = (stored) => toArchived(stored, config, NOW);

it("remembers this week's victims for notices, and no older ones", () => {
  const on = (name, hours) =>
    report(name, [alert(OOM, [hours])], {
      victims: [killed('Deployment shop/cart', hours)],
      nodeGoneAt: ago(hours),
    });
  const [recent, old] = [on('b', 48), on('c', 200)].map(archive);

  expect(old.recentVictims).toBeUndefined();
  expect(describeVictims(on('a', 1), [OOM], NOW, [recent.recentVictims])[0]).toContain(
    '1 other node this week (b)',
  );
});

it.each([
  ['as far back as the fault was inherited', OOM, 120, ['b', 'c', 'd']],
  ['and none that had another problem', 'KernelOops', 120, ['c', 'd']],
  ['and none whose successor was well for a day', OOM, 140, ['c', 'd']],
])('keeps the predecessors of an instance, %s', (_, problem, hours, kept) => {
  const replaced = (name, by, what, at) =>
    report(name, [alert(what, [at])], {
      history: [repair(what, at, 'Repaired', { successorID: `i-${by}` })],
      nodeGoneAt: ago(at),
    });
  const archived = [
    replaced('a', 'b', OOM, 300),
    replaced('b', 'c', problem, hours),
    replaced('c', 'd', OOM, 110),
    replaced('d', 'e', OOM, 100),
  ].map(archive);
  const replacedBy = (id) => archived.find(({ successorID }) => successorID === id)?.replacement;

  const consulted = stillConsulted(archived, ['i-e'], { replacedBy }, config);

  expect([...consulted].map(({ name }) => name)).toEqual(kept);
});
