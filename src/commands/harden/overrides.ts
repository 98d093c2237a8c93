import { suggest } from '../../files/suggest.js';
import { UserError } from '../../support/errors.js';
import type { Settings, Table } from './formulas.js';
import { badValue, readBytes, readCount, readCpu, readThreshold } from './quantities.js';

export type Override = (settings: Settings) => Settings;

const RESOURCES = ['cpu', 'memory', 'ephemeral-storage', 'pid'];
const SIGNALS = [
  'memory.available',
  'nodefs.available',
  'nodefs.inodesFree',
  'imagefs.available',
  'imagefs.inodesFree',
  'pid.available',
];

const TABLES = [
  { table: 'kubeReserved', keys: RESOURCES, check: checkReservation },
  { table: 'systemReserved', keys: RESOURCES, check: checkReservation },
  { table: 'evictionHard', keys: SIGNALS, check: readThreshold },
  { table: 'evictionSoft', keys: SIGNALS, check: readThreshold },
  { table: 'evictionSoftGracePeriod', keys: SIGNALS, check: checkGracePeriod },
] as const;

const ENTRIES = TABLES.flatMap(({ table, keys, check }) =>
  keys.map((key) => ({ path: `${table}.${key}`, table, key, check })),
);
const SCALARS = ['evictionMaxPodGracePeriod', 'kubeReservedCgroup', 'systemReservedCgroup'];

/** Reads `kubeReserved.memory=2Gi`. With nothing after the sign, the entry is removed. */
export function parseOverride(text: string): Override {
  const [, path, value = ''] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  if (path === undefined) throw badValue('--set', text, 'NAME=VALUE');
  if (SCALARS.includes(path)) return scalarOverride(path, value);

  const entry = ENTRIES.find((each) => each.path === path);
  if (!entry) {
    const known = [...ENTRIES.map((each) => each.path), ...SCALARS];
    throw new UserError(`--set: unknown setting ${JSON.stringify(path)}; ${suggest(path, known)}`);
  }
  const { table, key, check } = entry;
  if (value !== '') check(path, value);
  return (settings) => ({ ...settings, [table]: withEntry(settings[table], key, value) });
}

function withEntry(table: Table, key: string, value: string): Table {
  return Object.fromEntries(Object.entries({ ...table, [key]: value }).filter(([, each]) => each));
}

function scalarOverride(path: string, value: string): Override {
  if (path === 'evictionMaxPodGracePeriod') {
    const seconds = readCount(path, value, 0);
    return (settings) => ({ ...settings, evictionMaxPodGracePeriod: seconds });
  }
  if (!/^(\/[\w.@-]+)+$/.test(value)) throw badValue(path, value, 'a path such as /system.slice');
  return (settings) => ({ ...settings, [path]: value });
}

function checkReservation(path: string, value: string): void {
  if (path.endsWith('.cpu')) readCpu(path, value);
  else if (path.endsWith('.pid')) readCount(path, value, 0);
  else readBytes(path, value);
}

function checkGracePeriod(path: string, value: string): void {
  if (!/^(\d{1,6}(\.\d+)?(ms|s|m|h))+$/.test(value) || !/[1-9]/.test(value)) {
    throw badValue(path, value, 'a duration above 0, such as 30s or 1m30s');
  }
}
