rule_files: [nvidia.yaml]
evaluation_interval: 10s
tests:
  - name: a 62 that the exporter shows only as the 45 after it names the one card with an error
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x20'
      - series: problem_counter{node="a", reason="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x20'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-1", job="dcgm-exporter"}
        values: '_ 45x20'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-2", job="dcgm-exporter"}
        values: '0x21'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true", gpu_uuid="GPU-1"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 20m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true", gpu_uuid="GPU-1"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 20m
        exp_samples: []

  - name: with errors on two cards, neither is blamed
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x20'
      - series: problem_counter{node="a", reason="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x20'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-1", job="dcgm-exporter"}
        values: '_ 45x20'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-2", job="dcgm-exporter"}
        values: '13x21'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 1m30s
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true"}
            value: 1

  - name: nor is the only card with an error, if that is an application's
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x20'
      - series: problem_counter{node="a", reason="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x20'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-2", job="dcgm-exporter"}
        values: '13x21'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true"}
            value: 1

  - name: nor is a card whose 45 is old
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="GPUNeedsReset", job="node-problem-detector"}
        values: '0x9 1x5'
      - series: problem_counter{node="a", reason="GPUNeedsReset", job="node-problem-detector"}
        values: '0x9 1x5'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-2", job="dcgm-exporter"}
        values: '45x15'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 12m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true"}
            value: 1

  - name: the detector alone is enough, until the next boot
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="GPUBroken", job="node-problem-detector"}
        values: '0 1x8 0'
      - series: problem_counter{node="a", reason="GPUBroken", job="node-problem-detector"}
        values: '0 1x8 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUBroken", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUBroken", remediation="replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 2m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 9m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUBroken", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUBroken", remediation="replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUBroken"}
        eval_time: 10m
        exp_samples: []

  - name: the exporter alone keeps a 48 behind later codes, until its error is gone
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-1", job="dcgm-exporter"}
        values: '0 48 45x10 stale'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-2", job="dcgm-exporter"}
        values: '13x21'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true", gpu_uuid="GPU-1"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 12m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true", gpu_uuid="GPU-1"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 13m
        exp_samples: []

  - name: each faulty card has its own alert
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x20'
      - series: problem_counter{node="a", reason="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x20'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-1", job="dcgm-exporter"}
        values: '_ 48 45x20'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-2", job="dcgm-exporter"}
        values: '_ _ 95x20'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 10m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true", gpu_uuid="GPU-1"}
            value: 1
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true", gpu_uuid="GPU-2"}
            value: 1

  - name: stopping the exporter is no cure and keeps the card's name, and a reset that worked is one
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x8 0'
      - series: problem_counter{node="a", reason="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x9'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-1", job="dcgm-exporter"}
        values: '_ 48 48 stale'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 9m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true", gpu_uuid="GPU-1"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 10m
        exp_samples: []

  - name: a reset that worked ends it though the exporter still shows the code
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x3 0x9'
      - series: problem_counter{node="a", reason="GPUNeedsReset", job="node-problem-detector"}
        values: '0 1x13'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-1", job="dcgm-exporter"}
        values: '_ 48x13'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true", gpu_uuid="GPU-1"}
            value: 1
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 5m
        exp_samples: []
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 12m
        exp_samples: []

  - name: a detector whose check cannot run does not overrule the exporter
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="GPUNeedsReset", job="node-problem-detector"}
        values: '0x9'
      - series: problem_counter{node="a", reason="GPUNeedsReset", job="node-problem-detector"}
        values: '0x9'
      - series: DCGM_FI_DEV_XID_ERRORS{hostname="a", UUID="GPU-1", job="dcgm-exporter"}
        values: '_ 48x8'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeGPUNeedsReset"}
        eval_time: 8m
        exp_samples:
          - labels: ALERTS{alertname="NodeGPUNeedsReset", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="GPUNeedsReset", remediation="reboot", quarantine="true", gpu_uuid="GPU-1"}
            value: 1
