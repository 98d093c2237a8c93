import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { runWithStandIns } from '../stand-ins.js';
import { DETECTOR, monitors } from './monitors.js';

const rules = monitors.filter(({ plugin }) => plugin === 'custom').flatMap(({ rules }) => rules);

const NSENTER = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"';

function run(script, args, programs) {
  const command = [join(DETECTOR, 'checks', script), ...args];
  const result = runWithStandIns(command, { nsenter: NSENTER, ...programs });
  return { ...result, condition: ['False', 'True'][result.status] ?? 'Unknown' };
}

/** Runs the check of a condition as its monitor says, on a host that has only these programs. */
function check(condition, programs) {
  const { path, args = [] } = rules.find((rule) => rule.condition === condition);
  return run(basename(path), args, programs);
}

function table(condition, rows) {
  it.each(rows)(`${condition} is %s when %s`, (expected, _, programs) => {
    const result = check(condition, programs);
    expect(result.condition, result.stdout + result.stderr).toBe(expected);
    expect(result.stdout).not.toBe('');
  });
}

const says = (text, status = 0) => `printf '%s\\n' '${text}'; exit ${status}`;

/** Units are given as `state`, or as `state/disabled`. */
function systemd(units, kubeletRequires = '') {
  const cases = Object.entries(units).map(([unit, value]) => {
    const [state, file = 'enabled'] = value.split('/');
    return `${unit}) ${says(`LoadState=loaded\nActiveState=${state}\nUnitFileState=${file}`)} ;;`;
  });
  return `
    case "$*" in *Requires*) ${says(`Requires=${kubeletRequires}`)} ;; esac
    case $2 in ${cases.join('\n')}
      *) ${says('LoadState=not-found\nActiveState=inactive\nUnitFileState=')} ;;
    esac`;
}

/** Holds lines by their age in seconds, and honours --since and --until. */
function journal(entries) {
  const lines = entries.map(
    ([age, line]) => `[ ${age} -gt $since ] || [ ${age} -lt $until ] || echo '${line}'`,
  );
  return `
    until=0
    for option; do
      value=\${option#*=-}
      case $option in
        --since=*min) since=$((\${value%min} * 60)) ;;
        --since=*) since=\${value%s} ;;
        --until=*) until=\${value%s} ;;
      esac
    done
    ${lines.join('\n')}`;
}

const every = (step, from, to, line) =>
  Array.from({ length: (to - from) / step + 1 }, (_, index) => [from + index * step, line]);

describe.each(rules.map(({ condition }) => condition))('%s', (condition) => {
  it("is Unknown where the host's programs are missing", () => {
    expect(check(condition, {}).condition).toBe('Unknown');
  });

  it('is Unknown where the host cannot be entered', () => {
    const nsenter = says('nsenter: reassociate to namespace failed: Operation not permitted', 1);
    expect(check(condition, { nsenter }).condition).toBe('Unknown');
  });
});

describe('services', () => {
  const kubelet = (curl, state) => ({ curl, systemctl: systemd(state ? { kubelet: state } : {}) });
  table('KubeletUnhealthy', [
    ['False', 'it answers', kubelet(says('ok'))],
    ['True', 'it hangs', kubelet('exit 28', 'active')],
    ['True', 'it answers with an error', kubelet('exit 22', 'active')],
    ['True', 'it has stopped', kubelet('exit 7', 'inactive')],
    ['True', 'it has stopped and was never enabled', kubelet('exit 7', 'inactive/disabled')],
    ['True', 'it is between crashes', kubelet('exit 7', 'activating')],
    ['Unknown', 'it runs with its health port elsewhere', kubelet('exit 7', 'active')],
    ['Unknown', 'systemd does not run it', kubelet('exit 7')],
  ]);

  const late = says('ctr: failed to dial: context deadline exceeded', 1);
  const containerd = (ctr, state, test = '') => ({
    ctr,
    test,
    systemctl: systemd({ containerd: state }),
  });
  const neverEnabled = (requires) => ({
    ctr: late,
    systemctl: systemd({ containerd: 'inactive/disabled' }, requires),
  });
  const both = (requires, docker) => ({
    ctr: '',
    docker,
    systemctl: systemd({ containerd: 'active', docker: 'active' }, requires),
  });
  table('ContainerRuntimeUnhealthy', [
    ['False', 'containerd answers', containerd('', 'active')],
    ['True', 'containerd hangs', containerd(late, 'active')],
    ['True', 'containerd has failed', containerd('exit 1', 'failed')],
    ['True', "the kubelet's containerd has stopped", neverEnabled('containerd.service')],
    ['Unknown', 'a containerd is merely installed', neverEnabled('crio.service')],
    ['Unknown', 'its socket is elsewhere', containerd(late, 'active', 'exit 1')],
    ['Unknown', 'access is denied', containerd(says('permission denied', 1), 'active')],
    ['Unknown', 'there is no ctr', containerd(undefined, 'active')],
    ['True', "the kubelet's Docker hangs", both('docker.service', 'exit 124')],
    [
      'False',
      'a Docker that the kubelet does not use hangs',
      both('containerd.service', 'exit 124'),
    ],
  ]);

  table('SystemdOffline', [
    ['False', 'it answers', { systemctl: says('Version=252') }],
    ['True', 'systemctl never returns', { systemctl: 'exec sleep 60' }],
    ['True', 'it refuses', { systemctl: says('Failed to connect to bus: Connection refused', 1) }],
    ['Unknown', 'access is denied', { systemctl: says('Failed to connect: Access denied', 1) }],
  ]);

  const chrony = (leap) => ({
    systemctl: systemd({ chronyd: 'active' }),
    chronyc: says(`Stratum : 4\nLeap status : ${leap}`),
  });
  table('NTPProblem', [
    ['False', 'chrony follows a source', chrony('Normal')],
    ['True', 'chrony has no source', chrony('Not synchronised')],
    ['True', 'chrony has stopped', { systemctl: systemd({ chronyd: 'inactive' }) }],
    ['False', 'ntpd runs instead', { systemctl: systemd({ chronyd: 'failed', ntpd: 'active' }) }],
    ['Unknown', 'none is enabled', { systemctl: systemd({ chronyd: 'inactive/disabled' }) }],
  ]);
});

