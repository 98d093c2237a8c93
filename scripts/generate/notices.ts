import { z } from 'zod';
import { jsonNoticeSchema } from '../../src/notices/formats/schema.js';

export function generate(): Promise<Record<string, string>> {
  // As an input, the schema admits the fields that a later release adds.
  const schema = z.toJSONSchema(jsonNoticeSchema, { io: 'input' });
  return Promise.resolve({ 'deploy/aws/notice.schema.json': JSON.stringify(schema, undefined, 2) });
}
