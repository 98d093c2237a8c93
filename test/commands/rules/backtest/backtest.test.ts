import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { backtest } from '../../../../src/commands/rules/backtest/backtest.js';
import { Prometheus } from '../../../../src/commands/rules/backtest/prometheus.js';
import { formatReport, toReport } from '../../../../src/commands/rules/backtest/report.js';
import { fineRange, readPeriod } from '../../../../src/commands/rules/backtest/time.js';
import { loadConfig } from '../../../../src/config/load.js';
import { DAY, MINUTE } from '../../../../src/support/duration.js';
import { freePort, serve } from '../../../lab/network.js';
import { alert, check, checkPaths, ruleFile, SHIPPED_FILES } from '../support.js';
import { prometheusWith } from './history.js';

const START = Date.parse('2025-03-01T00:00:00Z');
/** More than the 11,000 points that Prometheus returns for one query. */
const MINUTES = 12_000;
const FIRST_DAYS = 3000;

const during = (from, to) => (minute) => Number(minute >= from && minute < to);
const countOf = (times) => (minute) => times.filter((time) => time <= minute).length;
const early = (valueAt) => (minute) => (minute <= FIRST_DAYS ? valueAt(minute) : undefined);

const OUTAGES = { n1: [1438, 1450], n2: [500, 503], n5: [2000, 2020] };
Object.assign(OUTAGES, { n6: OUTAGES.n5, n7: OUTAGES.n5 });

const history = {
  'problem_counter{job="node-problem-detector",node="n0",reason="PodsOOMKilling"}': () => 0,
  'problem_counter{job="node-problem-detector",node="n0",reason="OOMKilling"}': countOf([
    100, 110, 700, 760, 11_500, 11_501,
  ]),
  'problem_counter{job="node-problem-detector",node="n3",reason="KernelOops"}': early(
    countOf([300, 320, 340]),
  ),
  'problem_counter{job="node-problem-detector",node="n19",reason="TaskHung"}': (minute) =>
    minute >= 205 && minute < 300 ? 2 : undefined,
  'problem_counter{job="node-problem-detector",node="n9",reason="TaskHung"}': (minute) =>
    minute >= 205 && minute < 300 ? 2 : undefined,
  'heat{node="n4",part="cpu"}': early((minute) => 50 + 40 * during(900, 920)(minute)),
  'heat{node="n8",part="gpu"}': early((minute) => 50 + 40 * during(1000, 1020)(minute)),
  // A failed scrape interrupts a series in the same way.
  'wear{node="n4"}': early((minute) => (minute === 610 ? 0 : during(600, 640)(minute))),
};
for (let index = 0; index < 20; index++) {
  const node = `node="n${index}"`;
  const pool = `label_eks_amazonaws_com_nodegroup="${index >= 5 && index < 9 ? 'gpu' : 'web'}"`;
  const sparse = (value) => (minute) => (minute % 4 === 0 ? value : undefined);
  history[`kube_node_created{job="kube-state-metrics",${node}}`] = sparse((START - DAY) / 1000);
  history[`kube_node_labels{${node},${pool}}`] = early(sparse(1));
  const outage = OUTAGES[`n${index}`];
  if (!outage) continue;
  const ready = `kube_node_status_condition{job="kube-state-metrics",${node},condition="Ready",status="true"}`;
  history[ready] = early((minute) => 1 - during(...outage)(minute));
}
history['kube_node_created{job="kube-state-metrics",node="n19"}'] = (minute) =>
  minute >= 200 ? (START + 200 * MINUTE) / 1000 : undefined;

let server;
beforeAll(async () => {
  server = await prometheusWith(history, START, MINUTES, ['--query.max-samples=20000']);
});
afterAll(() => server?.stop());

async function run(rules, from = 0, to = FIRST_DAYS, prometheus = new Prometheus(server.url)) {
  const period = { from: START + from * MINUTE, to: START + to * MINUTE, step: MINUTE };
  const setting = { prometheus, config: loadConfig(undefined), period, progress: () => {} };
  return toReport(await backtest(rules, setting));
}

const rulesOf = (...rules) => check(ruleFile(...rules)).rules;
const minuteOf = (time) => (Date.parse(time) - START) / MINUTE;
const storyOf = ({ alerts }) =>
  alerts.map((each) => `${minuteOf(each.firedAt)} ${each.node} ${each.step ?? each.reason}`);

