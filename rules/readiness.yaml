# The Ready condition, from kube-state-metrics. Where a scrape job puts the exporter's own host in
# `node`, label_replace restores the sick node from `exported_node`, so that an alert neither
# doubles nor starts again when the exporter moves.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-readiness
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.readiness
      interval: 10s
      rules:
        # "Not true" covers False, Unknown and a switch between them. Nodes start NotReady, so one
        # that was created inside the window and has never been Ready is left to finish joining.
        # While scrapes fail, the last sample stands.
        - alert: NodeNotReady
          expr: |
            max by (node) (
              label_replace(
                (
                  kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"}
                  or on (node, exported_node) (
                    last_over_time(kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"}[100s])
                    and on () up{job="kube-state-metrics"} == 0
                  )
                )
                unless on (node, exported_node) (
                  last_over_time(kube_node_created{job="kube-state-metrics"}[100s]) > scalar(min_over_time(vector(time())[10m:10s]))
                  unless on (node, exported_node)
                  max by (node, exported_node) (last_over_time(kube_node_created{job="kube-state-metrics"}[100s]))
                    == max by (node, exported_node) (last_over_time(node_remediator:joined[10m]))
                ),
                "node", "$1", "exported_node", "(.+)"
              )
            ) == 0
          for: 3m
          labels:
            namespace: node-remediator
            severity: warning
            problem: NotReady
            remediation: replace
          annotations:
            summary: The node is not Ready.
            description: The Ready condition of {{ $labels.node }} is False or Unknown.
            settle: 4m30s
            runbook_url: rules/runbooks/NodeNotReady.md

    - name: node-remediator.joining
      interval: 30s
      rules:
        # When each new node that is Ready was created, which tells it from another of its name.
        - record: node_remediator:joined
          expr: |
            max by (node, exported_node) (
              kube_node_created{job="kube-state-metrics"} > scalar(min_over_time(vector(time())[10m:10s]))
              and on (node, exported_node)
              kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"} == 1
            )

    - name: node-remediator.instances
      interval: 2s
      rules:
        # From the receiver, which asks EC2 about Nodes that are not Ready. It needs no `for`: a
        # machine that is off cannot be about to answer. The series are few, so the pace is cheap.
        - alert: NodeInstanceDown
          expr: |
            max by (node) (
              label_replace(
                node_remediator_instance_state{state=~"stopped|terminated", job="node-remediator"},
                "node", "$1", "exported_node", "(.+)"
              )
            ) == 1
          labels:
            namespace: node-remediator
            severity: warning
            problem: NotReady
            remediation: replace
          annotations:
            summary: The node's machine is off.
            description: '{{ $labels.node }} is not Ready, and EC2 reports its instance stopped or terminated.'
            settle: 1m
            runbook_url: rules/runbooks/NodeInstanceDown.md

    - name: node-remediator.flapping
      interval: 30s
      rules:
        # Joining is one change and a reboot two more, which together stay below the threshold.
        # VictoriaMetrics counts a series' first sample as a change, so that of a constant is taken off.
        - alert: NodeReadyFlapping
          expr: |
            max by (node) (
              label_replace(
                changes(kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"}[30m])
                - changes((0 * kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"})[30m:1m]),
                "node", "$1", "exported_node", "(.+)"
              )
            ) >= 4
          labels:
            namespace: node-remediator
            severity: warning
            problem: ReadyFlapping
            remediation: notify
          annotations:
            summary: The node flaps between Ready and NotReady.
            description: The Ready condition of {{ $labels.node }} changed {{ $value }} times.
            runbook_url: rules/runbooks/NodeReadyFlapping.md
