import { describeError, UserError } from '../support/errors.js';
import { readFile } from '../support/read-file.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'this is a directory, not a file',
  EACCES: 'permission denied',
};

/** What messages call the file at this path. */
export function displayName(path: string): string {
  return path === '-' ? '<stdin>' : path;
}

/** Reads a file, or standard input for `-`. */
export function readText(path: string): string {
  try {
    return readFile(path === '-' ? 0 : path);
  } catch (error) {
    const code = error instanceof Error && 'code' in error ? String(error.code) : '';
    throw new UserError(`${displayName(path)}: ${CAUSES[code] ?? describeError(error)}`);
  }
}
