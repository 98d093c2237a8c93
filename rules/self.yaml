# Alerts on node-remediator itself. None has a `remediation` label: route them to people. Only the
# heartbeat goes to the receiver.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-self
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.heartbeat
      interval: 30s
      rules:
        # Not vector(1): without kube-state-metrics no NotReady alert could fire, and the receiver
        # must learn of that.
        - alert: NodeRemediatorHeartbeat
          expr: |
            count(kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"}) > 0
          labels:
            namespace: node-remediator
            severity: none
          annotations:
            summary: Monitoring works.
            description: Always firing while kube-state-metrics, Prometheus and Alertmanager work.
            runbook_url: rules/runbooks/NodeRemediatorHeartbeat.md

    - name: node-remediator.self
      interval: 1m
      rules:
        # Not absent(), which would also fire where the receiver was never meant to be scraped.
        - alert: NodeRemediatorDown
          expr: |
            (
              count(up{job="node-remediator"} or last_over_time(node_remediator_build_info{job="node-remediator"}[1d]))
              unless
              count(node_remediator_build_info{job="node-remediator"})
            ) > 0
          for: 5m
          labels:
            namespace: node-remediator
            severity: critical
          annotations:
            summary: No replica of node-remediator is running.
            description: Prometheus can scrape no replica, so nodes are probably not being repaired.
            runbook_url: rules/runbooks/NodeRemediatorDown.md

        - alert: NodeRemediatorNoLeader
          expr: |
            max(node_remediator_leader{job="node-remediator"}) == 0
          for: 5m
          labels:
            namespace: node-remediator
            severity: critical
          annotations:
            summary: No replica of node-remediator leads.
            description: Alerts are recorded, but no replica holds the Lease and acts on them.
            runbook_url: rules/runbooks/NodeRemediatorNoLeader.md

        # A quiet cluster sends only a heartbeat every five minutes, hence the long window.
        - alert: NodeRemediatorWebhookFailing
          expr: |
            100 * sum(rate(node_remediator_webhook_requests_total{code!~"2..", job="node-remediator"}[15m]))
            / sum(rate(node_remediator_webhook_requests_total{job="node-remediator"}[15m]))
            > 25
          for: 10m
          labels:
            namespace: node-remediator
            severity: warning
          annotations:
            summary: node-remediator refuses alerts.
            description: '{{ $value | printf "%.0f" }}% of the webhook requests fail.'
            runbook_url: rules/runbooks/NodeRemediatorWebhookFailing.md

        # A reboot and then a replacement, each with a drain, run out of time in about two hours.
        - alert: NodeRemediatorRepairStuck
          expr: |
            max(
              node_remediator_oldest_repair_age_seconds{job="node-remediator"}
              or last_over_time(node_remediator_oldest_repair_age_seconds{job="node-remediator"}[35s])
            ) > 7200
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
          annotations:
            summary: A repair is taking too long.
            description: A repair has held its slot for {{ $value | humanizeDuration }}.
            runbook_url: rules/runbooks/NodeRemediatorRepairStuck.md

        - alert: NodeRemediatorBreakerOpen
          expr: |
            max by (problem, scope, name) (
              node_remediator_breaker_open{job="node-remediator"}
              or last_over_time(node_remediator_breaker_open{job="node-remediator"}[35s])
            ) == 1
          for: 1m
          labels:
            namespace: node-remediator
            severity: warning
          annotations:
            summary: Too many nodes are sick, so repairs have stopped.
            description: The {{ $labels.scope }} breaker for {{ $labels.problem }} is open.
            runbook_url: rules/runbooks/NodeRemediatorBreakerOpen.md

        # The receiver has done the waiting, and exports at most 100 of these series.
        - alert: NodeRemediatorNeedsAttention
          expr: |
            max by (node, problem, reason) (
              label_replace(
                node_remediator_needs_attention{job="node-remediator"}
                or last_over_time(node_remediator_needs_attention{job="node-remediator"}[35s]),
                "node", "$1", "exported_node", "(.+)"
              )
            ) == 1
          for: 1m
          labels:
            namespace: node-remediator
            severity: critical
          annotations:
            summary: A sick node needs a person.
            description: Nothing is curing {{ $labels.problem }} on {{ $labels.node }} ({{ $labels.reason }}).
            runbook_url: rules/runbooks/NodeRemediatorNeedsAttention.md

        # Each replica calls AWS hourly, and every minute while that fails.
        - alert: NodeRemediatorAwsFailing
          expr: |
            sum(rate(node_remediator_aws_requests_total{operation!="Publish", result=~"busy|denied|unknown", job="node-remediator"}[5m])) > 0
            unless
            sum(rate(node_remediator_aws_requests_total{operation!="Publish", result="ok", job="node-remediator"}[5m])) > 0
          for: 10m
          labels:
            namespace: node-remediator
            severity: critical
          annotations:
            summary: node-remediator cannot use AWS.
            description: Its calls to AWS only fail, so no node can be rebooted or replaced.
            runbook_url: rules/runbooks/NodeRemediatorAwsFailing.md

        - alert: NodeRemediatorInstanceLeftDetached
          expr: |
            max(
              node_remediator_detached_instances{state="left", job="node-remediator"}
              or last_over_time(node_remediator_detached_instances{state="left", job="node-remediator"}[35s])
            ) > 0
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
          annotations:
            summary: An instance was left outside its Auto Scaling group.
            description: 'Detached instances that no repair is working on: {{ $value }}.'
            runbook_url: rules/runbooks/NodeRemediatorInstanceLeftDetached.md

        - alert: NodeRemediatorNoticesFailing
          expr: |
            max(
              node_remediator_notices_pending{job="node-remediator"}
              or last_over_time(node_remediator_notices_pending{job="node-remediator"}[35s])
            ) > 0
          for: 15m
          labels:
            namespace: node-remediator
            severity: warning
          annotations:
            summary: Notices are not reaching SNS.
            description: 'Notices waiting to be sent: {{ $value }}.'
            runbook_url: rules/runbooks/NodeRemediatorNoticesFailing.md

        # Only Ready nodes that can run the detector, and only in a cluster that has some.
        - alert: NodeRemediatorDetectorMissing
          expr: |
            (
              max by (node) (
                label_replace(
                  kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"}
                  unless on (node, exported_node) (
                    kube_node_info{os_image=~"Windows.*", job="kube-state-metrics"}
                    or kube_node_info{node=~"fargate-.*", exported_node="", job="kube-state-metrics"}
                    or kube_node_info{exported_node=~"fargate-.*", job="kube-state-metrics"}
                  ),
                  "node", "$1", "exported_node", "(.+)"
                )
              )
              unless on (node)
              label_replace(
                problem_counter{reason=~"KernelOops|OOMKilling", job="node-problem-detector"},
                "node", "$1", "exported_node", "(.+)"
              )
              and on () count(problem_counter{reason=~"KernelOops|OOMKilling", job="node-problem-detector"})
            ) == 1
          for: 15m
          labels:
            namespace: node-remediator
            severity: warning
          annotations:
            summary: A node has no detector.
            description: No node-problem-detector metrics name {{ $labels.node }}, so its faults go unseen.
            runbook_url: rules/runbooks/NodeRemediatorDetectorMissing.md

        # One alert for the cluster, and only while the receiver runs.
        - alert: NodeRemediatorNoDetectors
          expr: |
            (
              count(node_remediator_build_info{job="node-remediator"})
              unless
              count(problem_counter{reason=~"KernelOops|OOMKilling", job="node-problem-detector"})
            ) > 0
          for: 30m
          labels:
            namespace: node-remediator
            severity: warning
          annotations:
            summary: No node has a detector.
            description: Prometheus has no node-problem-detector metrics, so kernel and service faults go unseen.
            runbook_url: rules/runbooks/NodeRemediatorNoDetectors.md

    # This reads every condition of every node, so it runs less often.
    - name: node-remediator.checks
      interval: 4m
      rules:
        # The detector exports an Unknown condition as 0, so only kube-state-metrics can tell. One
        # alert for the cluster, since the cause is usually the image that many nodes share.
        - alert: NodeRemediatorCheckCannotRun
          expr: |
            count(
              count by (node) (
                label_replace(
                  kube_node_status_condition{status="unknown", job="kube-state-metrics"} == 1,
                  "node", "$1", "exported_node", "(.+)"
                )
                and on (node, condition)
                label_replace(problem_gauge{job="node-problem-detector"}, "condition", "$1", "type", "(.+)")
              )
            ) > 0
          for: 12m
          labels:
            namespace: node-remediator
            severity: warning
          annotations:
            summary: Some of the detector's checks cannot run.
            description: 'Nodes with a check that cannot run, whose faults go unseen: {{ $value }}.'
            runbook_url: rules/runbooks/NodeRemediatorCheckCannotRun.md
