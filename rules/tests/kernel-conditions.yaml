rule_files: [kernel.yaml]
evaluation_interval: 10s
tests:
  - name: ReadonlyFilesystem fires once after 1m30s, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="ReadonlyFilesystem", reason="ReadonlyFilesystem", pod="x", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
      - series: problem_gauge{node="a", type="ReadonlyFilesystem", reason="ReadonlyFilesystem", pod="y", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeReadonlyFilesystem"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeReadonlyFilesystem"}
        eval_time: 2m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeReadonlyFilesystem", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="ReadonlyFilesystem", remediation="reboot", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeReadonlyFilesystem"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeReadonlyFilesystem", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ReadonlyFilesystem", remediation="reboot", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeReadonlyFilesystem"}
        eval_time: 2m40s
        exp_samples: []
      - expr: ALERTS{alertname="NodeReadonlyFilesystem"}
        eval_time: 2m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeReadonlyFilesystem", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="ReadonlyFilesystem", remediation="reboot", quarantine="true"}
            value: 1

  - name: KernelDeadlock fires once after 1m30s, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="ContainerRuntimeUnhealthy", job="node-problem-detector"}
        values: '1x17'
      - series: problem_gauge{node="a", type="KernelDeadlock", reason="KernelDeadlock", pod="x", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
      - series: problem_gauge{node="a", type="KernelDeadlock", reason="KernelDeadlock", pod="y", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 2m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelDeadlock", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="KernelDeadlock", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelDeadlock", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelDeadlock", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 2m40s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelDeadlock"}
        eval_time: 2m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelDeadlock", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="KernelDeadlock", remediation="reboot,replace"}
            value: 1

  - name: XfsShutdown fires once after 1m30s, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="XfsShutdown", reason="XfsShutdown", pod="x", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
      - series: problem_gauge{node="a", type="XfsShutdown", reason="XfsShutdown", pod="y", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeXfsShutdown"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeXfsShutdown"}
        eval_time: 2m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeXfsShutdown", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="XfsShutdown", remediation="reboot,replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeXfsShutdown"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeXfsShutdown", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="XfsShutdown", remediation="reboot,replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeXfsShutdown"}
        eval_time: 2m40s
        exp_samples: []
      - expr: ALERTS{alertname="NodeXfsShutdown"}
        eval_time: 2m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeXfsShutdown", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="XfsShutdown", remediation="reboot,replace", quarantine="true"}
            value: 1

  - name: CperHardwareErrorFatal fires once after 30s, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="CperHardwareErrorFatal", reason="CperHardwareErrorFatal", pod="x", job="node-problem-detector"}
        values: '0x5 1x3 0 1'
      - series: problem_gauge{node="a", type="CperHardwareErrorFatal", reason="CperHardwareErrorFatal", pod="y", job="node-problem-detector"}
        values: '0x5 1x3 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeCperHardwareErrorFatal"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeCperHardwareErrorFatal"}
        eval_time: 1m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeCperHardwareErrorFatal", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="CperHardwareErrorFatal", remediation="replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeCperHardwareErrorFatal"}
        eval_time: 1m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeCperHardwareErrorFatal", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="CperHardwareErrorFatal", remediation="replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeCperHardwareErrorFatal"}
        eval_time: 1m40s
        exp_samples: []
      - expr: ALERTS{alertname="NodeCperHardwareErrorFatal"}
        eval_time: 1m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeCperHardwareErrorFatal", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="CperHardwareErrorFatal", remediation="replace", quarantine="true"}
            value: 1
