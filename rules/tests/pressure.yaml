rule_files: [pressure.yaml]
evaluation_interval: 10s
tests:
  - name: file descriptors at 80% tell a person
    interval: 1m
    input_series:
      - series: node_filefd_allocated{node="a", job="x"}
        values: '799 800x5 0'
      - series: node_filefd_allocated{node="a", job="y"}
        values: '799 800x5 0'
      - series: node_filefd_maximum{node="a", job="x"}
        values: '1000x7'
      - series: node_filefd_maximum{node="a", job="y"}
        values: '1000x7'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeFDPressure"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeFDPressure"}
        eval_time: 5m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeFDPressure", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="FDPressure", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeFDPressure"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeFDPressure", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="FDPressure", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeFDPressure"}
        eval_time: 7m
        exp_samples: []

  - name: threads at 90% tell a person
    interval: 1m
    input_series:
      - series: node_processes_threads{node="a", job="x"}
        values: '899 900x5 0'
      - series: node_processes_threads{node="a", job="y"}
        values: '899 900x5 0'
      - series: node_processes_max_threads{node="a", job="x"}
        values: '1000x7'
      - series: node_processes_max_threads{node="a", job="y"}
        values: '1000x7'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeThreadPressure"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeThreadPressure"}
        eval_time: 5m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeThreadPressure", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="ThreadPressure", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeThreadPressure"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeThreadPressure", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ThreadPressure", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeThreadPressure"}
        eval_time: 7m
        exp_samples: []

  - name: the lower of the thread and process ID limits binds
    interval: 1m
    input_series:
      - series: node_processes_threads{node="a"}
        values: '900x5'
      - series: node_processes_threads{node="b"}
        values: '900x5'
      - series: node_processes_max_threads{node="a"}
        values: '9000x5'
      - series: node_processes_max_threads{node="b"}
        values: '9000x5'
      - series: node_processes_max_processes{node="a"}
        values: '1000x5'
      - series: node_processes_max_processes{node="b"}
        values: '4194304x5'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeThreadPressure"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeThreadPressure", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ThreadPressure", remediation="notify"}
            value: 1

  - name: ConntrackFull fires once after 2m, and a reset starts the clock again
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="ConntrackFull", reason="ConntrackFull", pod="x", job="node-problem-detector"}
        values: '0x5 1x12 0 1'
      - series: problem_gauge{node="a", type="ConntrackFull", reason="ConntrackFull", pod="y", job="node-problem-detector"}
        values: '0x5 1x12 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeConntrackFull"}
        eval_time: 50s
        exp_samples: []
      - expr: ALERTS{alertname="NodeConntrackFull"}
        eval_time: 2m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeConntrackFull", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="ConntrackFull", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeConntrackFull"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeConntrackFull", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ConntrackFull", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeConntrackFull"}
        eval_time: 3m10s
        exp_samples: []
      - expr: ALERTS{alertname="NodeConntrackFull"}
        eval_time: 3m20s
        exp_samples:
          - labels: ALERTS{alertname="NodeConntrackFull", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="ConntrackFull", remediation="notify"}
            value: 1

  - name: the detector's conditions serve where node_exporter names no node
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="FDPressure", job="node-problem-detector"}
        values: '1x6 0'
      - series: problem_gauge{node="a", type="ThreadPressure", job="node-problem-detector"}
        values: '1x6 0'
      - series: node_filefd_allocated{instance="x"}
        values: '900x7'
      - series: node_filefd_maximum{instance="x"}
        values: '1000x7'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeFDPressure"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeFDPressure", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="FDPressure", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeThreadPressure"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeThreadPressure", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="ThreadPressure", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeFDPressure"}
        eval_time: 7m
        exp_samples: []
      - expr: ALERTS{alertname="NodeThreadPressure"}
        eval_time: 7m
        exp_samples: []

  - name: node_exporter decides where it names the node, so a higher threshold holds
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="FDPressure", job="node-problem-detector"}
        values: '1x6'
      - series: node_filefd_allocated{node="a"}
        values: '700x6'
      - series: node_filefd_maximum{node="a"}
        values: '1000x6'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeFDPressure"}
        eval_time: 5m
        exp_samples: []
