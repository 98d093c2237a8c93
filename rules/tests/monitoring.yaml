rule_files: [self.yaml]
evaluation_interval: 1m
tests:
  - name: the heartbeat stops with kube-state-metrics, and not with the nodes
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="x", job="kube-state-metrics"}
        values: '1 0 stale'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="y", job="kube-state-metrics"}
        values: '1 0 stale'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorHeartbeat"}
        eval_time: 0m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorHeartbeat", alertstate="firing", namespace="node-remediator", severity="none"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorHeartbeat"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorHeartbeat", alertstate="firing", namespace="node-remediator", severity="none"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorHeartbeat"}
        eval_time: 2m
        exp_samples: []

  - name: a Ready node loses its detector
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="x", job="kube-state-metrics"}
        values: '1x20'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", pod="y", job="kube-state-metrics"}
        values: '1x20'
      - series: problem_counter{node="b", reason="OOMKilling", job="node-problem-detector"}
        values: '0x40'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0 stale _x15 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorDetectorMissing"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorDetectorMissing"}
        eval_time: 15m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorDetectorMissing", alertstate="pending", namespace="node-remediator", severity="warning", node="a"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorDetectorMissing"}
        eval_time: 16m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorDetectorMissing", alertstate="firing", namespace="node-remediator", severity="warning", node="a"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorDetectorMissing"}
        eval_time: 17m
        exp_samples: []

  - name: a detector scraped without a node label is as good as missing
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1x20'
      - series: problem_counter{reason="OOMKilling", instance="10.0.0.1", job="node-problem-detector"}
        values: '0x20'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorDetectorMissing"}
        eval_time: 15m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorDetectorMissing", alertstate="firing", namespace="node-remediator", severity="warning", node="a"}
            value: 1

  - name: nodes that are down, on Fargate or Windows need no detector
    interval: 1m
    input_series:
      - series: problem_counter{node="b", reason="OOMKilling", job="node-problem-detector"}
        values: '0x40'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '0x20'
      - series: kube_node_status_condition{node="fargate-1", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1x20'
      - series: kube_node_info{node="fargate-1", job="kube-state-metrics"}
        values: '1x20'
      - series: kube_node_status_condition{node="w", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1x20'
      - series: kube_node_info{node="w", os_image="Windows Server 2022", job="kube-state-metrics"}
        values: '1x20'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorDetectorMissing"}
        eval_time: 20m
        exp_samples: []

  - name: kube-state-metrics on Fargate does not hide the other nodes
    interval: 1m
    input_series:
      - series: problem_counter{node="b", reason="OOMKilling", job="node-problem-detector"}
        values: '0x40'
      - series: kube_node_status_condition{node="fargate-1", condition="Ready", status="true", exported_node="a", job="kube-state-metrics"}
        values: '1x20'
      - series: kube_node_info{node="fargate-1", exported_node="a", job="kube-state-metrics"}
        values: '1x20'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorDetectorMissing"}
        eval_time: 15m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorDetectorMissing", alertstate="firing", namespace="node-remediator", severity="warning", node="a"}
            value: 1

  - name: losing every detector is one alert
    interval: 1m
    input_series:
      - series: node_remediator_build_info{pod="x", job="node-remediator"}
        values: '1x40'
      - series: node_remediator_build_info{pod="y", job="node-remediator"}
        values: '1x40'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '1x40'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0 stale _x30 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorNoDetectors"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorNoDetectors"}
        eval_time: 30m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorNoDetectors", alertstate="pending", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorNoDetectors"}
        eval_time: 31m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorNoDetectors", alertstate="firing", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorDetectorMissing"}
        eval_time: 31m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorNoDetectors"}
        eval_time: 32m
        exp_samples: []

  - name: checks that cannot run are one alert
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="NTPProblem", job="node-problem-detector"}
        values: '0x18'
      - series: problem_gauge{node="b", type="SystemdOffline", job="node-problem-detector"}
        values: '0x18'
      - series: kube_node_status_condition{node="a", condition="NTPProblem", status="unknown", job="kube-state-metrics"}
        values: '0 1x12 0'
      - series: kube_node_status_condition{node="x", exported_node="b", condition="SystemdOffline", status="unknown", job="kube-state-metrics"}
        values: '0 1x13 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorCheckCannotRun"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorCheckCannotRun"}
        eval_time: 12m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorCheckCannotRun", alertstate="pending", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorCheckCannotRun"}
        eval_time: 13m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorCheckCannotRun", alertstate="firing", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorCheckCannotRun"}
        eval_time: 14m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorCheckCannotRun", alertstate="firing", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorCheckCannotRun"}
        eval_time: 15m
        exp_samples: []

  - name: the kubelet's own conditions are no checks
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="NTPProblem", job="node-problem-detector"}
        values: '0x18'
      - series: kube_node_status_condition{node="a", condition="Ready", status="unknown", job="kube-state-metrics"}
        values: '1x18'
      - series: kube_node_status_condition{node="a", condition="MemoryPressure", status="unknown", job="kube-state-metrics"}
        values: '1x18'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorCheckCannotRun"}
        eval_time: 16m
        exp_samples: []