describe('the shipped rules over eight days', () => {
  let report;
  beforeAll(async () => {
    const files = SHIPPED_FILES.filter((file) => /(faults|readiness)\.yaml$/.test(file));
    report = await run(checkPaths(files).rules, 0, MINUTES);
  });

  it('find each fault, also across pages, and leave short or scattered ones alone', () => {
    expect(storyOf(report)).toEqual([
      '110 n0 reboot',
      '340 n3 replace',
      '1441 n1 replace',
      ...['n5', 'n6', 'n7'].map((node) => `2003 ${node} the NotReady breaker is open`),
      '11501 n0 reboot',
    ]);
  });

  it("open the pool's breaker and not the cluster's", () => {
    expect(report.breakers).toMatchObject([{ pool: 'gpu', unhealthy: 3, size: 4, limit: 2 }]);
    expect(minuteOf(report.breakers[0].openedAt)).toBe(2000);
    expect(minuteOf(report.breakers[0].closedAt)).toBe(2025);
  });

  it('are reported with what is not known', () => {
    const text = formatReport(report);
    expect(text).toContain('would have started 4 repairs on 3 of 20 nodes');
    expect(text).toMatch(/2025-03-02T00:01:00Z +n1 +NotReady +9m +replace\n/);
    expect(text).toMatch(/NotReady +pool gpu +3 of 4, limit 2/);
    expect(text).toMatch(/NodeKernelOops: problem_counter.* has data for 25% of the range/);
    expect(text).toContain('so all count as opted in');
  });
});

it('counts the time that an alert was pending before the range', async () => {
  const report = await run(rulesOf(alert('heat > 80', {}, { for: '10m' })), 908, 915);
  expect(storyOf(report)).toEqual(['910 n4 reboot']);
  expect(report.alerts[0].resolvedAt).toBeNull();
});

describe('a break in an alert', () => {
  const storyWith = async (rest) =>
    storyOf(await run(rulesOf(alert('wear > 0', {}, rest)), 590, 700));

  it('is no relapse if it is within verify.settle', async () => {
    expect(await storyWith({})).toEqual(['600 n4 reboot']);
  });

  it("is no relapse if it is within the rule's settle", async () => {
    expect(await storyWith({ for: '5m', annotations: { settle: '6m30s' } })).toEqual([
      '605 n4 reboot',
    ]);
  });

  it('is a relapse if it is longer', async () => {
    expect(await storyWith({ for: '5m', annotations: { settle: '5m' } })).toEqual([
      '605 n4 reboot',
      '616 n4 the problem came back, and no step is left',
    ]);
  });
});

describe('recording rules that Prometheus never ran', () => {
  const recorded = [
    { record: 'part:heat', expr: 'max by (node, part) (heat) # note', labels: { unit: '$1.C' } },
    { record: 'part:excess', expr: 'part:heat - scalar(limit:heat)' },
    { record: 'limit:heat', expr: '80' },
  ];

  it.each([
    ['part:excess > 0', ['900 n4', '1000 n8']],
    ['part:heat{part="cpu", unit="$1.C"} > 80', ['900 n4']],
    ['part:heat{part!~"c.*"} > 80', ['1000 n8']],
    ['part:heat{part="c.u"} > 80', []],
    ['min_over_time(part:heat{part="cpu"}[4m30s]) > 80', ['904 n4']],
    ['part:heat offset 7m > 80', ['907 n4', '1007 n8']],
  ])('are computed for %s', async (expr, expected) => {
    const report = await run(rulesOf(...recorded, alert(expr)), 800, 1100);
    expect(storyOf(report)).toEqual(expected.map((each) => `${each} reboot`));
  });

  it('are named where they cannot be computed', async () => {
    const loop = { record: 'loop:x', expr: 'loop:x + 1' };
    const { unknowns } = await run(rulesOf(loop, alert('loop:x or other:x')), 0, 60);
    expect(unknowns).toContain('A: other:x has no data in this range.');
    expect(unknowns).toContainEqual(expect.stringContaining('loop:x depends on itself'));
  });
});

