import { plural } from '../../../support/text.js';
import { type Format, serialize } from '../../../terminal/serialize.js';
import { safe } from '../../../terminal/text.js';
import { configFor, readSources } from '../sources.js';
import { checkRules } from './check.js';
import { describeFinding } from './finding.js';

export interface CheckOptions {
  config?: string;
  output?: Format;
  strict?: boolean;
}

/** Returns the exit code. */
export function runCheck(files: string[], options: CheckOptions): number {
  const sources = readSources(files);
  const { rules, findings, warnings } = checkRules(sources, configFor(sources, options.config));
  if (options.output) {
    console.log(serialize({ findings, warnings }, options.output));
  } else {
    const lines = [
      ...findings.map(describeFinding),
      ...warnings.map((each) => describeFinding({ ...each, message: `warning: ${each.message}` })),
    ];
    const summary =
      findings.length > 0
        ? plural(findings.length, 'finding')
        : `${plural(rules.length, 'rule')} checked, no findings`;
    const warned = warnings.length > 0 ? `, ${plural(warnings.length, 'warning')}` : '';
    console.log([...lines.map(safe), summary + warned].join('\n'));
  }
  return findings.length > 0 || (options.strict && warnings.length > 0) ? 1 : 0;
}
