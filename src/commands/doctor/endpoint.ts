import type { z } from 'zod';
import { type ApiClient, pathOf, PODS } from '../../cluster/api/index.js';
import type { Access } from '../../support/access.js';
import { SECOND } from '../../support/duration.js';
import { get, readAddress } from '../../support/http.js';
import type { ServerPod } from './pods.js';

/** An HTTP server that we only read from. */
export interface Endpoint {
  /** For messages, so without credentials. */
  name: string;
  /** The path is escaped already. The schema gets JSON, or text if the answer is not JSON. */
  get<T>(path: string, schema: z.ZodType<T>): Promise<T>;
}

const TIMEOUT = 8 * SECOND;

/** `source` names the flag or setting, for the error. */
export function atUrl(source: string, url: string, access?: Access): Endpoint {
  const address = readAddress(source, url, access);
  return { name: address.base, get: (path, schema) => get(address, path, schema, TIMEOUT) };
}

/** From inside the cluster. */
export function atPod({ ip, port, prefix, namespace, name }: ServerPod): Endpoint {
  const host = ip.includes(':') ? `[${ip}]` : ip;
  return { ...atUrl(name, `http://${host}:${port}${prefix}`), name: `${namespace}/${name}` };
}

/** From outside, through the API server, which needs the permission to get pods/proxy. */
export function throughProxy(api: ApiClient, pod: ServerPod): Endpoint {
  const { namespace, name, port, prefix } = pod;
  const base = `${pathOf({ ...PODS, namespace, name })}:${port}/proxy${prefix}`;
  return {
    name: `${namespace}/${name}`,
    get: (path, schema) => api.getPath(base + path, schema, { timeout: TIMEOUT }),
  };
}
