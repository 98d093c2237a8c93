rule_files: [ec2.yaml]
evaluation_interval: 30s
tests:
  - name: instance-retirement is scheduled, and then over
    interval: 1m
    input_series:
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="a", code="instance-retirement", event_id="e-1", job="node-remediator"}
        values: '_ 900000x2 stale'
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="b", code="instance-reboot", event_id="e-2", job="node-remediator"}
        values: '900000x6'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '5x6'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRetirementScheduled"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRetirementScheduled"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeRetirementScheduled", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="RetirementScheduled", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeRetirementScheduled"}
        eval_time: 5m
        exp_samples: []

  - name: instance-stop is scheduled, and then over
    interval: 1m
    input_series:
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="a", code="instance-stop", event_id="e-1", job="node-remediator"}
        values: '_ 900000x2 stale'
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="b", code="instance-reboot", event_id="e-2", job="node-remediator"}
        values: '900000x6'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '5x6'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRetirementScheduled"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRetirementScheduled"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeRetirementScheduled", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="RetirementScheduled", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeRetirementScheduled"}
        eval_time: 5m
        exp_samples: []

  - name: system-reboot is scheduled, and then over
    interval: 1m
    input_series:
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="a", code="system-reboot", event_id="e-1", job="node-remediator"}
        values: '_ 900000x2 stale'
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="b", code="instance-reboot", event_id="e-2", job="node-remediator"}
        values: '900000x6'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '5x6'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeHostMaintenanceScheduled"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeHostMaintenanceScheduled"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeHostMaintenanceScheduled", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="HostMaintenanceScheduled", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeHostMaintenanceScheduled"}
        eval_time: 5m
        exp_samples: []

  - name: system-maintenance is scheduled, and then over
    interval: 1m
    input_series:
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="a", code="system-maintenance", event_id="e-1", job="node-remediator"}
        values: '_ 900000x2 stale'
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="b", code="instance-reboot", event_id="e-2", job="node-remediator"}
        values: '900000x6'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '5x6'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeHostMaintenanceScheduled"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeHostMaintenanceScheduled"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeHostMaintenanceScheduled", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="HostMaintenanceScheduled", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeHostMaintenanceScheduled"}
        eval_time: 5m
        exp_samples: []

  - name: instance-reboot is scheduled, and then over
    interval: 1m
    input_series:
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="a", code="instance-reboot", event_id="e-1", job="node-remediator"}
        values: '_ 900000x2 stale'
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="b", code="instance-stop", event_id="e-2", job="node-remediator"}
        values: '900000x6'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '5x6'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRebootScheduled"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRebootScheduled"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeRebootScheduled", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="RebootScheduled", remediation="reboot,replace", event_id="e-1"}
            value: 1
      - expr: ALERTS{alertname="NodeRebootScheduled"}
        eval_time: 5m
        exp_samples: []

  - name: the system check fails
    interval: 1m
    input_series:
      - series: node_remediator_ec2_check_impaired{pod="x", node="a", check="system", job="node-remediator"}
        values: '_ 1x7 stale'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '5x12'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeSystemCheckFailed"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeSystemCheckFailed"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeSystemCheckFailed", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="SystemCheckFailed", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeSystemCheckFailed"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodeSystemCheckFailed", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="SystemCheckFailed", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeSystemCheckFailed"}
        eval_time: 10m
        exp_samples: []

  - name: the instance check fails
    interval: 1m
    input_series:
      - series: node_remediator_ec2_check_impaired{pod="x", node="a", check="instance", job="node-remediator"}
        values: '_ 1x7 stale'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '5x12'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeInstanceCheckFailed"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeInstanceCheckFailed"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeInstanceCheckFailed", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="InstanceCheckFailed", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeInstanceCheckFailed"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeInstanceCheckFailed", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="InstanceCheckFailed", remediation="reboot,replace"}
            value: 1
      - expr: ALERTS{alertname="NodeInstanceCheckFailed"}
        eval_time: 10m
        exp_samples: []

  - name: the attached-ebs check fails
    interval: 1m
    input_series:
      - series: node_remediator_ec2_check_impaired{pod="x", node="a", check="attached-ebs", job="node-remediator"}
        values: '_ 1x7 stale'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '5x12'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeEbsCheckFailed"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeEbsCheckFailed"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeEbsCheckFailed", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="EbsCheckFailed", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeEbsCheckFailed"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeEbsCheckFailed", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="EbsCheckFailed", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeEbsCheckFailed"}
        eval_time: 10m
        exp_samples: []

  - name: a new leader whose polls fail resolves nothing, and is alerted on
    interval: 1m
    input_series:
      - series: node_remediator_ec2_event_timestamp_seconds{pod="x", node="a", code="instance-stop", event_id="e-1", job="node-remediator"}
        values: '900000x2 stale'
      - series: node_remediator_ec2_poll_age_seconds{pod="x", job="node-remediator"}
        values: '5x2 stale'
      - series: node_remediator_ec2_poll_age_seconds{pod="y", job="node-remediator"}
        values: '_x20 5x3'
      - series: node_remediator_leader{pod="y", job="node-remediator"}
        values: '1x23'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorEc2PollFailing"}
        eval_time: 2m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorEc2PollFailing"}
        eval_time: 12m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorEc2PollFailing", alertstate="pending", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorEc2PollFailing"}
        eval_time: 13m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorEc2PollFailing", alertstate="firing", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRetirementScheduled"}
        eval_time: 19m
        exp_samples:
          - labels: ALERTS{alertname="NodeRetirementScheduled", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="RetirementScheduled", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeRetirementScheduled"}
        eval_time: 21m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorEc2PollFailing"}
        eval_time: 21m
        exp_samples: []

  - name: the node is the one that EC2 warns of, not the receiver's
    interval: 1m
    input_series:
      - series: node_remediator_ec2_event_timestamp_seconds{node="b", exported_node="a", code="instance-stop", event_id="e-1", job="node-remediator"}
        values: '900000x5'
      - series: node_remediator_ec2_check_impaired{node="b", exported_node="a", check="system", job="node-remediator"}
        values: '1x5'
    promql_expr_test:
      - expr: ALERTS{remediation="replace"}
        eval_time: 4m
        exp_samples:
          - labels: ALERTS{alertname="NodeRetirementScheduled", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="RetirementScheduled", remediation="replace"}
            value: 1
          - labels: ALERTS{alertname="NodeSystemCheckFailed", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="SystemCheckFailed", remediation="replace"}
            value: 1
