import { object, RESOURCES } from '../manifests.js';
import { describeChecks } from '../world.js';

const web = (resources, spec) => (w) => w.deploy('shop/web', { container: { resources }, spec });
const init = (fields) => ({ initContainers: [{ name: 'helper', ...fields }] });
const emptyNamespace = (w) => w.add(object('v1', 'Namespace', 'idle'));

describeChecks({
  'missing-requests': {
    fires: {
      'shop/web: container main requests no memory': web({ requests: { cpu: '1' } }),
      'container helper requests no cpu or memory': web(
        RESOURCES,
        init({ restartPolicy: 'Always' }),
      ),
    },
    quiet: {
      'for an init container that ends': web(RESOURCES, init()),
      'when the pod as a whole has requests': web({}, { resources: RESOURCES }),
      'when limits stand in for them': web({ limits: { cpu: '1', memory: '1Gi' } }),
    },
  },
  'missing-memory-limit': {
    fires: { 'container main has no memory limit': web({ requests: RESOURCES.requests }) },
    quiet: { 'when the pod as a whole has one': web({}, { resources: RESOURCES }) },
  },
  'memory-overcommit': {
    fires: {
      'requests 128Mi and may use 1024Mi': web({ ...RESOURCES, limits: { memory: '1Gi' } }),
    },
    quiet: {
      'for one amount written two ways': web({
        requests: { memory: '1Gi' },
        limits: { memory: '1024Mi' },
      }),
    },
  },
  'cpu-limit': {
    fires: {
      'advice Deployment shop/web: container main is limited to 500m': web({
        limits: { cpu: '.5' },
      }),
    },
    quiet: { 'for a request alone': web({ requests: { cpu: '2' } }) },
  },
  'best-effort': {
    fires: { 'shop/web: no container has': web({ requests: { 'ephemeral-storage': '1Gi' } }) },
    quiet: { 'for a Burstable pod': web({}, init({ resources: { requests: { cpu: '1m' } } })) },
  },
  'resource-quota': {
    fires: { 'Namespace shop: no ResourceQuota': (w) => w.remove('ResourceQuota', 'shop/quota') },
    quiet: { 'for kube-system and a namespace without pods': emptyNamespace },
  },
  'limit-range': {
    fires: { 'Namespace shop: no LimitRange': (w) => w.remove('LimitRange', 'shop/defaults') },
    quiet: { 'for kube-system and a namespace without pods': emptyNamespace },
  },
});
