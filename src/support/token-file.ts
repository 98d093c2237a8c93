import { SECOND } from './duration.js';
import { describeError, UserError } from './errors.js';
import { readFile } from './read-file.js';

const REREAD = 10 * SECOND;

/** Follows a file that may be rotated. `source` names the variable or setting, for the error. */
export function followTokenFile(source: string, file: string): () => string {
  let current = readToken(source, file);
  let readAt = Date.now();
  return () => {
    if (Date.now() - readAt >= REREAD) {
      readAt = Date.now();
      try {
        current = readToken(source, file);
      } catch {
        // A mounted Secret can be missing for a moment while it is rotated.
      }
    }
    return current;
  };
}

function readToken(source: string, file: string): string {
  let token: string;
  try {
    token = readFile(file).trim();
  } catch (error) {
    throw new UserError(`reading ${source}: ${describeError(error)}`);
  }
  if (!token) throw new UserError(`${source} ${file} is empty`);
  return token;
}
