import { describe, expect, it } from 'vitest';
import { ending, expectRepaired, oom, oops, story, told } from './story.js';

const PASSWORD = 'hunter2';
const KERNEL_LINE = '[   80.104522] nvme nvme0: I/O 12 QID 1 timeout, aborting';

/** The ways in which user data under `set -x` reaches a console. */
const CONSOLE = [
  `[   11.402118] cloud-init[1873]: + mysql -p${PASSWORD}`,
  `[   11.402519] cloud-init[1873]: ${PASSWORD}`,
  `<13>Jan  5 10:00:00 user-data: + mysql -p${PASSWORD}`,
  `+ mysql -p${PASSWORD}`,
  `[   11.500000] ++ mysql -p${PASSWORD}`,
  `[   11.600000] audit: type=1309 audit(1767607200.1:9): argc=2 a0="mysql" a1="-p${PASSWORD}"`,
  `[    0.000000] Kernel command line: root=/dev/nvme0n1p1 join=${PASSWORD}`,
  `[   11.700000] DB_PASSWORD=${PASSWORD}`,
  `ip-10-0-1-5 login: ${KERNEL_LINE}`,
].join('\r\n');

const everythingKept = (world, node) =>
  JSON.stringify([node.report, node.events, world.notices, world.logs]);

describe('a password on the console', () => {
  it.each([
    ['a reboot', oom],
    ['a termination', oops],
  ])('is not in the evidence of %s, which has the kernel’s lines', async (_, fault) => {
    const { world, node } = await story();
    node.consoleOutput = CONSOLE;

    fault(node);
    await expectRepaired(world, node);

    expect(everythingKept(world, node)).not.toContain(PASSWORD);
    expect(node.status.evidence.console).toContain(KERNEL_LINE);
  });

  it('is not kept with a panic, even on a line that looks like its cause', async () => {
    const { world, node } = await story();
    node.consoleOutput = `${CONSOLE}\n[   90.000000] app[77]: BUG: cannot log in with ${PASSWORD}`;

    node.panic();
    await world.run('2m');

    expect(everythingKept(world, node)).not.toContain(PASSWORD);
    expect(node.status.unplannedBoots[0].panic).toHaveLength(2);
  });

  it('is not even read on a node that is not opted in, whose boot still counts', async () => {
    const { world, node } = await story({ config: { nodes: { optIn: 'repair=yes' } } });
    node.consoleOutput = CONSOLE;

    node.panic();
    await world.run('2m');
    node.fault('UnplannedReboots', 'notify');
    await world.run('2m');

    expect(world.calls.consoleOutput).toBeUndefined();
    expect(node.status.unplannedBootCount).toBe(1);
    expect(told(world, /Unplanned boots\n.*the console was not read/)).toHaveLength(1);
  });
});

it('keeps only our own script’s words of a failed command, and says how to read the rest', async () => {
  const { world, node } = await story();
  node.ssmAgent = 'stuck';
  node.fault('KubeletUnhealthy', 'restart-kubelet');
  await world.until(() => world.aws.commands.length > 0);
  const [{ id }] = world.aws.commands;

  world.aws.finish(id, 'failed', `login ${PASSWORD} refused\ncould not restart kubelet`);
  await ending(world, node);

  expect(everythingKept(world, node)).not.toContain(PASSWORD);
  expect(node.status.history[0].steps[0].message).toContain('could not restart kubelet');
  expect(told(world, new RegExp(`get-command-invocation --command-id ${id}`))).toHaveLength(1);
});

it.each([
  `pull failed: https://ci:${PASSWORD}@registry.example/v2/`,
  `mount failed: -o user=ci,password=${PASSWORD}`,
  `request failed: Authorization: Bearer ${PASSWORD}`,
  `join failed: kubeadm join --token ${PASSWORD}`,
  `bad config: {"apiKey": "my ${PASSWORD}"}`,
])('hides the credential when a detector says: %s', async (message) => {
  const { world, node } = await story();

  const custom = { type: 'Custom', status: 'False', reason: 'Custom', message, since: world.now };
  world.nodes.put({ ...node.node, conditions: [...node.node.conditions, custom] });
  oom(node, { message });
  await expectRepaired(world, node);

  const { detectorMessages, evidence } = node.status;
  expect(JSON.stringify([node.report, world.notices])).not.toContain(PASSWORD);
  expect(detectorMessages[0].message).toContain(message.slice(0, 12));
  expect(evidence.conditions.join()).toContain(message.slice(0, 12));
});
