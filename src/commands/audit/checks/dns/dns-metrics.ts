import { eachWorkload, type Check } from '../../check.js';
import { coreDns } from './coredns.js';

const PLUGIN = /^[ \t]*prometheus\b[ \t]*([^\s#]*)/gm;
/** With no address the plugin listens on localhost. */
const LOOPBACK = /^(?:$|localhost:|127\.|\[::1\])/;

export const dnsMetrics: Check = {
  id: 'dns-metrics',
  severity: 'advice',
  scope: 'cluster',
  title: 'CoreDNS exposes no metrics',
  why: 'Slow or failing lookups then look like faults of the applications.',
  fix: 'Add `prometheus :9153` to the Corefile, and scrape that port.',
  run: (cluster) =>
    eachWorkload(coreDns(cluster), () => {
      const addresses = [...cluster.corefile().matchAll(PLUGIN)].map(([, address = '']) => address);
      if (addresses.length === 0) return 'the Corefile has no prometheus plugin';
      return addresses.every((address) => LOOPBACK.test(address))
        ? 'the prometheus plugin listens on loopback only'
        : undefined;
    }),
};
