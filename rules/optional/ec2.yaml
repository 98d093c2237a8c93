# EC2's own warnings, which the leader exports with ec2Events.enabled. Where a scrape job puts the
# receiver's own host in `node`, label_replace restores the sick node from `exported_node`.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-ec2
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.ec2
      interval: 30s
      rules:
        # Each keeps its last value until a new leader has had an answer from EC2.
        - record: node_remediator:ec2_events
          expr: |
            max by (node, code, event_id) (
              label_replace(node_remediator_ec2_event_timestamp_seconds{job="node-remediator"}, "node", "$1", "exported_node", "(.+)")
            )
            or
            (node_remediator:ec2_events unless on () node_remediator_ec2_poll_age_seconds{job="node-remediator"})

        - record: node_remediator:ec2_impaired
          expr: |
            max by (node, check) (
              label_replace(node_remediator_ec2_check_impaired{job="node-remediator"}, "node", "$1", "exported_node", "(.+)")
            )
            or
            (node_remediator:ec2_impaired unless on () node_remediator_ec2_poll_age_seconds{job="node-remediator"})

        - alert: NodeRetirementScheduled
          expr: |
            max by (node) (node_remediator:ec2_events{code=~"instance-retirement|instance-stop"}) > 0
          labels:
            namespace: node-remediator
            severity: warning
            problem: RetirementScheduled
            remediation: replace
          annotations:
            summary: EC2 is going to stop or retire the machine.
            description: EC2 may stop {{ $labels.node }} from {{ $value | humanizeTimestamp }}.
            settle: 1m
            runbook_url: rules/runbooks/NodeRetirementScheduled.md

        - alert: NodeHostMaintenanceScheduled
          expr: |
            max by (node) (node_remediator:ec2_events{code=~"system-reboot|system-maintenance"}) > 0
          labels:
            namespace: node-remediator
            severity: warning
            problem: HostMaintenanceScheduled
            remediation: replace
          annotations:
            summary: EC2 is going to work on the machine's host.
            description: EC2 may interrupt {{ $labels.node }} from {{ $value | humanizeTimestamp }}.
            settle: 1m
            runbook_url: rules/runbooks/NodeHostMaintenanceScheduled.md

        - alert: NodeRebootScheduled
          expr: |
            max by (node, event_id) (node_remediator:ec2_events{code="instance-reboot"}) > 0
          labels:
            namespace: node-remediator
            severity: warning
            problem: RebootScheduled
            remediation: reboot,replace
          annotations:
            summary: EC2 is going to reboot the machine.
            description: EC2 may reboot {{ $labels.node }} from {{ $value | humanizeTimestamp }}.
            settle: 1m
            runbook_url: rules/runbooks/NodeRebootScheduled.md

        - alert: NodeSystemCheckFailed
          expr: |
            max by (node) (node_remediator:ec2_impaired{check="system"}) == 1
          for: 3m
          labels:
            namespace: node-remediator
            severity: warning
            problem: SystemCheckFailed
            remediation: replace
          annotations:
            summary: The machine's host has failed.
            description: EC2's system status check of {{ $labels.node }} is impaired.
            settle: 4m30s
            runbook_url: rules/runbooks/NodeSystemCheckFailed.md

        - alert: NodeInstanceCheckFailed
          expr: |
            max by (node) (node_remediator:ec2_impaired{check="instance"}) == 1
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
            problem: InstanceCheckFailed
            remediation: reboot,replace
          annotations:
            summary: The machine's system does not answer EC2.
            description: EC2's instance status check of {{ $labels.node }} is impaired.
            settle: 6m30s
            runbook_url: rules/runbooks/NodeInstanceCheckFailed.md

        - alert: NodeEbsCheckFailed
          expr: |
            max by (node) (node_remediator:ec2_impaired{check="attached-ebs"}) == 1
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
            problem: EbsCheckFailed
            remediation: notify
          annotations:
            summary: An EBS volume of the machine does not complete its I/O.
            description: EC2's attached EBS status check of {{ $labels.node }} is impaired.
            runbook_url: rules/runbooks/NodeEbsCheckFailed.md

        - alert: NodeRemediatorEc2PollFailing
          expr: |
            (max(node_remediator_leader{job="node-remediator"}) unless (max(node_remediator_ec2_poll_age_seconds{job="node-remediator"}) < 300)) == 1
          for: 10m
          labels:
            namespace: node-remediator
            severity: warning
          annotations:
            summary: EC2's scheduled events and status checks are not being read.
            description: The leader has had no whole answer from EC2 for more than ten minutes.
            runbook_url: rules/runbooks/NodeRemediatorEc2PollFailing.md
