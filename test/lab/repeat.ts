import { describeError } from '../../src/support/errors.js';
import { sleep } from './wait.js';

/** A controller's loop. A round that fails is told of, and the next makes it good. */
export function repeat(name: string, interval: number, round: () => Promise<unknown>) {
  let isStopped = false;
  const running = (async () => {
    while (!isStopped) {
      await round().catch((error) => console.error(`${name}: ${describeError(error)}`));
      await sleep(interval);
    }
  })();
  return { stop: () => ((isStopped = true), running) };
}
