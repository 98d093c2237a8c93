import { loadConfig } from '../../../config/load.js';
import { plural } from '../../../support/text.js';
import { type Format, serialize } from '../../../terminal/serialize.js';
import { safe } from '../../../terminal/text.js';
import { checkFiles } from './check.js';
import { describeFinding } from './finding.js';

export interface CheckOptions {
  config?: string;
  output?: Format;
  strict?: boolean;
}

/** Returns the exit code. */
export function runCheck(files: string[], options: CheckOptions): number {
  const config = options.config === undefined ? undefined : loadConfig(options.config);
  const { rules, findings, warnings } = checkFiles(files, config);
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
