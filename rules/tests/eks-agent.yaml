rule_files: [eks-agent.yaml]
evaluation_interval: 1m
tests:
  - name: KernelReady is False
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="x", condition="KernelReady", status="false", exported_node="a", instance="x", job="kube-state-metrics"}
        values: '0 1x5 0'
      - series: kube_node_status_condition{node="y", condition="KernelReady", status="false", exported_node="a", instance="y", job="kube-state-metrics"}
        values: '0 1x5 0'
      - series: kube_node_status_condition{node="b", condition="KernelReady", status="unknown", job="kube-state-metrics"}
        values: '1x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeKernelNotReady"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeKernelNotReady"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="KernelNotReady", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelNotReady"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelNotReady", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelNotReady"}
        eval_time: 7m
        exp_samples: []

  - name: ContainerRuntimeReady is False
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="x", condition="ContainerRuntimeReady", status="false", exported_node="a", instance="x", job="kube-state-metrics"}
        values: '0 1x5 0'
      - series: kube_node_status_condition{node="y", condition="ContainerRuntimeReady", status="false", exported_node="a", instance="y", job="kube-state-metrics"}
        values: '0 1x5 0'
      - series: kube_node_status_condition{node="b", condition="ContainerRuntimeReady", status="unknown", job="kube-state-metrics"}
        values: '1x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeContainerRuntimeNotReady"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeContainerRuntimeNotReady"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeContainerRuntimeNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="ContainerRuntimeNotReady", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeContainerRuntimeNotReady"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeContainerRuntimeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ContainerRuntimeNotReady", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeContainerRuntimeNotReady"}
        eval_time: 7m
        exp_samples: []

  - name: NetworkingReady is False
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="x", condition="NetworkingReady", status="false", exported_node="a", instance="x", job="kube-state-metrics"}
        values: '0 1x5 0'
      - series: kube_node_status_condition{node="y", condition="NetworkingReady", status="false", exported_node="a", instance="y", job="kube-state-metrics"}
        values: '0 1x5 0'
      - series: kube_node_status_condition{node="b", condition="NetworkingReady", status="unknown", job="kube-state-metrics"}
        values: '1x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNetworkingNotReady"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeNetworkingNotReady"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeNetworkingNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="NetworkingNotReady", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNetworkingNotReady"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeNetworkingNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NetworkingNotReady", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeNetworkingNotReady"}
        eval_time: 7m
        exp_samples: []

  - name: StorageReady is False
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="x", condition="StorageReady", status="false", exported_node="a", instance="x", job="kube-state-metrics"}
        values: '0 1x5 0'
      - series: kube_node_status_condition{node="y", condition="StorageReady", status="false", exported_node="a", instance="y", job="kube-state-metrics"}
        values: '0 1x5 0'
      - series: kube_node_status_condition{node="b", condition="StorageReady", status="unknown", job="kube-state-metrics"}
        values: '1x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeStorageNotReady"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeStorageNotReady"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeStorageNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="StorageNotReady", remediation="reboot,replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeStorageNotReady"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeStorageNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="StorageNotReady", remediation="reboot,replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeStorageNotReady"}
        eval_time: 7m
        exp_samples: []

  - name: AcceleratedHardwareReady is False
    interval: 1m
    input_series:
      - series: kube_node_status_capacity{node="x", exported_node="a", resource="aws_amazon_com_neuron", job="kube-state-metrics"}
        values: '1x60'
      - series: kube_node_status_condition{node="x", condition="AcceleratedHardwareReady", status="false", exported_node="a", instance="x", job="kube-state-metrics"}
        values: '0 1x2 0'
      - series: kube_node_status_condition{node="y", condition="AcceleratedHardwareReady", status="false", exported_node="a", instance="y", job="kube-state-metrics"}
        values: '0 1x2 0'
      - series: kube_node_status_condition{node="b", condition="AcceleratedHardwareReady", status="unknown", job="kube-state-metrics"}
        values: '1x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeAcceleratedHardwareNotReady"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeAcceleratedHardwareNotReady"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeAcceleratedHardwareNotReady", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="AcceleratedHardwareNotReady", remediation="reboot,replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeAcceleratedHardwareNotReady"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeAcceleratedHardwareNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="AcceleratedHardwareNotReady", remediation="reboot,replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeAcceleratedHardwareNotReady"}
        eval_time: 4m
        exp_samples: []
