rule_files: ['*.yaml']
evaluation_interval: 1m
tests:
  - name: an empty Prometheus raises nothing
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 35m
        exp_samples: []

  - name: kube-state-metrics alone raises only the heartbeat
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1x40'
      - series: kube_node_status_condition{node="a", condition="Ready", status="false", job="kube-state-metrics"}
        values: '0x40'
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 35m
        exp_samples:
          - labels: '{alertname="NodeRemediatorHeartbeat"}'
            value: 1

  - name: a healthy cluster raises only the heartbeat
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1x40'
      - series: kube_node_status_condition{node="a", condition="Ready", status="false", job="kube-state-metrics"}
        values: '0x40'
      - series: kube_node_status_condition{node="a", condition="KernelReady", status="false", job="kube-state-metrics"}
        values: '0x40'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0x40'
      - series: problem_counter{node="a", reason="KernelOops", job="node-problem-detector"}
        values: '4x40'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", job="node-problem-detector"}
        values: '0x40'
      - series: node_filefd_allocated{node="a"}
        values: '2048x40'
      - series: node_filefd_maximum{node="a"}
        values: '9223372036854775807x40'
      - series: probe_success{prober="b", node="a", job="node-remediator-peers"}
        values: '1x40'
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", job="dcgm-exporter"}
        values: '0x40'
      - series: up{job="node-remediator"}
        values: '1x40'
      - series: node_remediator_build_info{job="node-remediator"}
        values: '1x40'
      - series: node_remediator_leader{pod="x", job="node-remediator"}
        values: '1x40'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '30x40'
      - series: node_remediator_leader{pod="y", job="node-remediator"}
        values: '0x40'
      - series: node_remediator_webhook_requests_total{code="200", job="node-remediator"}
        values: '0x40'
      - series: node_remediator_webhook_requests_total{code="503", job="node-remediator"}
        values: '0x40'
      - series: node_remediator_oldest_repair_age_seconds{job="node-remediator"}
        values: '0x40'
      - series: node_remediator_notices_pending{job="node-remediator"}
        values: '0x40'
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 0m
        exp_samples:
          - labels: '{alertname="NodeRemediatorHeartbeat"}'
            value: 1
      - expr: count by (alertname) (ALERTS)
        eval_time: 35m
        exp_samples:
          - labels: '{alertname="NodeRemediatorHeartbeat"}'
            value: 1
