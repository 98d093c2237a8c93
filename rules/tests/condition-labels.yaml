rule_files: [services.yaml]
evaluation_interval: 30s
tests:
  - name: a reason that alternates and a new pod do not restart the clock
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="KubeletUnhealthy", reason="Slow", pod="x", job="node-problem-detector"}
        values: '1 0 stale'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", reason="Down", pod="x", job="node-problem-detector"}
        values: '0 1 stale'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", reason="Slow", pod="y", job="node-problem-detector"}
        values: '_ _ 1 0'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", reason="Down", pod="y", job="node-problem-detector"}
        values: '_ _ 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeKubeletUnhealthy", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="KubeletUnhealthy", remediation="restart-kubelet,reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeKubeletUnhealthy", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KubeletUnhealthy", remediation="restart-kubelet,reboot"}
            value: 1

  - name: the healthy reason's 0 does not hide the fault
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="KubeletUnhealthy", reason="KubeletIsHealthy", job="node-problem-detector"}
        values: '0x3'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", reason="KubeletUnhealthy", job="node-problem-detector"}
        values: '1x3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeKubeletUnhealthy", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KubeletUnhealthy", remediation="restart-kubelet,reboot"}
            value: 1

  - name: exported_node survives
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="KubeletUnhealthy", exported_node="b", job="node-problem-detector"}
        values: '1x3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeKubeletUnhealthy", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KubeletUnhealthy", remediation="restart-kubelet,reboot", exported_node="b"}
            value: 1
