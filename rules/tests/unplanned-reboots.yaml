rule_files: [faults.yaml]
evaluation_interval: 30s
tests:
  - name: three boots ask for a replacement until the first leaves the window
    interval: 1m
    input_series:
      - series: node_remediator_unplanned_boots_total{node="a", pod="x", job="node-remediator"}
        values: '_x5 1x9 2x9 3x45'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="x", job="node-remediator"}
        values: '_x5 290x9 890x9 1490x45'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 24m
        exp_samples: []
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 25m
        exp_samples:
          - labels: ALERTS{alertname="NodeUnplannedReboots", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="UnplannedReboots", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 64m
        exp_samples:
          - labels: ALERTS{alertname="NodeUnplannedReboots", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="UnplannedReboots", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 66m
        exp_samples: []

  - name: boots further apart than the window do not add up
    interval: 1m
    input_series:
      - series: node_remediator_unplanned_boots_total{node="a", pod="x", job="node-remediator"}
        values: '1x29 2x31 3x5'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="x", job="node-remediator"}
        values: '0x29 1800x31 3720x5'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 63m
        exp_samples: []

  - name: boots under two leaders add up
    interval: 1m
    input_series:
      - series: node_remediator_unplanned_boots_total{node="a", pod="x", job="node-remediator"}
        values: '1 2 stale'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="x", job="node-remediator"}
        values: '0 60 stale'
      - series: node_remediator_unplanned_boots_total{node="a", pod="y", job="node-remediator"}
        values: '_x6 2 3 3'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="y", job="node-remediator"}
        values: '_x6 60 420 420'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 6m
        exp_samples: []
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 7m
        exp_samples:
          - labels: ALERTS{alertname="NodeUnplannedReboots", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="UnplannedReboots", remediation="replace"}
            value: 1

  - name: the alert holds while the lead passes
    interval: 1m
    input_series:
      - series: node_remediator_unplanned_boots_total{node="a", pod="x", job="node-remediator"}
        values: '1 2 3 stale'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="x", job="node-remediator"}
        values: '0 60 120 stale'
      - series: node_remediator_unplanned_boots_total{node="a", pod="y", job="node-remediator"}
        values: '_x4 3 3'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="y", job="node-remediator"}
        values: '_x4 120 120'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 3m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeUnplannedReboots", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="UnplannedReboots", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeUnplannedReboots", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="UnplannedReboots", remediation="replace"}
            value: 1

  - name: a new leader does not count old boots again, however long none led
    interval: 1m
    input_series:
      - series: node_remediator_unplanned_boots_total{node="a", pod="x", job="node-remediator"}
        values: '5 5 stale'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="x", job="node-remediator"}
        values: '-9000 -9000 stale'
      - series: node_remediator_unplanned_boots_total{node="a", pod="y", job="node-remediator"}
        values: '_x30 5 6 7 7'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="y", job="node-remediator"}
        values: '_x30 -9000 1860 1920 1920'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 1m
        exp_samples: []
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 30m30s
        exp_samples: []
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 33m
        exp_samples: []

  - name: a restart soon after a boot does not make that boot younger
    interval: 1m
    input_series:
      - series: node_remediator_unplanned_boots_total{node="a", pod="x", job="node-remediator"}
        values: '1 1 stale _x5 1x52 2 3 3'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="x", job="node-remediator"}
        values: '0 0 stale _x5 0x52 3660 3720 3720'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 63m
        exp_samples: []

  - name: of the boots before the first sample only the latest counts
    interval: 1m
    input_series:
      - series: node_remediator_unplanned_boots_total{node="a", pod="x", job="node-remediator"}
        values: '5 5 6 7'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="a", pod="x", job="node-remediator"}
        values: '-60 -60 120 180'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 2m30s
        exp_samples: []
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeUnplannedReboots", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="UnplannedReboots", remediation="replace"}
            value: 1

  - name: the node is the one that booted, not the receiver's
    interval: 1m
    input_series:
      - series: node_remediator_unplanned_boots_total{node="b", exported_node="a", job="node-remediator"}
        values: '1 2 3'
      - series: node_remediator_unplanned_boot_timestamp_seconds{node="b", exported_node="a", job="node-remediator"}
        values: '0 60 120'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeUnplannedReboots"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeUnplannedReboots", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="UnplannedReboots", remediation="replace"}
            value: 1
