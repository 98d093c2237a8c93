# The receiver's image. Build and push it as docs/install.md shows.
image:
  # Such as 111122223333.dkr.ecr.cn-north-1.amazonaws.com.cn.
  registry: ''
  repository: node-remediator
  # Empty: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
# Names of Secrets for pulling the receiver's and the probers' images.
imagePullSecrets: []

# The receiver's configuration file; docs/reference.md lists every key. For example:
#   config: { cluster: shop, dryRun: true, limits: { maxConcurrent: 2 } }
# With the operator, alertmanager.url is worked out from `monitoring`. Without it, set it here. The
# value '' does without Alertmanager's API, and so sees no silences.
config: {}

# Pod templates for the `job` actions of config.actions, by name. They get imagePullSecrets unless
# they have their own. deploy/examples/ has whole ones. For example:
#   podTemplates:
#     probe-disk: { spec: { containers: [{ name: probe, image: example/probe }] } }
podTemplates: {}

# The chart grants what canary and isolate-gpu need only where these values name them. List them here
# if only rules that you keep elsewhere do, or for `repair --steps canary`.
grantSteps: []

aws:
  # Empty: the topic's region, or else the one that EKS injects.
  region: ''
  # Where notices go. Empty: they are only logged.
  snsTopicArn: ''
  # Allow the node's own role as a last resort. Off, a missing IRSA or Pod Identity set-up is an
  # error rather than a silent change of identity.
  useNodeRole: false

serviceAccount:
  # false: use an existing one of this name, which the chart still binds to its roles.
  create: true
  name: node-remediator
  # For IRSA: { eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/… }
  annotations: {}

token:
  # A Secret in this namespace whose key `token` is the webhook's bearer token. Empty: one is
  # generated and kept across upgrades. Set it if you deploy by `helm template` or Argo CD.
  existingSecret: ''

# Changes to shipped rules, by alert name; docs/rules.md lists them. Each takes enabled, threshold,
# window, for, remediation and labels. For example:
#   rules:
#     NodeOOMKilling: { threshold: 3, window: 1h, remediation: 'reboot,replace' }
#     NodeKernelOops: { labels: { approval: required } }
#     NodeReadyFlapping: { enabled: false }
rules: {}

# Sets under rules/optional/ to load as well, from coredns, ec2, eks-agent and nvidia.
optionalRules: []

# New rules of the kind "N faults in a window", by the detector's reason. Each needs threshold,
# window and remediation, and may have for and labels. For example:
#   tolerances:
#     TaskHung: { threshold: 5, window: 10m, remediation: reboot }
tolerances: {}

# Rules of your own, as in a Prometheus rule file. They are evaluated every 30s, in this order. An
# alert gets the release's namespace, and unless it has its own, a severity, a problem and a settle
# time. monitoring.clusterLabels is put on every selector. For example:
#   extraRules:
#     - alert: NodeTooHot
#       expr: max by (node) (node_hwmon_temp_celsius{job="node-exporter"}) > 95
#       for: 10m
#       labels: { remediation: drain }
#       annotations: { description: '{{ $labels.node }} is at {{ $value }} degrees.' }
extraRules: []

