import { hasCode } from './api/errors.js';
import { Conflict } from './port.js';

/** A write to an object that has changed, gone or come meanwhile. */
export async function orConflict<T>(write: Promise<T>, codes = [404, 409]): Promise<T> {
  try {
    return await write;
  } catch (error) {
    throw hasCode(error, ...codes) ? new Conflict(error.message) : error;
  }
}

/** For a write whose aim is met if its object is there already, or is another by now. */
export async function unlessConflict(write: Promise<unknown>): Promise<void> {
  try {
    await write;
  } catch (error) {
    if (!hasCode(error, 409)) throw error;
  }
}
