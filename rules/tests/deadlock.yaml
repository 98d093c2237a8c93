rule_files: [kernel.yaml]
evaluation_interval: 10s
tests:
  - name: a hung dockerd in a pod only notifies
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="KernelDeadlock", job="node-problem-detector"}
        values: '0x5 1x30'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", job="node-problem-detector"}
        values: '0x36'
      - series: problem_gauge{node="a", type="ContainerRuntimeUnhealthy", job="node-problem-detector"}
        values: '0x36'
      - series: problem_gauge{node="a", type="PLEGUnhealthy", job="node-problem-detector"}
        values: '0x36'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKernelHang"}
        eval_time: 30s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelHang"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelHang", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="KernelHang", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelHang"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelHang", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelHang", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 5m
        exp_samples: []

  - name: a hang is repaired while KubeletUnhealthy holds too
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="KernelDeadlock", job="node-problem-detector"}
        values: '0x5 1x30'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", job="node-problem-detector"}
        values: '1x20 0x15'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelDeadlock", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelDeadlock", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelHang"}
        eval_time: 3m
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 3m40s
        exp_samples: []

  - name: a hang is repaired while ContainerRuntimeUnhealthy holds too
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="KernelDeadlock", job="node-problem-detector"}
        values: '0x5 1x30'
      - series: problem_gauge{node="a", type="ContainerRuntimeUnhealthy", job="node-problem-detector"}
        values: '1x20 0x15'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelDeadlock", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelDeadlock", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelHang"}
        eval_time: 3m
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 3m40s
        exp_samples: []

  - name: a hang is repaired while PLEGUnhealthy holds too
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="KernelDeadlock", job="node-problem-detector"}
        values: '0x5 1x30'
      - series: problem_gauge{node="a", type="PLEGUnhealthy", job="node-problem-detector"}
        values: '1x20 0x15'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelDeadlock", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelDeadlock", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelHang"}
        eval_time: 3m
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 3m40s
        exp_samples: []

  - name: a shutdown after a harmless hang is no deadlock
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="KernelDeadlock", job="node-problem-detector"}
        values: '1x6 stale'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", job="node-problem-detector"}
        values: '0x4 1 1 stale'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 2m20s
        exp_samples: []
