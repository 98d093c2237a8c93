import * as fs from 'node:fs';
import { join } from 'node:path';

/** Fills `home` afresh, unless a build by the same recipe was finished there. */
export function buildOnce(home: string, recipe: string, build: (scratch: string) => void) {
  const [stamp, scratch] = [join(home, 'recipe'), join(home, 'scratch')];
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === recipe) return;
  fs.rmSync(home, { recursive: true, force: true });
  fs.mkdirSync(scratch, { recursive: true });
  build(scratch);
  fs.rmSync(scratch, { recursive: true });
  fs.writeFileSync(stamp, recipe);
}
