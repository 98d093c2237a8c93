import type { Config } from '../../../config/schema.js';
import { listSome, plural } from '../../../support/text.js';
import { broken, type Finding, ok, warning } from '../finding.js';
import type { Destination } from '../routing.js';

export interface RuleRoute {
  rule: string;
  destinations: Destination[];
}

/** With `alertmanager.pull` no webhook is needed, and a route's time intervals hold nothing back. */
export function judgePull(routes: RuleRoute[], { receiver }: Config['alertmanager']): Finding {
  const taken = routes.map(({ rule, destinations }) => ({
    rule,
    toUs: destinations.filter((each) => !receiver || each.receiver === receiver),
  }));
  const astray = taken.filter(({ toUs }) => toUs.length === 0).map(({ rule }) => rule);
  if (astray.length > 0) {
    return broken(
      `no route takes ${listSome(astray)} to ${receiver}, so they are not pulled`,
      'Route alerts with a remediation label there, or empty config.alertmanager.receiver.',
    );
  }
  const timed = taken.filter(({ toUs }) => toUs.every(({ isTimed }) => isTimed));
  if (timed.length > 0) {
    // Unless the route is named as ours, its interval may be meant for people.
    return (receiver ? broken : warning)(
      `a time interval holds ${listSome(timed.map(({ rule }) => rule))}, but they are pulled at any time`,
      'Hold them with an inhibition instead, as docs/monitoring.md shows.',
    );
  }
  return ok(`the alerts of ${plural(routes.length, 'rule')} are pulled`);
}
