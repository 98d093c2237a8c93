rule_files: [readiness.yaml]
evaluation_interval: 10s
tests:
  - name: a stopped instance fires at once, and resolves when it is started
    interval: 1m
    input_series:
      - series: node_remediator_instance_state{node="a", state="stopping", pod="one", job="node-remediator"}
        values: '1 stale'
      - series: node_remediator_instance_state{node="a", state="stopped", pod="one", job="node-remediator"}
        values: '_ 1 stale'
      - series: node_remediator_instance_state{node="a", state="running", pod="one", job="node-remediator"}
        values: '_ _ 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeInstanceDown"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeInstanceDown"}
        eval_time: 1m10s
        exp_samples:
          - labels: ALERTS{alertname="NodeInstanceDown", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeInstanceDown"}
        eval_time: 2m30s
        exp_samples: []

  - name: a terminated instance is one alert across a change of leader, and one that shuts down is none
    interval: 1m
    input_series:
      - series: node_remediator_instance_state{node="a", state="terminated", pod="one", job="node-remediator"}
        values: '1 1'
      - series: node_remediator_instance_state{node="a", state="terminated", pod="two", job="node-remediator"}
        values: '_ 1'
      - series: node_remediator_instance_state{node="b", state="shutting-down", pod="two", job="node-remediator"}
        values: '1 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeInstanceDown"}
        eval_time: 1m10s
        exp_samples:
          - labels: ALERTS{alertname="NodeInstanceDown", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1

  - name: the node is the one that is off, not the receiver's
    interval: 1m
    input_series:
      - series: node_remediator_instance_state{node="b", exported_node="a", state="stopped", job="node-remediator"}
        values: '1 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeInstanceDown"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeInstanceDown", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
