const [QUOTE, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] =
  Buffer.from('"\\{}[]');
/** Inside the list and its array. */
const ITEM_DEPTH = 2;

/** Cuts the items out of a list's JSON as it arrives, so that the whole is never in memory. */
export class ListSplitter {
  private depth = 0;
  private inString = false;
  private escaped = false;
  private inItems = false;
  /** The item that is being read. */
  private pieces: Buffer[] = [];
  private readonly outside: Buffer[] = [];

  /** Returns the items that end in this chunk. */
  push(chunk: Buffer): unknown[] {
    const items: unknown[] = [];
    let from = 0;
    for (let at = this.nextBracket(chunk, 0); at >= 0; at = this.nextBracket(chunk, at + 1)) {
      const opens = chunk[at] === OPEN_OBJECT || chunk[at] === OPEN_ARRAY;
      const around = opens ? this.depth++ : --this.depth;
      if (around === ITEM_DEPTH - 1 && (chunk[at] === OPEN_ARRAY || this.inItems)) {
        if (opens) this.outside.push(chunk.subarray(from, at + 1));
        this.inItems = opens;
        from = at;
      } else if (around === ITEM_DEPTH && this.inItems) {
        if (opens) from = at;
        else items.push(parse([...this.pieces.splice(0), chunk.subarray(from, at + 1)]));
      }
    }
    if (!this.inItems) this.outside.push(chunk.subarray(from));
    else if (this.depth > ITEM_DEPTH) this.pieces.push(chunk.subarray(from));
    return items;
  }

  /** The list without its items. Throws if it was cut short. */
  end(): unknown {
    return parse(this.outside);
  }

  private nextBracket(chunk: Buffer, from: number): number {
    let { inString } = this;
    let at = from + Number(this.escaped);
    for (; at < chunk.length; at++) {
      const byte = chunk[at];
      if (byte === QUOTE) inString = !inString;
      else if (inString) at += Number(byte === BACKSLASH);
      else if (byte === OPEN_OBJECT || byte === CLOSE_OBJECT) break;
      else if (byte === OPEN_ARRAY || byte === CLOSE_ARRAY) break;
    }
    this.inString = inString;
    this.escaped = at > chunk.length;
    return at < chunk.length ? at : -1;
  }
}

function parse(pieces: Buffer[]): unknown {
  return JSON.parse((pieces.length === 1 ? pieces : [Buffer.concat(pieces)]).join(''));
}
