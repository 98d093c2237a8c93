// The settings for the systems that alerts come from, and that commands and notices go to.
import { z } from 'zod';
import { duration, flag, headers, oneOf, optionalSelector, optionalUrl, text } from './values.js';

export const ssm = z.strictObject({
  document: text.prefault('node-remediator-repair').describe('The SSM document for restarts.'),
});

export const alerts = z.strictObject({
  match: optionalSelector
    .prefault('')
    .describe('A label selector, such as cluster=prod. Other alerts are skipped, heartbeats too.'),
});

export const alertmanager = z.strictObject({
  url: optionalUrl
    .prefault('')
    .describe(
      "Alertmanager's address, where the receiver checks each alert and its silences. `serve` needs it, or `''` on purpose.",
    ),
  pull: flag.prefault(false).describe('Take alerts from its API, where it cannot call a webhook.'),
  pullInterval: duration
    .prefault('15s')
    .describe('With pull, the time between two reads. It is at least a second.'),
  receiver: text
    .prefault('')
    .describe('With pull, take only alerts that are routed to this receiver. Empty: all.'),
  headers: headers
    .prefault({})
    .describe('Sent with each request. `${NAME}` in a value stands for that environment variable.'),
  tokenFile: text.prefault('').describe('A file with a bearer token, which may be rotated.'),
  sigv4: flag.prefault(false).describe('Sign requests for Amazon Managed Service for Prometheus.'),
  alertExpiry: duration
    .prefault('15m')
    .describe(
      'An alert not delivered for this long starts no repair. Keep above 2 × repeat_interval.',
    ),
  heartbeatTimeout: duration
    .prefault('10m')
    .describe('With url set, SNS is told when the heartbeat alert has been missing this long.'),
});

export const notices = z.strictObject({
  format: oneOf('text', 'json', 'amazon-q')
    .prefault('text')
    .describe('text for email, json for programs, or amazon-q for Slack and Teams.'),
  context: text
    .prefault('')
    .describe("The kubeconfig context that a notice's commands name. Empty: the value of cluster."),
  overdueAfter: duration
    .prefault('15m')
    .describe('A sick node that has waited this long is named in a notice and an alert.'),
  digestInterval: duration
    .prefault('1m')
    .describe('Past ten notices in this time, the rest go out as one digest in each such time.'),
});
