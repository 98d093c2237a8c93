import type { Message, Publisher } from '../../cloud/port.js';
import type { Config } from '../../config/schema.js';
import { oneLine } from '../../support/text.js';
import { withClusterFlags } from '../../terminal/cluster-flags.js';
import { MAX_BODY_BYTES, trimmed } from '../wording.js';
import { asAmazonQ } from './amazon-q.js';
import { asJson } from './json.js';
import type { Content, Worded } from './schema.js';

const FORMATS: Record<Config['notices']['format'], (content: Content) => string> = {
  text: ({ text }) => text,
  json: asJson,
  'amazon-q': asAmazonQ,
};

/** Ours stand in backticks. kubectl's may also follow a colon, and its flags go first. */
const COMMAND = /(?<=`)node-remediator [^`]+(?=`)|(?<=`|: )kubectl [a-z]+/g;
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
/** A full body, and the flags that its commands gain. */
const MAX_TEXT_BYTES = MAX_BODY_BYTES + 20_000;

/** Whoever reads a notice may have another cluster's context selected. */
function aimCommands(line: string, context: string): string {
  // Indented lines quote the node, and stay as it wrote them.
  if (!context || line.startsWith(' ')) return line;
  return line.replace(COMMAND, (command) => withClusterFlags(command, { context }));
}

/** The message as `notices.format` asks. Its subject and attributes are the same in each. */
export function formatMessage({ entries = [], ...message }: Worded, config: Config): Message {
  const { cluster, notices } = config;
  const context = oneLine(notices.context || cluster, 253);
  const lines = message.body
    .split('\n')
    .map((line) => aimCommands(line.replace(UNPRINTABLE, ' '), context));
  const body = FORMATS[notices.format]({
    id: message.id,
    cluster,
    outcome: message.attributes?.outcome ?? 'Notified',
    needsAttention: message.attributes?.needsAttention !== 'false',
    headline: lines[0] ?? '',
    text: trimmed(lines.join('\n'), MAX_TEXT_BYTES),
    entries,
  });
  return { ...message, body };
}

export function formatting(publisher: Publisher, config: Config): Publisher {
  return { publish: (message) => publisher.publish(formatMessage(message, config)) };
}
