import { expect, it } from 'vitest';
import { patienceFrom } from './patience.js';

const UNMADE = 'Waiting until noon for the pods of StatefulSet default/broker to be made again.';

it.each([
  ['nothing waits for a controller', () => 'Draining.', 7],
  ['pods wait for a node', () => UNMADE.replace('made again', 'placed'), 7],
  ['a controller takes three minutes', (minute) => (minute <= 3 ? UNMADE : 'Draining.'), 10],
  ['the wait for a controller never ends', () => UNMADE, 19],
])('a repair is overdue in the end if %s', (_, messageAt, expected) => {
  const isOverdue = patienceFrom(0, 4);
  const minutes = Array.from({ length: 30 }, (_, index) => index + 1);

  const first = minutes.find((minute) =>
    isOverdue(minute * 60_000, [{ status: { message: messageAt(minute) } }]),
  );

  expect(first).toBe(expected);
});
