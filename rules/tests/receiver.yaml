rule_files: [self.yaml]
evaluation_interval: 1m
tests:
  - name: every replica vanishes
    interval: 1m
    input_series:
      - series: node_remediator_build_info{pod="x", job="node-remediator"}
        values: '1 stale _x5 1'
      - series: node_remediator_build_info{pod="y", job="node-remediator"}
        values: '1 stale _x5 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorDown"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorDown"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorDown", alertstate="pending", namespace="node-remediator", severity="critical"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorDown"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorDown", alertstate="firing", namespace="node-remediator", severity="critical"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorDown"}
        eval_time: 7m
        exp_samples: []

  - name: one replica is enough
    interval: 1m
    input_series:
      - series: node_remediator_build_info{pod="x", job="node-remediator"}
        values: '1 stale'
      - series: node_remediator_build_info{pod="y", job="node-remediator"}
        values: '1x10'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorDown"}
        eval_time: 10m
        exp_samples: []

  - name: a receiver that never answered is down
    interval: 1m
    input_series:
      - series: up{job="node-remediator"}
        values: '0x5'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorDown"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorDown", alertstate="firing", namespace="node-remediator", severity="critical"}
            value: 1

  - name: nobody leads
    interval: 1m
    input_series:
      - series: node_remediator_leader{pod="x", job="node-remediator"}
        values: '1 0x6'
      - series: node_remediator_leader{pod="y", job="node-remediator"}
        values: '0x6 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorNoLeader"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorNoLeader"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorNoLeader", alertstate="pending", namespace="node-remediator", severity="critical"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorNoLeader"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorNoLeader", alertstate="firing", namespace="node-remediator", severity="critical"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorNoLeader"}
        eval_time: 7m
        exp_samples: []

  - name: a wrong token fails the webhook until it is mended
    interval: 1m
    input_series:
      - series: node_remediator_webhook_requests_total{pod="x", code="401", job="node-remediator"}
        values: '0x4 1+1x14 15x20'
      - series: node_remediator_webhook_requests_total{pod="y", code="401", job="node-remediator"}
        values: '0x4 1+1x14 15x20'
      - series: node_remediator_webhook_requests_total{pod="x", code="200", job="node-remediator"}
        values: '0x19 1+1x20'
      - series: node_remediator_webhook_requests_total{pod="y", code="200", job="node-remediator"}
        values: '0x19 1+1x20'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorWebhookFailing"}
        eval_time: 4m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorWebhookFailing"}
        eval_time: 14m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorWebhookFailing", alertstate="pending", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorWebhookFailing"}
        eval_time: 15m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorWebhookFailing", alertstate="firing", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorWebhookFailing"}
        eval_time: 35m
        exp_samples: []

  - name: a restart that resets the counters is no failure
    interval: 1m
    input_series:
      - series: node_remediator_webhook_requests_total{pod="x", code="503", job="node-remediator"}
        values: '90x4 0x15'
      - series: node_remediator_webhook_requests_total{pod="y", code="503", job="node-remediator"}
        values: '90x4 0x15'
      - series: node_remediator_webhook_requests_total{pod="x", code="200", job="node-remediator"}
        values: '100+1x4 0+1x15'
      - series: node_remediator_webhook_requests_total{pod="y", code="200", job="node-remediator"}
        values: '100+1x4 0+1x15'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorWebhookFailing"}
        eval_time: 6m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorWebhookFailing"}
        eval_time: 17m
        exp_samples: []

  - name: a repair holds its slot for over two hours
    interval: 1m
    input_series:
      - series: node_remediator_oldest_repair_age_seconds{pod="x", job="node-remediator"}
        values: '7200 7260+60x5 0'
      - series: node_remediator_oldest_repair_age_seconds{pod="y", job="node-remediator"}
        values: '7200 7260+60x5 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorRepairStuck"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorRepairStuck"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorRepairStuck", alertstate="pending", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorRepairStuck"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorRepairStuck", alertstate="firing", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorRepairStuck"}
        eval_time: 7m
        exp_samples: []

  - name: a breaker opens
    interval: 1m
    input_series:
      - series: node_remediator_breaker_open{pod="x", problem="NotReady", scope="pool", name="web", job="node-remediator"}
        values: '_ 1 1 stale'
      - series: node_remediator_breaker_open{pod="y", problem="NotReady", scope="pool", name="web", job="node-remediator"}
        values: '_ 1 1 stale'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorBreakerOpen"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorBreakerOpen"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorBreakerOpen", alertstate="pending", namespace="node-remediator", severity="warning", problem="NotReady", scope="pool", name="web"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorBreakerOpen"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorBreakerOpen", alertstate="firing", namespace="node-remediator", severity="warning", problem="NotReady", scope="pool", name="web"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorBreakerOpen"}
        eval_time: 3m
        exp_samples: []

  - name: only an instance that was left behind counts
    interval: 1m
    input_series:
      - series: node_remediator_detached_instances{pod="x", state="left", job="node-remediator"}
        values: '0 1x5 0'
      - series: node_remediator_detached_instances{pod="y", state="left", job="node-remediator"}
        values: '0 1x5 0'
      - series: node_remediator_detached_instances{state="replacing", job="node-remediator"}
        values: '1x7'
      - series: node_remediator_detached_instances{state="kept", job="node-remediator"}
        values: '1x7'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorInstanceLeftDetached"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorInstanceLeftDetached"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorInstanceLeftDetached", alertstate="pending", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorInstanceLeftDetached"}
        eval_time: 6m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorInstanceLeftDetached", alertstate="firing", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorInstanceLeftDetached"}
        eval_time: 7m
        exp_samples: []

  - name: notices pile up
    interval: 1m
    input_series:
      - series: node_remediator_notices_pending{pod="x", job="node-remediator"}
        values: '0 1x15 0'
      - series: node_remediator_notices_pending{pod="y", job="node-remediator"}
        values: '0 1x15 0'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorNoticesFailing"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorNoticesFailing"}
        eval_time: 15m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorNoticesFailing", alertstate="pending", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorNoticesFailing"}
        eval_time: 16m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorNoticesFailing", alertstate="firing", namespace="node-remediator", severity="warning"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorNoticesFailing"}
        eval_time: 17m
        exp_samples: []

  - name: just over a quarter of the requests is enough
    interval: 1m
    input_series:
      - series: node_remediator_webhook_requests_total{code="503", job="node-remediator"}
        values: '0+26x5'
      - series: node_remediator_webhook_requests_total{code="200", job="node-remediator"}
        values: '0+74x5'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorWebhookFailing"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorWebhookFailing", alertstate="pending", namespace="node-remediator", severity="warning"}
            value: 1

  - name: a node needs a person
    interval: 1m
    input_series:
      - series: node_remediator_needs_attention{pod="x", node="a", problem="NotReady", reason="NoAlert", job="node-remediator"}
        values: '_ 1 1 stale'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorNeedsAttention"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorNeedsAttention"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorNeedsAttention", alertstate="pending", namespace="node-remediator", severity="critical", node="a", problem="NotReady", reason="NoAlert"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorNeedsAttention"}
        eval_time: 2m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorNeedsAttention", alertstate="firing", namespace="node-remediator", severity="critical", node="a", problem="NotReady", reason="NoAlert"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorNeedsAttention"}
        eval_time: 3m
        exp_samples: []

  - name: the scrape has added the receiver's own node
    interval: 1m
    input_series:
      - series: node_remediator_needs_attention{node="b", exported_node="a", problem="NotReady", reason="NoAlert", job="node-remediator"}
        values: '1 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorNeedsAttention"}
        eval_time: 1m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorNeedsAttention", alertstate="firing", namespace="node-remediator", severity="critical", node="a", problem="NotReady", reason="NoAlert"}
            value: 1

  - name: calls to AWS only fail, although SNS answers
    interval: 1m
    input_series:
      - series: node_remediator_aws_requests_total{operation="DescribeAutoScalingGroups", result="busy", job="node-remediator"}
        values: '0+1x12'
      - series: node_remediator_aws_requests_total{operation="DescribeAutoScalingGroups", result="ok", job="node-remediator"}
        values: '0x11 1'
      - series: node_remediator_aws_requests_total{operation="Publish", result="ok", job="node-remediator"}
        values: '0+1x12'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorAwsFailing"}
        eval_time: 0m
        exp_samples: []
      - expr: ALERTS{alertname="NodeRemediatorAwsFailing"}
        eval_time: 10m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorAwsFailing", alertstate="pending", namespace="node-remediator", severity="critical"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorAwsFailing"}
        eval_time: 11m
        exp_samples:
          - labels: ALERTS{alertname="NodeRemediatorAwsFailing", alertstate="firing", namespace="node-remediator", severity="critical"}
            value: 1
      - expr: ALERTS{alertname="NodeRemediatorAwsFailing"}
        eval_time: 12m
        exp_samples: []

  - name: one call to AWS fails
    interval: 1m
    input_series:
      - series: node_remediator_aws_requests_total{operation="DescribeAutoScalingGroups", result="busy", job="node-remediator"}
        values: '0 1x15'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeRemediatorAwsFailing"}
        eval_time: 11m
        exp_samples: []
