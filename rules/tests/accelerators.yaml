rule_files: [eks-agent.yaml, nvidia.yaml]
evaluation_interval: 30s
tests:
  - name: an agent that has only lost DCGM notifies
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="AcceleratedHardwareReady", status="false", job="kube-state-metrics"}
        values: '0 1x10'
      - series: kube_node_status_capacity{node="a", resource="nvidia_com_gpu", job="kube-state-metrics"}
        values: '8x11'
      - series: kube_node_status_allocatable{node="a", resource="nvidia_com_gpu", job="kube-state-metrics"}
        values: '8x11'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeAcceleratedHardwareSuspect"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeAcceleratedHardwareSuspect"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeAcceleratedHardwareSuspect", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="AcceleratedHardwareSuspect", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeAcceleratedHardwareSuspect"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeAcceleratedHardwareSuspect", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="AcceleratedHardwareSuspect", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeAcceleratedHardwareNotReady"}
        eval_time: 10m
        exp_samples: []

  - name: a card that the device plugin withdraws too is repaired
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="AcceleratedHardwareReady", status="false", job="kube-state-metrics"}
        values: '0 1x10'
      - series: kube_node_status_capacity{node="a", resource="nvidia_com_gpu", job="kube-state-metrics"}
        values: '8x11'
      - series: kube_node_status_allocatable{node="a", resource="nvidia_com_gpu", job="kube-state-metrics"}
        values: '8 7x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeAcceleratedHardwareNotReady"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeAcceleratedHardwareNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="AcceleratedHardwareNotReady", remediation="reboot,replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeAcceleratedHardwareSuspect"}
        eval_time: 3m
        exp_samples: []

  - name: a Neuron node has no DCGM to lose
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="AcceleratedHardwareReady", status="false", job="kube-state-metrics"}
        values: '0 1x10'
      - series: kube_node_status_capacity{node="a", resource="aws_amazon_com_neuron", job="kube-state-metrics"}
        values: '1x11'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeAcceleratedHardwareNotReady"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeAcceleratedHardwareNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="AcceleratedHardwareNotReady", remediation="reboot,replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeAcceleratedHardwareSuspect"}
        eval_time: 3m
        exp_samples: []

  - name: an exporter may name the node in hostname, and have no XID before the first
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", gpu="0", job="nvidia-dcgm-exporter"}
        values: '_ 79 79'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUBroken", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUBroken", remediation="replace", quarantine="true"}
            value: 1

  - name: so it may for a failed remap
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_ROW_REMAP_FAILURE{hostname="a", gpu="0", job="dcgm-exporter"}
        values: '0 1 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUBroken", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUBroken", remediation="replace", quarantine="true"}
            value: 1
