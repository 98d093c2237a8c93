import { describe, expect, it } from 'vitest';
import { joinEpisodes, toEpisode } from '../../../../src/commands/rules/backtest/episodes.js';
import { firingsOf } from '../../../../src/commands/rules/backtest/firings.js';
import { exportedName, Fleet } from '../../../../src/commands/rules/backtest/fleet.js';
import { replay } from '../../../../src/commands/rules/backtest/replay.js';
import { parseConfig } from '../../../../src/config/load.js';
import { DAY, MINUTE } from '../../../../src/support/duration.js';

const RANGE = { from: 0, to: 2 * DAY, step: MINUTE };
const POOL = 'eks.amazonaws.com/nodegroup';

function fleetOf(size, labelsOf = undefined, extra = []) {
  const names = Array.from({ length: size }, (_, index) => `n${index}`);
  const machines = names.map((node) => ({ node, created: -DAY, from: -DAY, to: Infinity }));
  const exported = (index) =>
    Object.fromEntries(Object.entries(labelsOf(index)).map(([k, v]) => [exportedName(k), v]));
  const labels = labelsOf && names.map((node, i) => [node, [{ from: 0, labels: exported(i) }]]);
  return new Fleet([...machines, ...extra], new Map(labels));
}

/** Each alert is a node's number, two minutes and labels. */
function play(alerts, { fleet = fleetOf(10), config = '' } = {}) {
  const settings = parseConfig(config, 'c');
  const episodes = alerts.map(([index, from, to, rest]) => {
    const labels = { node: `n${index}`, problem: 'P', remediation: 'reboot', ...rest };
    return toEpisode(labels.problem, { labels, from: from * MINUTE, to: to * MINUTE });
  });
  const past = { episodes: joinEpisodes(episodes, settings.verify.settle), outages: [], fleet };
  const result = replay(past, settings, RANGE);
  const story = result.decisions.map((each) =>
    each.step ? `${each.outcome} ${each.step} ${each.at / MINUTE}` : each.reason,
  );
  return { ...result, story };
}

const together = (count, from, to, labels = {}) =>
  Array.from({ length: count }, (_, index) => [index, from, to, labels]);

