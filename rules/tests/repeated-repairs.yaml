rule_files: [faults.yaml]
evaluation_interval: 30s
tests:
  - name: the third repair in a week is told once, whichever replica leads
    interval: 1m
    input_series:
      - series: node_remediator_node_repairs_in_week{node="a", pod="x", job="node-remediator"}
        values: '1 2 3 3 stale'
      - series: node_remediator_node_repairs_in_week{node="a", pod="y", job="node-remediator"}
        values: '_x4 3 3 2x3'
      - series: node_remediator_node_repairs_in_week{node="a", pod="z", job="tenant"}
        values: '9x9'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRepeatedRepairs"}
        eval_time: 1m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRepeatedRepairs"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeRepeatedRepairs", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="RepeatedRepairs", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeRepeatedRepairs"}
        eval_time: 4m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeRepeatedRepairs", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="RepeatedRepairs", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeRepeatedRepairs"}
        eval_time: 7m
        exp_samples: []
