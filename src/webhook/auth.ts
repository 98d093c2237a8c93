import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** Hashing first gives both sides one length, so the comparison reveals nothing. */
function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

export function hasToken({ headers }: IncomingMessage, token: () => string): boolean {
  const offered = /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
  return offered !== undefined && timingSafeEqual(digest(offered), digest(token()));
}
