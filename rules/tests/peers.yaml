rule_files: [peers.yaml]
evaluation_interval: 2s
tests:
  - name: two probers of three are a majority
    interval: 2s
    input_series:
      - series: probe_success{prober="b", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="c", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="d", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="b", node="a", job="node-remediator-peers"}
        values: '1 0 0 1'
      - series: probe_success{prober="c", node="a", job="node-remediator-peers"}
        values: '1 0 0 1'
      - series: probe_success{prober="d", node="a", job="node-remediator-peers"}
        values: '1x3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 0s
        exp_samples: []
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 2s
        exp_samples:
          - labels: ALERTS{alertname="NodeCutOff", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="CutOff", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 4s
        exp_samples:
          - labels: ALERTS{alertname="NodeCutOff", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="CutOff", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 6s
        exp_samples: []

  - name: one prober of three is no majority, however often it is scraped
    interval: 2s
    input_series:
      - series: probe_success{prober="b", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="c", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="d", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="b", node="a", service="x", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="b", node="a", service="y", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="b", node="a", service="z", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="c", node="a", job="node-remediator-peers"}
        values: '1x3'
      - series: probe_success{prober="d", node="a", job="node-remediator-peers"}
        values: '1x3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 6s
        exp_samples: []

  - name: a tie is no majority
    interval: 2s
    input_series:
      - series: probe_success{prober="b", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="c", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="d", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="b", node="a", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="c", node="a", job="node-remediator-peers"}
        values: '1x3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 6s
        exp_samples: []

  - name: one lost round of probes raises nothing
    interval: 2s
    input_series:
      - series: probe_success{prober="b", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="c", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="d", node="e", job="node-remediator-peers"}
        values: '1x20'
      - series: probe_success{prober="b", node="a", job="node-remediator-peers"}
        values: '1 0 1 1'
      - series: probe_success{prober="c", node="a", job="node-remediator-peers"}
        values: '1 0 1 1'
      - series: probe_success{prober="d", node="a", job="node-remediator-peers"}
        values: '1 0 1 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 2s
        exp_samples:
          - labels: ALERTS{alertname="NodeCutOff", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="CutOff", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 4s
        exp_samples: []

  - name: probers that see everyone down have no vote
    interval: 2s
    input_series:
      - series: probe_success{prober="b", node="a", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="b", node="e", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="c", node="a", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="c", node="e", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="d", node="a", job="node-remediator-peers"}
        values: '1x3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 6s
        exp_samples: []

  - name: a cut-off node accuses nobody
    interval: 2s
    input_series:
      - series: probe_success{prober="a", node="b", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="a", node="c", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="b", node="a", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="b", node="c", job="node-remediator-peers"}
        values: '1x3'
      - series: probe_success{prober="c", node="a", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{prober="c", node="b", job="node-remediator-peers"}
        values: '1x3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 6s
        exp_samples:
          - labels: ALERTS{alertname="NodeCutOff", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="CutOff", remediation="notify"}
            value: 1

  - name: other uses of blackbox_exporter are left alone
    interval: 2s
    input_series:
      - series: probe_success{node="a", service="web", job="node-remediator-peers"}
        values: '0x3'
      - series: probe_success{node="b", service="web", job="node-remediator-peers"}
        values: '1x3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeCutOff"}
        eval_time: 6s
        exp_samples: []