describe('the shipped recording rule, which the file does not define and Prometheus never ran', () => {
  const count = (reason, window) => {
    const faults = `node_remediator:faults{reason="${reason}"}`;
    return `${faults} - min_over_time(${faults}[${window}])`;
  };

  it.each([
    [`${count('OOMKilling', '30m')} >= 2`, ['110 n0']],
    [`${count('OOMKilling', '5m')} >= 2`, []],
    ['node_remediator:faults{reason="KernelOops"}', ['300 n3']],
    ['node_remediator:faults{reason="KernelOops"} offset 7m', ['307 n3']],
  ])('is computed for %s', async (expr, expected) => {
    const report = await run(rulesOf(alert(expr)), 0, 400);
    expect(storyOf(report)).toEqual(expected.map((each) => `${each} reboot`));
  });

  it('counts faults from before the first scrape on a new node only', async () => {
    const report = await run(rulesOf(alert(`${count('TaskHung', '30m')} >= 2`)), 0, 400);
    expect(storyOf(report)).toEqual(['205 n19 reboot']);
  });
});

describe('trouble', () => {
  const HOT = rulesOf(alert('heat > 80'));

  it('with an alert that names no node is told', async () => {
    const { unknowns } = await run(rulesOf(alert('max(heat) > 80')), 890, 910);
    expect(unknowns).toContain('A fired and is left out: A has no node label.');
  });

  it('with a query names the rule and the cause', async () => {
    await expect(run(rulesOf(alert('heat + on () heat')), 0, 60)).rejects.toMatchObject({
      message: 'r.yaml:4: Prometheus cannot evaluate A',
      cause: { message: expect.stringContaining('duplicate series') },
    });
  });

  it('with the address is named', async () => {
    const at = (url) => run(HOT, 0, 60, new Prometheus(url));
    await expect(at(`http://127.0.0.1:${await freePort()}`)).rejects.toThrow('ECONNREFUSED');
    await expect(at(`${server.url}/grafana`)).rejects.toThrow('answered 404, and not as');
    expect(() => new Prometheus('localhost:9090')).toThrow('expected a URL');
  });

  it('with credentials is named, and a token ends it', async () => {
    const gate = await serve((request, response) => {
      const allowed = request.headers.authorization === 'Bearer sesame';
      response.writeHead(allowed ? 200 : 401).end('{"status":"success","data":{"result":[]}}');
    });
    try {
      await expect(run(HOT, 0, 60, new Prometheus(gate.url))).rejects.toThrow('--token-file');
      const { unknowns } = await run(
        HOT,
        0,
        60,
        new Prometheus(gate.url, { token: () => 'sesame' }),
      );
      expect(unknowns).toContainEqual(expect.stringContaining("The cluster's size"));
    } finally {
      await gate.stop();
    }
  });
});

describe('the range', () => {
  const readRange = (options, now) => fineRange(readPeriod(options, now));

  it('shrinks to the history that there is, and gets a finer step', async () => {
    const period = { from: START - 30 * DAY, to: START + 1100 * MINUTE };
    const prometheus = new Prometheus(server.url);
    const setting = { prometheus, config: loadConfig(undefined), period, progress: () => {} };
    const report = toReport(await backtest(rulesOf(alert('heat > 80')), setting));
    expect(report).toMatchObject({ from: '2025-02-28T23:55:00Z', step: '30s', repairs: 2 });
    expect(report.unknowns[0]).toContain('Prometheus has data for 2% of the range');
  });

  it('is aligned to a step that suits its length', () => {
    const now = START + 1500;
    expect(readRange({ since: '30d' }, now)).toEqual({
      from: START - 30 * DAY + MINUTE,
      to: START,
      step: MINUTE,
    });
    expect(readRange({ since: '10m' }, now).step).toBe(1000);
    expect(readRange({ since: '2025-02-01', until: '27d' }, now).step).toBe(MINUTE);
  });

  it.each([
    [{ since: '30' }, '--since: expected 30d'],
    [{ since: '01/02/2025' }, '--since: expected 30d'],
    [{ since: '1d', until: '2d' }, 'must be before'],
    [{ since: '1d', step: '0s' }, '--step: expected'],
    [{ since: '1y', step: '1s' }, 'too many evaluations'],
  ])('%j is refused', (options, message) => {
    expect(() => readRange(options, START)).toThrow(message);
  });
});