describe('a node', () => {
  const ladder = { remediation: 'reboot,replace' };

  it('climbs the ladder when its problem returns, and is then gone', () => {
    const alerts = [0, 100, 130, 150].map((from) => [0, from, from + 5, ladder]);
    expect(play(alerts).story).toEqual([
      'Repair reboot 0',
      'Repair reboot 100',
      'Repair replace 130',
      'already replaced',
    ]);
  });

  it('gets its actions as steps, and one that drains cures no other problem', () => {
    const config = 'actions: { flush: { job: { podTemplate: flush }, drain: true } }';
    const alerts = [
      [0, 0, 5, { remediation: 'flush,reboot' }],
      [0, 0, 5, { problem: 'Q', remediation: 'flush' }],
      [0, 0, 5, { problem: 'R', remediation: 'restart-ntp' }],
      [0, 30, 35, { remediation: 'flush,reboot' }],
    ];
    expect(play(alerts, { config }).story).toEqual([
      'Repair flush 0',
      'flush ran for P',
      'Repair restart-ntp 1',
      'Repair reboot 30',
    ]);
  });

  it('fails past the last step, and is held', () => {
    expect(play([0, 30, 60, 300].map((from) => [0, from, from + 5])).story).toEqual([
      'Repair reboot 0',
      'the problem came back, and no step is left',
      'limits.failedHold',
      'Repair reboot 300',
    ]);
  });

  it('that has failed halts its pool while the problem lasts', () => {
    const fleet = fleetOf(10, () => ({ [POOL]: 'a' }));
    const { story } = play(
      [
        [0, 0, 5],
        [0, 20, 40],
        [1, 25, 30],
        [2, 35, 50],
      ],
      { fleet },
    );
    expect(story.slice(2)).toEqual(['the pool is halted by the failure on n0', 'Repair reboot 40']);
  });

  it('that reuses a name inherits nothing, and has its grace', () => {
    const successor = { node: 'n0', created: 20 * MINUTE, from: 20 * MINUTE, to: Infinity };
    const alerts = [0, 20].map((from) => [0, from, from + 5, { remediation: 'replace' }]);
    const { story } = play(alerts, { fleet: fleetOf(10, undefined, [successor]) });
    expect(story).toEqual(['Repair replace 0', 'Repair replace 22']);
  });

  it('gets one repair for alerts that overlap, the strongest', () => {
    const alerts = [
      [0, 0, 9],
      [0, 1, 10],
      [0, 0, 9, { problem: 'Q', remediation: 'replace' }],
    ];
    expect(play(alerts).story).toEqual(['already replaced', 'Repair replace 0']);
  });

  it.each([
    ['notify,reboot', 5, 'the rule only notifies'],
    ['notify,reboot', 15, 'Repair reboot 10'],
    ['cordon,replace', 5, 'Repair cordon 0'],
    ['cordon,replace', 60, 'Repair replace 10'],
  ])('whose %s fires for %i minutes gets: %s', (remediation, minutes, expected) => {
    expect(play([[0, 0, minutes, { remediation }]]).story).toEqual([expected]);
  });

  it("waits for its own pool's verify.timeout", () => {
    const settings = {
      fleet: fleetOf(10, () => ({ [POOL]: 'gpu' })),
      config: 'pools: { gpu: { verify: { timeout: 30m } } }',
    };
    expect(play([[0, 0, 60, { remediation: 'cordon,replace' }]], settings).story).toEqual([
      'Repair replace 30',
    ]);
  });

  it('of Karpenter is left alone', () => {
    const fleet = fleetOf(10, () => ({ 'karpenter.sh/nodepool': 'default' }));
    expect(play([[0, 0, 5]], { fleet }).story).toEqual(['it is a Karpenter node']);
  });

  it.each([
    ['ec2', 'reboot,replace', '', 'Repair reboot 0'],
    ['ec2', 'reboot', 'forbid: { pools: { default: [reboot] } }', 'reboot is forbidden'],
    ['ec2', 'replace', 'replace: { oldInstance: keep }', 'replace is forbidden'],
    ['auto', 'restart-kubelet,reboot,replace', '', 'Repair replace 0'],
    ['auto', 'reboot,replace', 'dryRun: true', 'DryRun replace 0'],
    ['auto', 'reboot', '', 'reboot cannot run there'],
  ])('of a NodePool on %s, with %s and %j, gets: %s', (type, remediation, more, expected) => {
    const labels = { 'karpenter.sh/nodepool': 'default', 'eks.amazonaws.com/compute-type': type };
    const settings = {
      fleet: fleetOf(10, () => labels),
      config: `karpenter: { enabled: true }\n${more}`,
    };
    expect(play([[0, 0, 5, { remediation }]], settings).story).toEqual([expected]);
  });

  it("of a NodePool opens that pool's breaker", () => {
    const fleet = fleetOf(40, (index) => ({ 'karpenter.sh/nodepool': index < 4 ? 'gpu' : 'web' }));
    const { breakers } = play(together(3, 0, 5), { fleet, config: 'karpenter: { enabled: true }' });
    expect(breakers).toMatchObject([{ scope: 'pool', name: 'gpu' }]);
  });

  it.each([
    [
      { problem: 'NotReady', remediation: 'replace' },
      'limits: { maxConcurrent: 0 }',
      'Repair replace 0',
    ],
    [
      { approval: 'required', remediation: 'restart-kubelet,reboot' },
      '',
      'Repair restart-kubelet 0',
    ],
    [{ dry_run: 'true' }, '', 'DryRun reboot 0'],
    [{}, 'dryRun: true', 'DryRun reboot 0'],
    [{ approval: 'required' }, '', 'NeedsApproval reboot 0'],
    [{ remediation: 'notify' }, '', 'the rule only notifies'],
    [ladder, 'forbid: { cluster: [reboot] }', 'reboot is forbidden'],
    [{}, 'forbid: { pools: { a: [reboot] } }', 'reboot is forbidden'],
    [{}, 'limits: { maxConcurrent: 0 }', 'limits.maxConcurrent'],
    [{}, 'nodes: { optIn: teamName=db }', 'not opted in'],
    [{}, 'nodes: { optOut: teamName=web }', 'opted out'],
    [{ node_selector: 'teamName!=web' }, '', 'outside node_selector'],
    [{ node_selector: 'unexported=yes' }, '', 'Repair reboot 0'],
  ])('with %j and "%s" gets: %s', (labels, config, expected) => {
    const fleet = fleetOf(10, () => ({ [POOL]: 'a', teamName: 'web' }));
    expect(play([[0, 0, 5, labels]], { fleet, config }).story).toEqual([expected]);
  });
});

