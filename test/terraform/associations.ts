import { json } from 'node:stream/consumers';
import { serve } from '../lab/network.js';

const PATH = /^\/clusters\/([^/]+)\/pod-identity-associations(?:\/([^/?]+))?$/;

/** EKS's calls for a Pod Identity association, which moto lacks. */
export async function serveAssociations() {
  const associations = new Map<string, object>();
  const listener = await serve(async (request, response) => {
    const [, clusterName, associationId = `a-${associations.size}`] = PATH.exec(request.url!) ?? [];
    if (clusterName && request.method === 'POST') {
      const given = (await json(request)) as object;
      const defaults = { disableSessionTags: false };
      associations.set(associationId, { ...defaults, ...given, clusterName, associationId });
    }
    const association = clusterName && associations.get(associationId);
    if (request.method === 'DELETE') associations.delete(associationId);
    if (!association) response.writeHead(404, { 'x-amzn-errortype': 'ResourceNotFoundException' });
    response.end(JSON.stringify({ association }));
  });
  return { ...listener, all: () => [...associations.values()] };
}
