import { painter } from '../../terminal/colour.js';
import { clearProgress, showProgress } from '../../terminal/progress.js';
import { serialize } from '../../terminal/serialize.js';
import { followChain, type Link } from './chain.js';
import { type DoctorOptions, startInspection } from './inspection.js';
import { linkText, summaryText } from './text.js';

/** Prints each link as it is checked, and returns the exit code. */
export async function runDoctor(options: DoctorOptions): Promise<number> {
  const inspection = await startInspection(options);
  const paint = painter();
  const links: Link[] = [];
  for await (const link of followChain(inspection, (name) => showProgress(`Checking ${name}`))) {
    clearProgress();
    if (!options.output) console.log(linkText(link, links, paint));
    links.push(link);
  }

  const firstBroken = links.find(({ verdict }) => verdict === 'broken')?.link;
  const result = {
    namespace: inspection.namespace,
    inReceiverPod: inspection.inPod,
    firstBroken,
    links,
  };
  console.log(options.output ? serialize(result, options.output) : `\n${summaryText(links)}`);
  const unchecked = links.filter(({ verdict }) => verdict === 'not checked').length;
  const isBlind = unchecked === links.length || (options.strict === true && unchecked > 0);
  return firstBroken || isBlind ? 1 : 0;
}