monitoring:
  # Create the Prometheus Operator's objects: rules, routing and monitors. Without the operator,
  # turn this off and use the files in deploy/prometheus/ and deploy/alertmanager/.
  operator: true
  # Read the cluster's Prometheus and Alertmanager objects while installing, to learn which labels
  # they select by and where Alertmanager is. `release` and `namespace` serve where none is found.
  discover: true
  # kube-prometheus-stack's Helm release, which it demands as the label `release`.
  release: kube-prometheus-stack
  # Alertmanager's namespace.
  namespace: monitoring
  # More labels for the operator's objects. They win over the discovered ones.
  labels: {}
  # For a ruler that sees many clusters: the labels that this cluster's series have there, such as
  # { cluster: shop }. The rules and dashboards then read only those series, the alerts keep the
  # labels, and config.alerts.match is set to them. See docs/monitoring.md.
  clusterLabels: {}
  # No rule group is evaluated more often, for a ruler that has such a limit. At most 1m.
  minRuleInterval: ''
  # A Secret in this namespace whose key `token` is a bearer token for Alertmanager's API.
  tokenSecret: ''
  # Where you publish rules/runbooks/, to make each alert's runbook_url a link.
  runbookBaseUrl: ''
  # How often the receiver is scraped. The pods of a machine that is off wait for one scrape.
  interval: 10s
  # Any pod can export any series, so the rules read only these jobs', and the detector's below.
  stateMetricsJob: kube-state-metrics
  kubeletJob: kubelet
  # For the optional set nvidia. A regular expression.
  gpuExporterJob: dcgm-exporter|nvidia-dcgm-exporter
  detector:
    # false: the cluster has no node-problem-detector, so its rules and its scrape are left out.
    installed: true
    # Scrapes it and adds the label `node`.
    enabled: true
    # The only namespace in which it is looked for. Choose one where tenants cannot start pods.
    namespace: kube-system
    # The label `job` that its series get. With `enabled: false`, give that of your own scrape.
    job: node-problem-detector
    # Yours are added to this one. Set it to null to drop it.
    podLabels:
      app.kubernetes.io/name: node-problem-detector
    # The name of its metrics port.
    port: exporter
    interval: 10s

routing:
  # How long Alertmanager gathers a new problem's alerts before the first delivery.
  groupWait: 1s
  # The longest that a later alert or a resolution waits.
  groupInterval: 5s
  # Keep below half of config.alertmanager.alertExpiry.
  repeatInterval: 5m
  # Alerts that may cordon a node are delivered only in these times (UTC), unless their problem
  # is urgent. A time that crosses midnight starts on the weekdays given. Empty: always. For example:
  #   maintenanceWindow: [{ weekdays: [saturday], times: [{ startTime: '01:00', endTime: '05:00' }] }]
  maintenanceWindow: []
  # The problems that are repaired outside the window too. The last three also make a node
  # NotReady, so if they were held back it would be replaced without a restart.
  urgentProblems: [NotReady, KubeletUnhealthy, ContainerRuntimeUnhealthy, PLEGUnhealthy]

# ConfigMaps for Grafana's dashboard sidecar.
dashboards:
  enabled: true
  # What the sidecar selects by.
  labels:
    grafana_dashboard: '1'
  # Such as { grafana_folder: Nodes }.
  annotations: {}
  # Empty: the release's. Set it if the sidecar watches only its own namespace.
  namespace: ''

# blackbox_exporter on every node, so that peers see within seconds that one is cut off.
probers:
  enabled: false
  image:
    registry: quay.io
    repository: prometheus/blackbox-exporter
    tag: v0.27.0
    pullPolicy: IfNotPresent
  # How often each pair is probed. At least 2s, the time-out of a scrape.
  interval: 3s
  resources:
    requests: { cpu: 10m, memory: 32Mi }
    limits: { memory: 32Mi }

# Lets only the monitoring namespaces reach the receiver. Outgoing traffic stays open.
networkPolicy:
  enabled: false
  # NetworkPolicy peers. Empty: the namespaces of Prometheus and Alertmanager.
  from: []

# Every replica records alerts; one repairs.
replicas: 2
resources:
  requests: { cpu: 50m, memory: 192Mi }
  limits: { memory: 320Mi }
# So that a cluster short of nodes still finds room for what repairs them.
priorityClassName: system-cluster-critical
podDisruptionBudget:
  enabled: true
# Empty: prefer separate nodes, and nodes that are not opted in to repair.
affinity: {}
nodeSelector:
  kubernetes.io/os: linux
# Leave a dead node after 30 seconds, not Kubernetes' five minutes.
tolerations:
  - {
      key: node.kubernetes.io/not-ready,
      operator: Exists,
      effect: NoExecute,
      tolerationSeconds: 30,
    }
  - {
      key: node.kubernetes.io/unreachable,
      operator: Exists,
      effect: NoExecute,
      tolerationSeconds: 30,
    }
# Added to the receiver's pods.
podLabels: {}
podAnnotations: {}
# Added to its container, as in [{ name: AWS_USE_FIPS_ENDPOINT, value: 'true' }].
extraEnv: []
