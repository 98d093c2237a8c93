const NEWLINE = 10;

/** The lines of a stream, as bytes. One that the stream's end cuts short is dropped. */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const pieces: Buffer[] = [];
  for await (const chunk of chunks) {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      const last = chunk.subarray(from, end);
      yield pieces.length > 0 ? Buffer.concat([...pieces.splice(0), last]) : last;
      from = end + 1;
    }
    if (from < chunk.length) pieces.push(chunk.subarray(from));
  }
}

/** No string can hold these, since JSON would escape their quotes. */
const MANAGED_FIELDS = '"managedFields":[';
const AFTER_MANAGED_FIELDS = ']},"spec":';
const IMAGES = '"images":[{"names":';
const IMAGE_SIZE = '"sizeBytes":';
const AFTER_IMAGES = /^"sizeBytes":\d+\}(?=\])/;

/**
 * A Node's JSON with `managedFields` and `images` emptied. They are most of its bytes, and nothing
 * reads them. What is not laid out as the API server does it stays whole.
 */
export function withoutBulk(json: Buffer): string {
  let [text, from] = ['', 0];
  const cut = (start: number, end: number): void => {
    text += json.toString('utf8', from, json.indexOf('[', start) + 1);
    from = end;
  };
  const fields = json.indexOf(MANAGED_FIELDS);
  const fieldsEnd = fields < 0 ? -1 : json.indexOf(AFTER_MANAGED_FIELDS, fields);
  if (fieldsEnd >= 0) cut(fields, fieldsEnd);
  const [images, size] = [json.indexOf(IMAGES, from), json.lastIndexOf(IMAGE_SIZE)];
  const end = images >= 0 && size > images && AFTER_IMAGES.exec(json.toString('utf8', size));
  if (end) cut(images, size + end[0].length);
  return text + json.toString('utf8', from);
}
