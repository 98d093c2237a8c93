rule_files: [services.yaml]
evaluation_interval: 10s
tests:
  - name: KubeletUnhealthy fires once after 3m, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="KubeletUnhealthy", reason="KubeletUnhealthy", pod="x", job="node-problem-detector"}
        values: '0x5 1x18 0 1'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", reason="KubeletUnhealthy", pod="y", job="node-problem-detector"}
        values: '0x5 1x18 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 3m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeKubeletUnhealthy", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="KubeletUnhealthy", remediation="restart-kubelet,reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodeKubeletUnhealthy", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KubeletUnhealthy", remediation="restart-kubelet,reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 4m10s
        exp_samples: []
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 4m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeKubeletUnhealthy", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="KubeletUnhealthy", remediation="restart-kubelet,reboot"}
            value: 1

  - name: PLEGUnhealthy fires once after 3m, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="PLEGUnhealthy", reason="PLEGUnhealthy", pod="x", job="node-problem-detector"}
        values: '0x5 1x18 0 1'
      - series: problem_gauge{node="a", type="PLEGUnhealthy", reason="PLEGUnhealthy", pod="y", job="node-problem-detector"}
        values: '0x5 1x18 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodePLEGUnhealthy"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodePLEGUnhealthy"}
        eval_time: 3m50s
        exp_samples:
          - labels: ALERTS{alertname="NodePLEGUnhealthy", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="PLEGUnhealthy", remediation="restart-runtime,restart-kubelet,reboot"}
            value: 1
      - expr: ALERTS{alertname="NodePLEGUnhealthy"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodePLEGUnhealthy", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="PLEGUnhealthy", remediation="restart-runtime,restart-kubelet,reboot"}
            value: 1
      - expr: ALERTS{alertname="NodePLEGUnhealthy"}
        eval_time: 4m10s
        exp_samples: []
      - expr: ALERTS{alertname="NodePLEGUnhealthy"}
        eval_time: 4m20s
        exp_samples:
          - labels: ALERTS{alertname="NodePLEGUnhealthy", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="PLEGUnhealthy", remediation="restart-runtime,restart-kubelet,reboot"}
            value: 1

  - name: PodSandboxNotFound fires once after 3m, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="PodSandboxNotFound", reason="PodSandboxNotFound", pod="x", job="node-problem-detector"}
        values: '0x5 1x18 0 1'
      - series: problem_gauge{node="a", type="PodSandboxNotFound", reason="PodSandboxNotFound", pod="y", job="node-problem-detector"}
        values: '0x5 1x18 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodePodSandboxNotFound"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodePodSandboxNotFound"}
        eval_time: 3m50s
        exp_samples:
          - labels: ALERTS{alertname="NodePodSandboxNotFound", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="PodSandboxNotFound", remediation="prune-sandboxes,restart-kubelet"}
            value: 1
      - expr: ALERTS{alertname="NodePodSandboxNotFound"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodePodSandboxNotFound", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="PodSandboxNotFound", remediation="prune-sandboxes,restart-kubelet"}
            value: 1
      - expr: ALERTS{alertname="NodePodSandboxNotFound"}
        eval_time: 4m10s
        exp_samples: []
      - expr: ALERTS{alertname="NodePodSandboxNotFound"}
        eval_time: 4m20s
        exp_samples:
          - labels: ALERTS{alertname="NodePodSandboxNotFound", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="PodSandboxNotFound", remediation="prune-sandboxes,restart-kubelet"}
            value: 1

  - name: ContainerRuntimeUnhealthy fires once after 1m30s, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="ContainerRuntimeUnhealthy", reason="ContainerRuntimeUnhealthy", pod="x", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
      - series: problem_gauge{node="a", type="ContainerRuntimeUnhealthy", reason="ContainerRuntimeUnhealthy", pod="y", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeContainerRuntimeUnhealthy"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeContainerRuntimeUnhealthy"}
        eval_time: 2m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeContainerRuntimeUnhealthy", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="ContainerRuntimeUnhealthy", remediation="restart-runtime,reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeContainerRuntimeUnhealthy"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeContainerRuntimeUnhealthy", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ContainerRuntimeUnhealthy", remediation="restart-runtime,reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeContainerRuntimeUnhealthy"}
        eval_time: 2m40s
        exp_samples: []
      - expr: ALERTS{alertname="NodeContainerRuntimeUnhealthy"}
        eval_time: 2m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeContainerRuntimeUnhealthy", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="ContainerRuntimeUnhealthy", remediation="restart-runtime,reboot"}
            value: 1

  - name: NTPProblem fires once after 10s, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="NTPProblem", reason="NTPProblem", pod="x", job="node-problem-detector"}
        values: '0x5 1x1 0 1'
      - series: problem_gauge{node="a", type="NTPProblem", reason="NTPProblem", pod="y", job="node-problem-detector"}
        values: '0x5 1x1 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNTPProblem"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeNTPProblem"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeNTPProblem", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="NTPProblem", remediation="restart-ntp"}
            value: 1
      - expr: ALERTS{alertname="NodeNTPProblem"}
        eval_time: 1m10s
        exp_samples:
          - labels: ALERTS{alertname="NodeNTPProblem", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NTPProblem", remediation="restart-ntp"}
            value: 1
      - expr: ALERTS{alertname="NodeNTPProblem"}
        eval_time: 1m20s
        exp_samples: []
      - expr: ALERTS{alertname="NodeNTPProblem"}
        eval_time: 1m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeNTPProblem", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="NTPProblem", remediation="restart-ntp"}
            value: 1

  - name: SystemdOffline fires once after 1m30s, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="SystemdOffline", reason="SystemdOffline", pod="x", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
      - series: problem_gauge{node="a", type="SystemdOffline", reason="SystemdOffline", pod="y", job="node-problem-detector"}
        values: '0x5 1x9 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeSystemdOffline"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeSystemdOffline"}
        eval_time: 2m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeSystemdOffline", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="SystemdOffline", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeSystemdOffline"}
        eval_time: 2m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeSystemdOffline", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="SystemdOffline", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeSystemdOffline"}
        eval_time: 2m40s
        exp_samples: []
      - expr: ALERTS{alertname="NodeSystemdOffline"}
        eval_time: 2m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeSystemdOffline", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="SystemdOffline", remediation="reboot"}
            value: 1

  - name: FrequentKubeletRestart fires once after 5m, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="FrequentKubeletRestart", reason="FrequentKubeletRestart", pod="x", job="node-problem-detector"}
        values: '0x5 1x30 0 1'
      - series: problem_gauge{node="a", type="FrequentKubeletRestart", reason="FrequentKubeletRestart", pod="y", job="node-problem-detector"}
        values: '0x5 1x30 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeFrequentKubeletRestart"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFrequentKubeletRestart"}
        eval_time: 5m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeFrequentKubeletRestart", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="FrequentKubeletRestart", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeFrequentKubeletRestart"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeFrequentKubeletRestart", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="FrequentKubeletRestart", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeFrequentKubeletRestart"}
        eval_time: 6m10s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFrequentKubeletRestart"}
        eval_time: 6m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeFrequentKubeletRestart", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="FrequentKubeletRestart", remediation="reboot"}
            value: 1

  - name: FrequentContainerdRestart fires once after 5m, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="FrequentContainerdRestart", reason="FrequentContainerdRestart", pod="x", job="node-problem-detector"}
        values: '0x5 1x30 0 1'
      - series: problem_gauge{node="a", type="FrequentContainerdRestart", reason="FrequentContainerdRestart", pod="y", job="node-problem-detector"}
        values: '0x5 1x30 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeFrequentContainerdRestart"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFrequentContainerdRestart"}
        eval_time: 5m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeFrequentContainerdRestart", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="FrequentContainerdRestart", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeFrequentContainerdRestart"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeFrequentContainerdRestart", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="FrequentContainerdRestart", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeFrequentContainerdRestart"}
        eval_time: 6m10s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFrequentContainerdRestart"}
        eval_time: 6m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeFrequentContainerdRestart", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="FrequentContainerdRestart", remediation="reboot"}
            value: 1

  - name: FrequentDockerRestart fires once after 5m, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="FrequentDockerRestart", reason="FrequentDockerRestart", pod="x", job="node-problem-detector"}
        values: '0x5 1x30 0 1'
      - series: problem_gauge{node="a", type="FrequentDockerRestart", reason="FrequentDockerRestart", pod="y", job="node-problem-detector"}
        values: '0x5 1x30 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeFrequentDockerRestart"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFrequentDockerRestart"}
        eval_time: 5m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeFrequentDockerRestart", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="FrequentDockerRestart", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeFrequentDockerRestart"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeFrequentDockerRestart", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="FrequentDockerRestart", remediation="reboot"}
            value: 1
      - expr: ALERTS{alertname="NodeFrequentDockerRestart"}
        eval_time: 6m10s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFrequentDockerRestart"}
        eval_time: 6m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeFrequentDockerRestart", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="FrequentDockerRestart", remediation="reboot"}
            value: 1
