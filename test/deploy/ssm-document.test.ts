import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { RESTARTS } from '../../src/policy/steps/registry.js';
import { runWithStandIns } from './stand-ins.js';

const document = parse(
  readFileSync(new URL('../../deploy/aws/ssm-document.yaml', import.meta.url), 'utf8'),
);

function send(action, programs) {
  const script = document.mainSteps[0].inputs.runCommand.join('\n');
  return runWithStandIns(['/bin/sh', '-c', script.replaceAll('{{ action }}', action)], programs);
}

/** A unit is active once restarted, unless it `dies`. */
function systemctl({ active = '', enabled = '', requires = '', restart = 0, dies = false } = {}) {
  return `
    listed() { case " $2 " in *" $1 "*) return 0 ;; *) return 3 ;; esac; }
    case $1 in
      show) echo "Requires=${requires}" ;;
      restart) exit ${restart} ;;
      start) ;;
      is-enabled) listed "$3" "${enabled}" ;;
      is-active)
        grep -qx "systemctl restart $3" "$CALLS" && exit ${dies ? 3 : 0}
        listed "$3" "${active}" ;;
      *) exit 1 ;;
    esac`;
}

const restarted = ({ calls }) =>
  calls.flatMap((call) => /^systemctl restart (.*)/.exec(call)?.[1] ?? []);

it('takes one parameter, which allows exactly the restart steps', () => {
  expect(Object.keys(document.parameters)).toEqual(['action']);
  expect(document.parameters.action.allowedValues).toEqual([...RESTARTS]);
});

it('runs nothing for another action', () => {
  expect(send('reboot', { systemctl: systemctl() })).toMatchObject({
    status: 1,
    stderr: 'unknown action',
    calls: [],
  });
});

describe('restarts', () => {
  it.each([
    ['restart-kubelet', 'kubelet', {}],
    ['restart-runtime', 'containerd', {}],
    ['restart-runtime', 'containerd', { active: 'docker', requires: 'containerd.service' }],
    ['restart-runtime', 'docker', { active: 'containerd docker', requires: 'docker.service' }],
    ['restart-runtime', 'docker', { active: 'containerd', enabled: 'docker' }],
    ['restart-ntp', 'chronyd', { enabled: 'chronyd' }],
    ['restart-ntp', 'ntpd', { active: 'ntpd', enabled: 'chronyd ntpd' }],
  ])('%s restarts only %s given %j', (action, unit, host) => {
    const run = send(action, { systemctl: systemctl(host) });
    expect(run).toMatchObject({ status: 0, stdout: `restarted ${unit}` });
    expect(restarted(run)).toEqual([unit]);
  });

  it('starts the kubelet after the runtime, which may have stopped it', () => {
    const run = send('restart-runtime', {
      systemctl: systemctl({ requires: 'containerd.service' }),
    });
    expect(run.status).toBe(0);
    expect(run.calls.at(-1)).toBe('systemctl start kubelet');
  });

  it('lifts the start limit first', () => {
    expect(send('restart-kubelet', { systemctl: systemctl() }).calls.slice(0, 2)).toEqual([
      'systemctl reset-failed kubelet',
      'systemctl restart kubelet',
    ]);
  });

  it.each([
    ['restart-kubelet', { restart: 1 }, 'could not restart kubelet'],
    ['restart-kubelet', { dies: true }, 'kubelet is not running after its restart'],
    ['restart-ntp', {}, 'no time service is enabled'],
  ])('%s fails given %j', (action, host, stderr) => {
    expect(send(action, { systemctl: systemctl(host) })).toMatchObject({ status: 1, stderr });
  });
});

describe('prune-sandboxes', () => {
  const crictl = (notReady) => `
    case "$*" in
      "pods --state NotReady --quiet") for id in ${notReady}; do echo $id; done ;;
      pods*) echo ready ;;
      "rmp stuck" | *" gone") exit 1 ;;
    esac`;
  const removals = ({ calls }) => calls.filter((call) => call.startsWith('crictl rmp'));

  it('removes only sandboxes that are not ready, and without force', () => {
    const run = send('prune-sandboxes', { crictl: crictl('one two') });
    expect(run).toMatchObject({ status: 0, stdout: 'sandboxes removed: 2' });
    expect(removals(run)).toEqual(['crictl rmp one', 'crictl rmp two']);
  });

  it.each(['', 'gone'])('succeeds with nothing left to remove (%j)', (notReady) => {
    expect(send('prune-sandboxes', { crictl: crictl(notReady) })).toMatchObject({
      status: 0,
      stdout: 'sandboxes removed: 0',
    });
  });

  it('goes on past a sandbox that will not go, then fails', () => {
    expect(send('prune-sandboxes', { crictl: crictl('stuck two') })).toMatchObject({
      status: 1,
      stdout: 'sandboxes removed: 1',
      stderr: 'sandboxes that could not be removed: 1',
    });
  });

  it.each([
    [undefined, 'crictl is not installed'],
    ['exit 1', 'could not list sandboxes'],
  ])('says why it cannot start (crictl: %j)', (body, stderr) => {
    expect(send('prune-sandboxes', { crictl: body })).toMatchObject({ status: 1, stderr });
  });
});
