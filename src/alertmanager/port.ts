import type { Millis } from '../support/clock.js';
import type { Labels } from '../support/selector.js';
import type { Matcher } from './matchers.js';

export const HEARTBEAT_ALERT = 'NodeRemediatorHeartbeat';

/** A scrape job's own `node` label pushes the sick node's name to `exported_node`. */
export function nodeLabelOf(labels: Labels): 'node' | 'exported_node' {
  return labels.exported_node ? 'exported_node' : 'node';
}

/** An alert that Alertmanager holds now. */
export interface ListedAlert {
  fingerprint: string;
  labels: Labels;
  annotations: Labels;
  startsAt: Millis;
  /** When Prometheus last sent it. */
  updatedAt?: Millis;
  /** Where its routes lead. */
  receivers: string[];
  /** Alertmanager may not say that a time interval holds an alert, so absent proves nothing. */
  suppressor?: Suppressor;
}

export interface AlertQuery {
  /** As delivered: they name the node, and show a silence after the alert has resolved. */
  labels: Labels;
  /** Which of that node's alerts are asked about. */
  isCopy: (alert: ListedAlert) => boolean;
}

export interface Suppressor {
  kind: 'silence' | 'interval' | 'inhibition';
  /** Its name for people, such as "silence 7f3a". */
  by: string;
}

export interface Silence {
  id: string;
  startsAt: string;
  /** In the past for one that a person has ended. */
  endsAt: string;
  matchers: Matcher[];
}

export type AlertState =
  | { state: 'firing' }
  | ({ state: 'suppressed'; firing: true } & Suppressor)
  /** Only a matching silence is left. */
  | ({ state: 'suppressed'; firing: false; trusted: boolean } & Suppressor)
  /** `trusted` is false while Alertmanager is too newly started to have been told again. */
  | { state: 'absent'; trusted: boolean };

/** It shows only what `alerts.match` selects, and throws when it cannot be read. */
export interface Alertmanager {
  lookUp(query: AlertQuery): Promise<AlertState>;
  /** Silenced or not. */
  heartbeats(): Promise<ListedAlert[]>;
  /** Every alert that has a `remediation` label, in one request. */
  list(): Promise<ListedAlert[]>;
  /** Those that have ended too, for as long as it keeps them. */
  silences(): Promise<Silence[]>;
  /** It has run for long enough to have been told of every alert, so an absence is evidence. */
  isWarm(): Promise<boolean>;
}

/** Undefined if there is no copy. Someone who silenced one replica's copy meant the alert. */
export function stateOfCopies(copies: ListedAlert[]): AlertState | undefined {
  const suppressor = copies.find((alert) => alert.suppressor)?.suppressor;
  if (suppressor) return { state: 'suppressed', ...suppressor, firing: true };
  return copies.length > 0 ? { state: 'firing' } : undefined;
}
