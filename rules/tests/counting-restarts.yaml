# A recorded series begins with a 0, so each check comes one evaluation after its sample.
rule_files: [faults.yaml]
evaluation_interval: 15s
group_eval_order: [node-remediator.counters, node-remediator.faults, node-remediator.history]
tests:
  - name: a reboot clears the count, and later faults start from nothing
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0 1 2 2 stale _ 0 0 1 1 2'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="KernelOops", job="node-problem-detector"}
        values: '0 1 3 3 stale _ 0 0 1 1 2'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 3m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 3m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelOops", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelOops", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 6m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 6m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 9m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 10m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 10m15s
        exp_samples: []

  - name: a reboot clears the count of a young node too
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '0+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0 1 2 0 0'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 2m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 3m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 3m15s
        exp_samples: []

  - name: a reset to 0 is no fault
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '5x4 0x4'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="KernelOops", job="node-problem-detector"}
        values: '5x4 0x4'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 6m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 6m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 6m15s
        exp_samples: []

  - name: a line that a restarted detector reads again counts once
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0 0 1 1 0 1 1'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="KernelOops", job="node-problem-detector"}
        values: '0 1 2 2 0 2 2'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 6m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 6m15s
        exp_samples: []

  - name: a line that the detector's next pod reads again counts once
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '0+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", pod="x", job="node-problem-detector"}
        values: '0 0 1 1'
      - series: problem_counter{node="a", reason="PodsOOMKilling", pod="x", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="OOMKilling", pod="y", job="node-problem-detector"}
        values: '_x4 1 1'
      - series: problem_counter{node="a", reason="PodsOOMKilling", pod="y", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 5m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 4m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeFaultSeen", alertstate="firing", namespace="node-remediator", severity="none", node="a", problem="OOMKilling", remediation="record", reason="OOMKilling"}
            value: 1

  - name: old faults do not count against the next pod's zero
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", pod="x", job="node-problem-detector"}
        values: '5x4'
      - series: problem_counter{node="a", reason="PodsOOMKilling", pod="x", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="OOMKilling", pod="y", job="node-problem-detector"}
        values: '_x5 0x4'
      - series: problem_counter{node="a", reason="PodsOOMKilling", pod="y", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 6m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 6m15s
        exp_samples: []

  - name: a detector scraped twice counts once and alerts once
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", service="x", job="node-problem-detector"}
        values: '0 1 2 2'
      - series: problem_counter{node="a", reason="PodsOOMKilling", service="x", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="KernelOops", service="x", job="node-problem-detector"}
        values: '0 0 2 3'
      - series: problem_counter{node="a", reason="OOMKilling", service="y", job="node-problem-detector"}
        values: '0 1 2 2'
      - series: problem_counter{node="a", reason="PodsOOMKilling", service="y", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="KernelOops", service="y", job="node-problem-detector"}
        values: '0 0 2 3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 1m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 1m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeFaultSeen", alertstate="firing", namespace="node-remediator", severity="none", node="a", problem="OOMKilling", remediation="record", reason="OOMKilling"}
            value: 1
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 2m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 2m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 3m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelOops", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelOops", remediation="replace"}
            value: 1

  - name: faults count though they kept the detector from being scraped
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0 0 stale _x6 2 2'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 10m
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1

  - name: a missed scrape does not make a fault younger
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0 1x6 stale 1x24 2x3'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 35m
        exp_samples: []

  - name: a fault after a reboot counts, though an old one had left the same value
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '1x4 stale 0 1 2 2'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 7m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 8m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1

  - name: a missed scrape of one of two detectors is no fault
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", pod="x", job="node-problem-detector"}
        values: '7 7 stale 7 7'
      - series: problem_counter{node="a", reason="PodsOOMKilling", pod="x", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="OOMKilling", pod="y", job="node-problem-detector"}
        values: '1x4'
      - series: problem_counter{node="a", reason="PodsOOMKilling", pod="y", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 4m
        exp_samples: []
