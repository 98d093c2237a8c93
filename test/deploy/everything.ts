/** Values that switch on every optional part of the chart. */
export const EVERYTHING = {
  image: { registry: 'mirror.example' },
  imagePullSecrets: ['mirror'],
  config: {
    cluster: 'shop: "east"',
    limits: { maxConcurrent: 2, minInterval: '0s', maxPerDay: '15%' },
    pools: { web: { drain: { surge: true } } },
    probes: { proberPort: 9200 },
  },
  aws: { snsTopicArn: 'arn:aws-cn:sns:cn-northwest-1:111122223333:notices' },
  serviceAccount: {
    annotations: { 'eks.amazonaws.com/role-arn': 'arn:aws-cn:iam::111122223333:role/r' },
  },
  optionalRules: ['coredns', 'ec2', 'eks-agent', 'nvidia'],
  tolerances: { TaskHung: { threshold: 5, window: '10m', remediation: 'reboot' } },
  monitoring: { release: 'metrics', namespace: 'observe', labels: { team: 'platform' } },
  routing: {
    maintenanceWindow: [
      {
        times: [{ startTime: '01:00', endTime: '05:00' }],
        weekdays: ['saturday'],
        daysOfMonth: [{ start: 1, end: 7 }],
      },
    ],
  },
  dashboards: { annotations: { grafana_folder: 'Nodes' } },
  probers: { enabled: true, image: { registry: 'mirror.example' } },
  networkPolicy: { enabled: true },
  podLabels: { cost: 'platform' },
  podAnnotations: { note: 'kept' },
  extraEnv: [{ name: 'AWS_USE_FIPS_ENDPOINT', value: 'false' }],
};
