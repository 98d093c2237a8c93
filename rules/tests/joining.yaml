rule_files: [readiness.yaml]
evaluation_interval: 30s
tests:
  - name: a node with a reused name gets the whole time to join
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400x4 300x20'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1x4 0x20'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 9m
        exp_samples: []
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 14m
        exp_samples: []
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 19m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1

  - name: and no more time than any other once it has been Ready itself
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400x4 300x20'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1x4 0 1 0x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 10m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
