import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** Empty if a thread or descriptor has gone since it was listed. */
function orEmpty(read: () => string) {
  try {
    return read();
  } catch {
    return '';
  }
}

/** Resident memory in MiB, now and at its highest. */
export function memoryOf(pid: number) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const field = (name: string) => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(status)![1]) / 1024;
  return { resident: field('VmRSS'), peak: field('VmHWM') };
}

/** Milliseconds on a CPU, over all threads. /proc/PID/stat counts in ticks, too coarse for idling. */
export function cpuOf(pid: number) {
  return readdirSync(`/proc/${pid}/task`)
    .map((thread) => orEmpty(() => readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')))
    .reduce((sum, line) => sum + Number(line.split(' ')[0]) / 1e6, 0);
}

export function socketsOf(pid: number) {
  return readdirSync(`/proc/${pid}/fd`).filter((fd) =>
    orEmpty(() => readlinkSync(`/proc/${pid}/fd/${fd}`)).startsWith('socket:'),
  ).length;
}

/** The lines of a metrics page that are samples. */
export const seriesOf = (page: string) => page.split('\n').filter((line) => /^\w/.test(line));

export function sumOf(page: string, series: RegExp) {
  return seriesOf(page)
    .filter((line) => series.test(line))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

export const metricsOf = async ({ url }: { url: string }) => (await fetch(`${url}/metrics`)).text();

export async function timed(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