describe('the journal', () => {
  const logged = (...entries) => ({ journalctl: journal(entries.flat()) });

  it('is not quoted when its reading is cut short, since the kubelet logs pods’ settings', () => {
    const result = check('PLEGUnhealthy', { journalctl: says('Env: DB=hunter2', 124) });

    expect(result.condition).toBe('Unknown');
    expect(result.stdout).not.toContain('hunter2');
  });

  const pleg =
    '"Skipping pod synchronization" err="PLEG is not healthy: pleg was last seen 4m ago"';
  table('PLEGUnhealthy', [
    ['True', 'the kubelet keeps saying so', logged(every(5, 0, 60, pleg))],
    ['False', 'it stopped saying so', logged(every(5, 20, 60, pleg))],
    ['False', 'it said so only as it started', logged(every(1, 10, 18, pleg))],
    ['False', 'it says other things', logged(every(5, 0, 60, 'SyncLoop (PLEG): event for pod'))],
  ]);

  const missing = (digit) =>
    `err="an error occurred when try to find sandbox: not found" podSandboxID="${digit.repeat(64)}"`;
  table('PodSandboxNotFound', [
    ['True', 'one sandbox is missed every minute', logged(every(60, 5, 185, missing('a')))],
    ['False', 'that has stopped', logged(every(10, 80, 200, missing('a')))],
    ['False', 'each is missed once', logged([[5, missing('a')]], [[120, missing('b')]])],
  ]);

  describe.each(['Kubelet', 'Containerd', 'Docker'])('%s', (name) => {
    const condition = `Frequent${name}Restart`;
    table(condition, [
      ['True', 'it started six times', logged(every(60, 0, 300, 'Started it.'))],
      ['False', 'five times', logged(every(60, 0, 240, 'Started it.'), [[1, 'Starting it...']])],
      ['False', 'that was long ago', logged(every(60, 1260, 1800, 'Started it.'))],
      ['True', 'it starts every 200 seconds', logged(every(200, 199, 1199, 'Started it.'))],
      ['False', 'a burst has ended', logged(every(5, 210, 240, 'Started it.'))],
    ]);

    it('counts its own unit, in this boot only', () => {
      const call = check(condition, logged()).calls.at(-1);
      expect(call.split(' ')).toContain('--boot');
      expect(call.split(' ')).toContain(`UNIT=${name.toLowerCase()}.service`);
    });
  });
});

