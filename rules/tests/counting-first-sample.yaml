# A recorded series begins with a 0, so each check comes one evaluation after its sample.
rule_files: [faults.yaml]
evaluation_interval: 15s
group_eval_order: [node-remediator.counters, node-remediator.faults, node-remediator.history]
tests:
  - name: a series born at 1 on a young node is one fault
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '0+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '_ 1x18 2x20'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 1m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeFaultSeen", alertstate="firing", namespace="node-remediator", severity="none", node="a", problem="OOMKilling", remediation="record", reason="OOMKilling"}
            value: 1
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 19m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 20m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1
      # The first fault may now be older than the window.
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 32m15s
        exp_samples: []

  - name: a node created before the first sample is young for ten minutes
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-540+0x90'
      - series: kube_node_created{node="b", job="kube-state-metrics"}
        values: '-660+0x90'
      - series: problem_counter{node="a", reason="KernelOops", job="node-problem-detector"}
        values: '3x70'
      - series: problem_counter{node="b", reason="KernelOops", job="node-problem-detector"}
        values: '3x70'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelOops", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelOops", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 61m
        exp_samples: []

  - name: a flat value on an old node is no fault, even to a new Prometheus
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '7x10'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="KernelOops", job="node-problem-detector"}
        values: '7x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 0m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 10m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 10m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 1m15s
        exp_samples: []

  - name: a node of unknown age is taken to be old
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '7x10'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
      - series: kube_node_created{node="b", job="kube-state-metrics"}
        values: '0+0x90'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 1m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 1m15s
        exp_samples: []

  - name: two replicas of kube-state-metrics do not break the join
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", pod="x", job="kube-state-metrics"}
        values: '0+0x90'
      - series: kube_node_created{node="a", pod="y", job="kube-state-metrics"}
        values: '0+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '2x5'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 1m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1

  - name: the age is the sick node's, not that of the host of kube-state-metrics
    interval: 1m
    input_series:
      - series: kube_node_created{node="b", exported_node="a", job="kube-state-metrics"}
        values: '0+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '2x5'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="b", reason="OOMKilling", job="node-problem-detector"}
        values: '2x5'
      - series: problem_counter{node="b", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 1m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1

  - name: a relayed counter keeps exported_node and ignores the relay's age
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '0+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", exported_node="b", job="node-problem-detector"}
        values: '7 7 9'
      - series: problem_counter{node="a", reason="PodsOOMKilling", exported_node="b", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 1m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 2m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot", exported_node="b"}
            value: 1
