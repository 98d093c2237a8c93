# For Prometheus without the operator: merge these parts into your own configuration, and leave
# out any job that you already have under the same name. The rules believe these jobs by their names,
# so each looks only in namespaces where tenants start no pods. Prometheus needs to list and watch pods.
global:
  evaluation_interval: 30s

rule_files:
  - rules.yaml

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager.monitoring.svc:9093]

scrape_configs:
  - job_name: node-problem-detector
    scrape_interval: 10s
    kubernetes_sd_configs:
      - role: pod
        namespaces: { names: [kube-system] }
        selectors:
          - { role: pod, label: app.kubernetes.io/name=node-problem-detector }
    relabel_configs:
      - {
          action: keep,
          source_labels: [__meta_kubernetes_pod_container_port_name],
          regex: exporter,
        }
      # The detector's own metrics do not say which node they are about.
      - { source_labels: [__meta_kubernetes_pod_node_name], target_label: node }
    metric_relabel_configs:
      # Or a series could name another node than the one that it was scraped on.
      - { action: labeldrop, regex: exported_node }

  # Its `node` label is already right. Do not add one.
  - job_name: kube-state-metrics
    scrape_interval: 30s
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        namespaces: { names: [monitoring, kube-system] }
        selectors:
          - { role: pod, label: app.kubernetes.io/name=kube-state-metrics }
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: http|http-metrics

  # For NodeStartsNoPods. Prometheus needs to list and watch nodes, and to get nodes/metrics.
  - job_name: kubelet
    scrape_interval: 30s
    scheme: https
    authorization: { credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token }
    tls_config: { ca_file: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt }
    kubernetes_sd_configs:
      - role: node
    relabel_configs:
      - { source_labels: [__meta_kubernetes_node_name], target_label: node }

  - job_name: node-exporter
    scrape_interval: 30s
    kubernetes_sd_configs:
      - role: pod
        namespaces: { names: [monitoring, kube-system] }
        selectors:
          - {
              role: pod,
              label: 'app.kubernetes.io/name in (node-exporter,prometheus-node-exporter)',
            }
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: metrics|http-metrics
      - { source_labels: [__meta_kubernetes_pod_node_name], target_label: node }

  - job_name: node-remediator
    scrape_interval: 10s
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        namespaces: { names: [node-remediator] }
        selectors:
          - role: pod
            label: app.kubernetes.io/name=node-remediator,app.kubernetes.io/component=receiver
    relabel_configs:
      - { action: keep, source_labels: [__meta_kubernetes_pod_container_port_name], regex: http }

  # Only with the chart's probers.enabled. The receiver says who probes whom.
  - job_name: node-remediator-peers
    scrape_interval: 3s
    scrape_timeout: 2s
    metrics_path: /probe
    params:
      module: [peer]
    http_sd_configs:
      - url: http://node-remediator.node-remediator.svc:8080/probes
        refresh_interval: 30s
    metric_relabel_configs:
      - { action: keep, source_labels: [__name__], regex: probe_success }
