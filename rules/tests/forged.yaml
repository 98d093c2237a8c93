# A tenant's pod can export any series, but only its scrape job sets the label `job`.
rule_files: ['*.yaml']
evaluation_interval: 30s
tests:
  - name: a pod that poses as the detector raises nothing
    interval: 1m
    input_series:
      - series: problem_gauge{node="b", exported_node="a", type="CperHardwareErrorFatal", job="tenant"}
        values: '1x6'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", job="tenant"}
        values: '1x6'
      - series: problem_counter{node="a", reason="KernelOops", job="tenant"}
        values: '0+1x6'
    promql_expr_test:
      - expr: ALERTS{remediation!=""}
        eval_time: 6m
        exp_samples: []

  - name: nor does one that poses as kube-state-metrics
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="tenant"}
        values: '0x6'
      - series: kube_node_status_condition{node="a", condition="KernelReady", status="false", job="tenant"}
        values: '1x6'
    promql_expr_test:
      - expr: ALERTS{remediation!=""}
        eval_time: 6m
        exp_samples: []

  - name: nor as the receiver
    interval: 1m
    input_series:
      - series: node_remediator_instance_state{node="a", state="stopped", job="tenant"}
        values: '1x6'
      - series: node_remediator_unplanned_boots_total{node="a", job="tenant"}
        values: '0+1x6'
      - series: node_remediator_ec2_check_impaired{node="a", check="system", job="tenant"}
        values: '1x6'
      - series: node_remediator_ec2_event_timestamp_seconds{node="a", code="instance-retirement", job="tenant"}
        values: '9000x6'
    promql_expr_test:
      - expr: ALERTS{remediation!=""}
        eval_time: 6m
        exp_samples: []

  - name: nor as a prober
    interval: 1m
    input_series:
      - series: probe_success{node="a", prober="b", job="tenant"}
        values: '0x6'
      - series: probe_success{node="c", prober="b", job="tenant"}
        values: '1x6'
    promql_expr_test:
      - expr: ALERTS{remediation!=""}
        eval_time: 6m
        exp_samples: []

  - name: nor as the GPU exporter
    interval: 1m
    input_series:
      - series: DCGM_FI_DEV_XID_ERRORS{Hostname="a", gpu="0", job="tenant"}
        values: '79x6'
      - series: DCGM_FI_DEV_ROW_REMAP_FAILURE{node="a", job="tenant"}
        values: '1x6'
    promql_expr_test:
      - expr: ALERTS{remediation!=""}
        eval_time: 6m
        exp_samples: []

  - name: a pod cannot keep a dead node from its replacement
    interval: 1m
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '0x6'
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="tenant"}
        values: '1x6'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