describe('a breaker', () => {
  it.each([
    [2, 2, '', 0],
    [3, 4, '', 1],
    [4, 24, '', 0],
    [5, 24, '', 1],
    [5, 10, 'limits: { maxUnhealthy: 50% }', 0],
    [2, 10, 'limits: { maxUnhealthy: 1 }', 0],
    [4, 100, 'limits: { maxUnhealthy: 3 }', 1],
  ])('for %i sick of %i with "%s" opens %i times', (sick, size, config, expected) => {
    const { breakers } = play(together(sick, 0, 30), { fleet: fleetOf(size), config });
    expect(breakers).toHaveLength(expected);
  });

  it('lets only what is still open through after its cooldown, and spares other problems', () => {
    const { story, breakers } = play([
      ...together(3, 0, 10),
      [3, 1, 30],
      [4, 2, 5, { problem: 'Q' }],
    ]);
    expect(breakers).toMatchObject([{ from: 0, to: 15 * MINUTE, unhealthy: 4, limit: 2 }]);
    expect(story.slice(2)).toEqual([
      'the P breaker is open',
      'Repair reboot 15',
      'Repair reboot 2',
    ]);
  });

  it('for NotReady stops every problem', () => {
    const { story } = play([...together(3, 0, 10, { problem: 'NotReady' }), [5, 2, 5]]);
    expect(story.at(-1)).toBe('the NotReady breaker is open');
  });

  it('of a pool leaves other pools alone', () => {
    const fleet = fleetOf(50, (index) => ({ [POOL]: index < 4 ? 'small' : 'large' }));
    const { story, breakers } = play([...together(3, 0, 10), [9, 2, 5]], { fleet });
    expect(breakers).toMatchObject([{ scope: 'pool', name: 'small', unhealthy: 3, size: 4 }]);
    expect(story.slice(2)).toEqual(['the P breaker is open', 'Repair reboot 2']);
  });

  it('of a rule on trial holds up no real repair', () => {
    const { story } = play([...together(3, 0, 10, { dry_run: 'true' }), [5, 2, 5]]);
    expect(story.slice(2)).toEqual(['the P (dry run) breaker is open', 'Repair reboot 2']);
  });

  it('does not count alerts that only notify', () => {
    expect(play(together(9, 0, 10, { remediation: 'notify' })).breakers).toEqual([]);
  });
});

it('keeps to the interval and the daily cap', () => {
  const alerts = [0, 0, 10, 20, 30, 40, 1435].map((from, index) => [index, from, from + 8]);
  expect(play(alerts).story).toEqual([
    ...[0, 1, 10, 20, 30].map((minute) => `Repair reboot ${minute}`),
    'limits.maxPerDay',
    'Repair reboot 1440',
  ]);
});

it.each([
  ['xxx.xxxx', 3, 0, ['7-8']],
  ['xx.x', 0, 0, ['0-2', '3-4']],
  ['xxxx', 1.5, 0, ['2-4']],
  ['xxx..x....x', 2, 2, ['2-8']],
])('%s with for %d and keep_firing_for %d fires %j', async (chart, wait, keep, expected) => {
  const pages = [...chart].map((mark, minute) =>
    mark === 'x' ? [{ metric: { node: 'a' }, values: [[minute * 60, '1']] }] : [],
  );
  const rule = { labels: {}, for: wait * MINUTE, keepFiringFor: keep * MINUTE };
  const firings = await firingsOf(rule, pages, RANGE);
  expect(firings.map(({ from, to }) => `${from / MINUTE}-${to / MINUTE}`)).toEqual(expected);
});