describe('pressure', () => {
  const proc = (text) => ({ cat: says(text) });
  table('FDPressure', [
    ['False', 'just under 80% are open', proc('799\t0\t1000')],
    ['True', '80% are', proc('800\t0\t1000')],
    ['False', 'the limit is the largest signed number', proc('800\t0\t9223372036854775807')],
    ['False', 'the limit is the largest unsigned number', proc('800\t0\t18446744073709551615')],
    ['Unknown', 'the file holds words', proc('a b c')],
  ]);
  table('ThreadPressure', [
    ['False', 'just under 90% run', proc('0.1 0.2 0.3 2/899 77\n1000\n4194304')],
    ['True', '90% do', proc('0.1 0.2 0.3 2/900 77\n1000\n4194304')],
    ['True', 'process IDs run out first', proc('0.1 0.2 0.3 2/900 77\n50000\n1000')],
  ]);
  table('ConntrackFull', [
    ['False', 'it has room', proc('899\n1000')],
    ['True', 'it is 90% full', proc('900\n1000')],
    ['False', 'it has no limit', proc('900\n0')],
  ]);

  it('is Unknown when the file is cut short', () => {
    expect(check('FDPressure', proc('800')).condition).toBe('Unknown');
  });
});

it.each([
  ['pressure.sh', []],
  ['pressure.sh', ['inodes', '80']],
  ['pressure.sh', ['files', '80%']],
  ['gpu.sh', []],
  ['gpu.sh', ['.*']],
  ['restarts.sh', ['kubelet']],
  ['restarts.sh', ['kubelet', 'five', '20']],
])('a mistake in the monitor is no fault: %s %j', (script, args) => {
  const programs = { cat: says('900 0 1000'), journalctl: says('Started it.') };
  expect(run(script, args, programs).condition).toBe('Unknown');
});

describe('GPUs', () => {
  const NVIDIA = says('5300\t10de2330\t0');
  const logged = (...lines) => ({ cat: NVIDIA, journalctl: says(lines.join('\n')) });
  const xid = (code, bus = '53') => `NVRM: Xid (PCI:0000:${bus}:00): ${code}, pid=7, name=python`;
  const reset = (card) => `node-remediator reset GPU ${card}`;
  const intel = { ...logged(xid(48)), cat: says('0000\t80861237\t0') };
  table('GPUNeedsReset', [
    ['True', '45 follows 62 three times', logged(xid(62), xid(45), xid(45), xid(45))],
    ['True', 'a part of a card has it', logged('NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 95, pid=7')],
    ['False', 'applications fail', logged(...[13, 31, 43, 45, 94].map((code) => xid(code)))],
    ['False', 'a code only begins like a fatal one', logged(xid(480))],
    ['False', 'another line quotes one', logged(`audit: name="${xid(48)}"`)],
    [
      'False',
      'the card was reset',
      logged(xid(48, 'ca'), xid(62, 'ca'), reset('00000000:CA:00.0')),
    ],
    ['False', 'all were reset', logged(xid(48), xid(48, 'ca'), reset('all'))],
    ['True', 'another card was reset', logged(xid(48), xid(48, 'ca'), reset('0000:ca:00'))],
    ['True', 'the reset names no card', logged(xid(48), reset(''), reset('No devices'))],
    ['True', 'it failed again after its reset', logged(xid(48), reset('0000:53:00'), xid(48))],
    ['False', 'the node has no NVIDIA device', intel],
  ]);
  table('GPUBroken', [
    ['True', 'one fell off the bus', logged('NVRM: Xid (0000:53:00): 79, GPU has fallen off')],
    ['False', 'one only needs a reset', logged(xid(48))],
  ]);

  it.each([
    ['the journal has lost it', says(''), 1],
    ['the journal cannot be read', 'exit 1', 1],
    ['the card is reset', says(reset('all')), 0],
  ])('goes by what it has found before, when %s', (_, later, status) => {
    const journalctl = `[ -e "$TMPDIR/read" ] && { ${later}; }; : >"$TMPDIR/read"; ${says(xid(48))}`;
    const twice = ['/bin/sh', '-c', '"$0" 48; "$0" 48', join(DETECTOR, 'checks', 'gpu.sh')];
    expect(runWithStandIns(twice, { nsenter: NSENTER, cat: NVIDIA, journalctl }).status).toBe(
      status,
    );
  });

  it('says each code and card once, from this boot', () => {
    const { stdout, calls } = check('GPUNeedsReset', logged(xid(48), xid(48), xid(62, 'ca')));
    expect(stdout).toBe('XID 48 on 0000:53:00, XID 62 on 0000:ca:00');
    expect(calls.at(-1)).toMatch(/--boot .*--dmesg/);
  });
});

describe('volumes', () => {
  const logged = (age, line) => ({ journalctl: journal([[age, `XFS (nvme4n1): ${line}`]]) });
  table('VolumeShutDown', [
    ['True', 'one was just shut down', logged(20, 'User initiated shutdown received.')],
    ['False', 'that was long ago', logged(400, 'User initiated shutdown received.')],
    ['False', 'one was only unmounted', logged(20, 'Unmounting Filesystem')],
  ]);
});
