rule_files: [readiness.yaml]
evaluation_interval: 30s
tests:
  - name: Ready False fires after three minutes
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1 1 0x4 1 1'
      - series: kube_node_status_condition{node="a", condition="Ready", status="false", job="kube-state-metrics"}
        values: '0 0 1x4 0 0'
      - series: kube_node_status_condition{node="a", condition="Ready", status="unknown", job="kube-state-metrics"}
        values: '0x8'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 1m
        exp_samples: []
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 4m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 7m
        exp_samples: []

  - name: Ready Unknown fires after three minutes
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1 1 0x4 1 1'
      - series: kube_node_status_condition{node="a", condition="Ready", status="false", job="kube-state-metrics"}
        values: '0x8'
      - series: kube_node_status_condition{node="a", condition="Ready", status="unknown", job="kube-state-metrics"}
        values: '0 0 1x4 0 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 1m
        exp_samples: []
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 4m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 7m
        exp_samples: []

  - name: a switch from False to Unknown keeps the clock
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1 1 0x4 1 1'
      - series: kube_node_status_condition{node="a", condition="Ready", status="false", job="kube-state-metrics"}
        values: '0 0 1 1 0x4'
      - series: kube_node_status_condition{node="a", condition="Ready", status="unknown", job="kube-state-metrics"}
        values: '0x3 1 1 1 0 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 1m
        exp_samples: []
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 4m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 7m
        exp_samples: []

  - name: a node that recovers in time is left alone
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1 0 0 0 1 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 3m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 4m
        exp_samples: []

  - name: a new pod of kube-state-metrics keeps the clock, and two raise one alert
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="x", job="kube-state-metrics"}
        values: '1 0 0 stale'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="y", job="kube-state-metrics"}
        values: '_x3 0 0'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="z", job="kube-state-metrics"}
        values: '_x3 0 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1

  - name: replicas that disagree start no replacement
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="x", job="kube-state-metrics"}
        values: '0x5'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="y", job="kube-state-metrics"}
        values: '1x5'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 5m
        exp_samples: []

  - name: the alert names the sick node while the exporter's host changes
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="x", condition="Ready", status="true", exported_node="a", instance="x", job="kube-state-metrics"}
        values: '1 0 0 stale'
      - series: kube_node_status_condition{node="y", condition="Ready", status="true", exported_node="a", instance="y", job="kube-state-metrics"}
        values: '_x3 0 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1

  - name: a node that is still joining gets ten minutes more
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '0+0x90'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '0x15'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 9m
        exp_samples: []
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 12m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 14m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1

  - name: a young node that has been Ready gets no more time than any other
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '0+0x90'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '0 1 0x5'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 4m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1

  - name: four changes are flapping, until they leave the window
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="x", job="kube-state-metrics"}
        values: '1 0 1 0 1x40'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="y", job="kube-state-metrics"}
        values: '1 0 1 0 1x40'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeReadyFlapping"}
        eval_time: 3m
        exp_samples: []
      - expr: ALERTS{alertname="NodeReadyFlapping"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodeReadyFlapping", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ReadyFlapping", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 4m
        exp_samples: []
      - expr: ALERTS{alertname="NodeReadyFlapping"}
        eval_time: 29m
        exp_samples:
          - labels: ALERTS{alertname="NodeReadyFlapping", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ReadyFlapping", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeReadyFlapping"}
        eval_time: 31m
        exp_samples: []

  - name: joining and one reboot are not flapping
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '0 1x4 0 0 1x4'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeReadyFlapping"}
        eval_time: 10m
        exp_samples: []

  - name: flapping names the sick node
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="x", condition="Ready", status="true", exported_node="a", instance="x", job="kube-state-metrics"}
        values: '1 0 1 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeReadyFlapping"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodeReadyFlapping", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ReadyFlapping", remediation="notify"}
            value: 1
