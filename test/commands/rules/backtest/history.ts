import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { answers, freePort, LOOPBACK } from '../../../lab/network.js';
import { startPart, startProcess } from '../../../lab/process.js';
import { tool } from '../../../lab/tools.js';

/** A series by name and labels, and its value at each minute: undefined for no sample. */
export type History = Record<string, (minute: number) => number | undefined>;

/** A real Prometheus whose past is `minutes` of back-filled samples from `start` on. */
export function prometheusWith(history: History, start: number, minutes: number, flags = []) {
  return startPart(async (cleanup) => {
    const folder = cleanup.folder('backtest');
    const lines = Object.entries(history).flatMap(([series, valueAt]) =>
      Array.from({ length: minutes + 1 }, (_, minute) => [valueAt(minute), minute])
        .filter(([value]) => value !== undefined)
        .map(([value, minute]) => `${series} ${value} ${start / 1000 + minute * 60}\n`),
    );
    const data = join(folder.path, 'data');
    const samples = folder.write('history.txt', `${lines.join('')}# EOF\n`);
    const backfill = ['tsdb', 'create-blocks-from', '--max-block-duration=500h', 'openmetrics'];
    execFileSync(tool('promtool'), [...backfill, samples, data]);
    const address = `${LOOPBACK}:${await freePort()}`;
    const command = [
      tool('prometheus'),
      `--config.file=${folder.write('prometheus.yaml', '{}')}`,
      `--storage.tsdb.path=${data}`,
      '--storage.tsdb.retention.time=100y',
      `--web.listen-address=${address}`,
      ...flags,
    ];
    const server = cleanup.add(startProcess({ name: 'prometheus', folder, command }));
    await server.ready(() => answers(`http://${address}/-/ready`));
    return { url: `http://${address}`, folder };
  });
}
