import { parseQuantity } from '../../cluster/wire/quantity.js';
import { UserError } from '../../support/errors.js';

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** Millicores and bytes. */
export interface Amounts {
  cpu: number;
  memory: number;
}

export function formatMemory(bytes: number): string {
  return `${Math.round(bytes / MIB)}Mi`;
}

export function describeAmounts({ cpu, memory }: Amounts): string {
  return `${cpu}m CPU and ${formatMemory(memory)}`;
}

export function badValue(name: string, text: string, expected: string): UserError {
  return new UserError(`${name}: expected ${expected}, found ${JSON.stringify(text)}`);
}

function readAmount(name: string, text: string, expected: string): number {
  const amount = parseQuantity(text);
  if (amount === undefined || amount < 0 || amount > Number.MAX_SAFE_INTEGER) {
    throw badValue(name, text, expected);
  }
  return amount;
}

export function readCpu(name: string, text: string): number {
  const expected = 'cores or millicores, such as 4 or 250m';
  if (!/^[\d.]+m?$/.test(text)) throw badValue(name, text, expected);
  return Math.round(readAmount(name, text, expected) * 1000);
}

/** `64` and `500m` are valid quantities, but as bytes they can only be slips. */
export function readBytes(name: string, text: string): number {
  const expected = 'a size with its unit, such as 500Mi or 64Gi';
  const bytes = readAmount(name, text, expected);
  if (bytes > 0 && bytes < 1e6) throw badValue(name, text, expected);
  return bytes;
}

export function readCount(name: string, text: string, least: number): number {
  if (!/^\d{1,9}$/.test(text) || Number(text) < least) {
    throw badValue(name, text, `a whole number, ${least} or more`);
  }
  return Number(text);
}

export type Threshold = { percent: number } | { amount: number };

export function readThreshold(name: string, text: string): Threshold {
  const expected = 'an amount above 0 or a percentage below 100%';
  if (text.endsWith('%')) {
    const percent = Number(/^(\d+(?:\.\d+)?)%$/.exec(text)?.[1]);
    if (percent < 100) return { percent };
    throw badValue(name, text, expected);
  }
  const counts = /inodesFree$|pid\.available$/.test(name);
  const amount = counts ? readAmount(name, text, expected) : readBytes(name, text);
  if (amount === 0) throw badValue(name, text, expected);
  return { amount };
}

export function resolve(threshold: Threshold, capacity: number): number {
  return 'amount' in threshold ? threshold.amount : (capacity * threshold.percent) / 100;
}
