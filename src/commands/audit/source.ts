/** Something that a check needs could not be read. The message says what and why. */
export class NotChecked extends Error {}

/** Gives what was read, or throws `NotChecked`. So a check cannot mistake "unread" for "none". */
export type Source<T> = () => T;

export async function sourceOf<T>(load: () => Promise<T>): Promise<Source<T>> {
  try {
    const value = await load();
    return () => value;
  } catch (error) {
    if (error instanceof NotChecked) return missing(error.message);
    throw error;
  }
}

export function missing(why: string): Source<never> {
  return () => {
    throw new NotChecked(why);
  };
}

export function optional<T>(source: Source<T>): T | undefined {
  try {
    return source();
  } catch (error) {
    if (error instanceof NotChecked) return undefined;
    throw error;
  }
}
