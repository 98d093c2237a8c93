import { serve } from '../../lab/network.js';
import { createFolder } from '../../lab/process.js';

const PATH =
  /^\/(?:api\/v1|apis\/[^/]+\/[^/]+)(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/(.+))?$/;

/**
 * A read-only API server on loopback that pages as the real one does. `itemsOf` gives the objects
 * of a resource, as anything with `length` and `slice`, or else an HTTP status to answer with.
 */
export async function startApiServer(itemsOf) {
  const server = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    const [, namespace, plural, name] = PATH.exec(pathname);
    const [code, body] = answer(itemsOf(plural), { namespace, plural, name }, searchParams);
    response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const folder = createFolder('audit');
  const kubeconfig = folder.write(
    'kubeconfig',
    JSON.stringify({
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      clusters: [{ name: 'test', cluster: { server: server.url } }],
      users: [{ name: 'test', user: {} }],
    }),
  );
  return { kubeconfig, folder, stop: () => server.stop().then(folder.remove) };
}

function answer(all, { namespace, plural, name }, query) {
  if (typeof all === 'number') return [all, { message: `${plural} is refused with ${all}` }];
  const items = namespace ? all.filter(({ metadata }) => metadata.namespace === namespace) : all;
  if (name) {
    const found = items.find(({ metadata }) => metadata.name === name);
    return found ? [200, found] : [404, { message: 'not found' }];
  }
  const start = Number(query.get('continue') ?? 0);
  const end = Math.min(start + Number(query.get('limit') ?? Infinity), items.length);
  const metadata = end < items.length ? { continue: String(end) } : {};
  return [200, { metadata, items: items.slice(start, end) }];
}
