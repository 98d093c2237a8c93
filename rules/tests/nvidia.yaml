rule_files: [nvidia.yaml]
evaluation_interval: 10s
tests:
  - name: an application's error is recorded for five minutes, though the code stays
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", service="x", job="dcgm-exporter"}
        values: '0 31x10'
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", service="y", job="dcgm-exporter"}
        values: '0 31x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUErrorSeen"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUErrorSeen"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUErrorSeen", alertstate="firing", namespace="node-remediator", severity="none", node="a", problem="GPUError", remediation="record"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUErrorSeen"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUErrorSeen", alertstate="firing", namespace="node-remediator", severity="none", node="a", problem="GPUError", remediation="record"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUErrorSeen"}
        eval_time: 6m
        exp_samples: []

  - name: a new workload on the GPU does not record the old code again
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", pod="x", job="dcgm-exporter"}
        values: '31x7 stale'
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", pod="y", job="dcgm-exporter"}
        values: '_x8 31 31'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUErrorSeen"}
        eval_time: 9m
        exp_samples: []

  - name: no application's error repairs the node
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", job="dcgm-exporter"}
        values: '13 31 43 45 94 0'
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="NodeGPUNeedsReset"}[1h]))
        eval_time: 5m
        exp_samples: []
      - expr: sum(count_over_time(ALERTS{alertname="NodeGPUBroken"}[1h]))
        eval_time: 5m
        exp_samples: []

  - name: a double-bit error asks for one reboot, which clears it
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", job="dcgm-exporter"}
        values: '0 48 0'
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="1", job="dcgm-exporter"}
        values: '0 48 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 1m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 2m
        exp_samples: []

  - name: each of the other codes that a reset cures does too
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", job="dcgm-exporter"}
        values: '46 54 62 63 95 109 110 119 120 136 140 142 143 151 155 156 158 0'
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="NodeGPUNeedsReset"}[1h]))
        eval_time: 17m
        exp_samples:
          - labels: '{}'
            value: 102 # 17 minutes, of six evaluations each
      - expr: sum(count_over_time(ALERTS{alertname="NodeGPUBroken"}[1h]))
        eval_time: 17m
        exp_samples: []

  - name: broken hardware is replaced at once
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", service="x", job="dcgm-exporter"}
        values: '0 64 74 79 0'
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", service="y", job="dcgm-exporter"}
        values: '0 64 74 79 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUBroken", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUBroken", remediation="replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUBroken", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUBroken", remediation="replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUBroken", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUBroken", remediation="replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 3m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 4m
        exp_samples: []

  - name: a failed row remap is broken hardware, whatever the last code
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{node="a", gpu="0", job="dcgm-exporter"}
        values: '45 45'
      - series: DCGM_FI_DEV_ROW_REMAP_FAILURE{node="a", job="dcgm-exporter"}
        values: '0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUBroken", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUBroken", remediation="replace", quarantine="true"}
            value: 1

  - name: a stock exporter names the node in Hostname, and a node label wins
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{Hostname="a", gpu="0", job="dcgm-exporter"}
        values: '48'
      - series: DCGM_FI_DEV_ROW_REMAP_FAILURE{Hostname="a", gpu="0", job="dcgm-exporter"}
        values: '1'
      - series: DCGM_FI_DEV_XID_ERRORS{Hostname="exporter-x", node="a", gpu="1", job="dcgm-exporter"}
        values: '48'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 0m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 0m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUBroken", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUBroken", remediation="replace", quarantine="true"}
            value: 1

  - name: a withdrawn card is notified, and cards that are late after a boot are not
    interval: 1m
    input_series:
      - series: kube_node_status_capacity{node="a", resource="nvidia_com_gpu", job="kube-state-metrics"}
        values: '8x25'
      - series: kube_node_status_allocatable{node="a", resource="nvidia_com_gpu", job="kube-state-metrics"}
        values: '0x4 8 7x15 8'
      - series: kube_node_status_capacity{node="a", resource="cpu", job="kube-state-metrics"}
        values: '8x25'
      - series: kube_node_status_allocatable{node="a", resource="cpu", job="kube-state-metrics"}
        values: '7x25'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUMissing"}
        eval_time: 5m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUMissing"}
        eval_time: 20m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUMissing", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="GPUMissing", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUMissing"}
        eval_time: 21m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUMissing", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUMissing", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUMissing"}
        eval_time: 22m
        exp_samples: []
