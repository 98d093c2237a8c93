# A recorded series begins with a 0, so each check comes one evaluation after its sample.
rule_files: [faults.yaml]
evaluation_interval: 15s
group_eval_order: [node-remediator.counters, node-remediator.faults, node-remediator.history]
tests:
  - name: two OOM kills ask for a reboot until the first leaves the window
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0x4 1x9 2x40'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 14m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 15m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 33m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 35m15s
        exp_samples: []

  - name: OOM kills further apart than the window do not add up
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0x4 1x31 2x10'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 37m15s
        exp_samples: []

  - name: a container that hits its own limit is only recorded
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0x10'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="ContainerOOMKilling", job="node-problem-detector"}
        values: '0+3x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 10m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 10m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeFaultSeen", alertstate="firing", namespace="node-remediator", severity="none", node="a", problem="ContainerOOMKilling", remediation="record", reason="ContainerOOMKilling"}
            value: 1

  - name: three oopses ask for a replacement until the first leaves the window
    interval: 1m
    input_series:
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '-86400+0x90'
      - series: problem_counter{node="a", reason="KernelOops", job="node-problem-detector"}
        values: '0x4 1x19 2x24 3x30'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 49m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 50m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelOops", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelOops", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 63m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelOops", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelOops", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 65m15s
        exp_samples: []

  - name: counting needs no kube-state-metrics
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0 1 2'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="a", reason="KernelOops", job="node-problem-detector"}
        values: '0 1 3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 1m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 2m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="OOMKilling", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelOops"}
        eval_time: 2m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelOops", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelOops", remediation="replace"}
            value: 1

  - name: faults of different nodes do not add up
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0 1'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
      - series: problem_counter{node="b", reason="OOMKilling", job="node-problem-detector"}
        values: '0 1'
      - series: problem_counter{node="b", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x400'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 1m15s
        exp_samples: []

  - name: one fault of any reason is recorded for five minutes
    interval: 10s
    input_series:
      - series: problem_counter{node="a", reason="TaskHung", job="node-problem-detector"}
        values: '0x11 1x60'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 1m15s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 2m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeFaultSeen", alertstate="firing", namespace="node-remediator", severity="none", node="a", problem="TaskHung", remediation="record", reason="TaskHung"}
            value: 1
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 6m15s
        exp_samples:
          - labels: ALERTS{alertname="NodeFaultSeen", alertstate="firing", namespace="node-remediator", severity="none", node="a", problem="TaskHung", remediation="record", reason="TaskHung"}
            value: 1
      - expr: ALERTS{alertname="NodeFaultSeen"}
        eval_time: 7m15s
        exp_samples: []

  - name: pods that use up their memory twice are only notified
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0 1 1 2x35'
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0x38'
    promql_expr_test:
      - expr: ALERTS{alertname="NodePodsOOMKilling"}
        eval_time: 2m
        exp_samples: []
      - expr: ALERTS{alertname="NodePodsOOMKilling"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodePodsOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="PodsOOMKilling", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 3m
        exp_samples: []
      - expr: ALERTS{alertname="NodePodsOOMKilling"}
        eval_time: 32m
        exp_samples: []

  - name: a pod's failed volume is notified
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="VolumeFailed", job="node-problem-detector"}
        values: '0 0 1x35'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeVolumeFailed"}
        eval_time: 1m
        exp_samples: []
      - expr: ALERTS{alertname="NodeVolumeFailed"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeVolumeFailed", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="VolumeFailed", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeVolumeFailed"}
        eval_time: 33m
        exp_samples: []

  - name: so is one that was shut down on purpose
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="VolumeShutDown", job="node-problem-detector"}
        values: '0 1 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeVolumeFailed"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeVolumeFailed", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="VolumeFailed", remediation="notify"}
            value: 1

  - name: a stock detector's OOM kills only notify
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0x4 1 2x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnclassifiedOOMKilling"}
        eval_time: 4m
        exp_samples: []
      - expr: ALERTS{alertname="NodeOOMKilling"}
        eval_time: 8m
        exp_samples: []
      - expr: ALERTS{alertname="NodeUnclassifiedOOMKilling"}
        eval_time: 8m
        exp_samples:
          - labels: ALERTS{alertname="NodeUnclassifiedOOMKilling", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="UnclassifiedOOMKilling", remediation="notify"}
            value: 1

  - name: ours get no such notice
    interval: 1m
    input_series:
      - series: problem_counter{node="a", reason="OOMKilling", job="node-problem-detector"}
        values: '0x4 1 2x10'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0x15'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnclassifiedOOMKilling"}
        eval_time: 8m
        exp_samples: []

  - name: nor when a failed scrape has hidden the counters, but not yet their copy
    interval: 1m
    input_series:
      - series: node_remediator:faults{node="a", reason="OOMKilling", job="node-problem-detector", pace="fast"}
        values: '0 1 2 2 2'
      - series: problem_counter{node="a", reason="PodsOOMKilling", job="node-problem-detector"}
        values: '0 0 0 stale'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnclassifiedOOMKilling"}
        eval_time: 3m
        exp_samples: []
