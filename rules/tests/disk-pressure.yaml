rule_files: [pressure.yaml]
evaluation_interval: 1m
tests:
  - name: a disk that stays full tells a person, through a failed scrape
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="DiskPressure", status="true", job="kube-state-metrics"}
        values: '0 1x5 stale 1x112 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeDiskPressure"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeDiskPressure"}
        eval_time: 15m
        exp_samples:
          - labels: ALERTS{alertname="NodeDiskPressure", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="DiskPressure", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeDiskPressure"}
        eval_time: 16m
        exp_samples:
          - labels: ALERTS{alertname="NodeDiskPressure", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="DiskPressure", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeDiskPressure"}
        eval_time: 120m
        exp_samples:
          - labels: ALERTS{alertname="NodeDiskPressure", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="DiskPressure", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeDiskPressure"}
        eval_time: 121m
        exp_samples: []

  - name: one that the kubelet frees does not
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="DiskPressure", status="true", job="kube-state-metrics"}
        values: '0 1x9 0x20'
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="NodeDiskPressure", alertstate="firing"}[3h])
        eval_time: 30m
        exp_samples: []
