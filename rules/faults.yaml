# Alerts of the kind "N times in a window". A count is a recorded series less its own minimum over
# the window. To change an alert, edit its window and its threshold; the recording rules know neither.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-faults
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.faults
      interval: 5s
      rules:
        # Only the reasons that start repairs are read this often. The chart adds its `tolerances`.
        - record: node_remediator:fault_counters
          expr: |
            problem_counter{reason=~"OOMKilling|KernelOops", job="node-problem-detector"} > 0
          labels:
            pace: fast

        # The least that each of those counters has lately been.
        - record: node_remediator:fault_floors
          expr: |
            min_over_time(problem_counter{reason=~"OOMKilling|KernelOops", job="node-problem-detector"}[10m])
            and ignoring (pace) node_remediator:fault_counters
          labels:
            pace: fast

        # The counters above zero, so that a long window reads only sick nodes. A series starts with
        # one 0 if its faults are known to be recent: the counter was lately 0, or the node is new.
        # One that only returns after a missed scrape gets no second 0. Each detector keeps its own
        # series, since a switch between two detectors' counters would look like new faults.
        - record: node_remediator:faults
          expr: |
            0 * (
              node_remediator:fault_counters
              and (
                node_remediator:fault_floors == 0
                or
                node_remediator:fault_floors{exported_node=""}
                and on (node)
                label_replace(kube_node_created{job="kube-state-metrics"} > time() - 600, "node", "$1", "exported_node", "(.+)")
              )
              unless node_remediator:faults
              unless (
                node_remediator:fault_counters >= last_over_time(node_remediator:faults[10m])
                and min_over_time(node_remediator:faults[10m]) == 0
              )
            )
            or node_remediator:fault_counters and node_remediator:fault_floors

        # One series for each node, whichever replica leads, and unbroken while the lead passes. A
        # series that is new starts one lower if its latest boot is recent, so that this boot counts.
        - record: node_remediator:unplanned_boots
          expr: |
            (
              max by (node) (
                label_replace(
                  node_remediator_unplanned_boots_total{job="node-remediator"} - 1
                  and time() - node_remediator_unplanned_boot_timestamp_seconds{job="node-remediator"} < 600,
                  "node", "$1", "exported_node", "(.+)"
                )
              )
              unless last_over_time(node_remediator:unplanned_boots[15m])
            )
            or
            max by (node) (
              label_replace(
                last_over_time(node_remediator_unplanned_boots_total{job="node-remediator"}[2m]),
                "node", "$1", "exported_node", "(.+)"
              )
            )

        # A detector without PodsOOMKilling has the stock patterns, which count containers too.
        - alert: NodeOOMKilling
          expr: |
            max by (node, exported_node) (
              node_remediator:faults{reason="OOMKilling"} - min_over_time(node_remediator:faults{reason="OOMKilling"}[30m])
              and ignoring (reason, pace) problem_counter{reason="PodsOOMKilling", job="node-problem-detector"}
            ) >= 2
          labels:
            namespace: node-remediator
            severity: warning
            problem: OOMKilling
            remediation: reboot
          annotations:
            summary: The node keeps running out of memory.
            description: The node as a whole ran out of memory {{ $value }} times.
            settle: 1m
            runbook_url: rules/runbooks/NodeOOMKilling.md

        # A reboot does not cure overcommit.
        - alert: NodePodsOOMKilling
          expr: |
            max by (node, exported_node) (node_remediator:faults{reason="PodsOOMKilling"} - min_over_time(node_remediator:faults{reason="PodsOOMKilling"}[30m])) >= 2
          labels:
            namespace: node-remediator
            severity: warning
            problem: PodsOOMKilling
            remediation: notify
          annotations:
            summary: The pods together keep running out of memory.
            description: The pods used up the memory that the node allots them {{ $value }} times.
            runbook_url: rules/runbooks/NodePodsOOMKilling.md

        # Where an oops panics the kernel, as on EKS, NodeUnplannedReboots counts it instead.
        - alert: NodeKernelOops
          expr: |
            max by (node, exported_node) (node_remediator:faults{reason="KernelOops"} - min_over_time(node_remediator:faults{reason="KernelOops"}[60m])) >= 3
          labels:
            namespace: node-remediator
            severity: warning
            problem: KernelOops
            remediation: replace
          annotations:
            summary: The node's kernel keeps faulting.
            description: The kernel logged {{ $value }} oopses.
            settle: 1m
            runbook_url: rules/runbooks/NodeKernelOops.md

        - alert: NodeUnplannedReboots
          expr: |
            node_remediator:unplanned_boots - min_over_time(node_remediator:unplanned_boots[60m]) >= 3
          labels:
            namespace: node-remediator
            severity: warning
            problem: UnplannedReboots
            remediation: replace
          annotations:
            summary: The node keeps rebooting by itself.
            description: The node booted {{ $value }} times without being asked to.
            settle: 1m
            runbook_url: rules/runbooks/NodeUnplannedReboots.md

        # The fault would follow the volume to any node.
        - alert: NodeVolumeFailed
          expr: |
            max by (node, exported_node) (node_remediator:faults{reason=~"VolumeFailed|VolumeShutDown"} - min_over_time(node_remediator:faults{reason=~"VolumeFailed|VolumeShutDown"}[30m])) >= 1
          labels:
            namespace: node-remediator
            severity: warning
            problem: VolumeFailed
            remediation: notify
          annotations:
            summary: A pod's volume has failed.
            description: A volume turned read-only or was shut down.
            runbook_url: rules/runbooks/NodeVolumeFailed.md

    # The other reasons. This reads nearly every counter of every node, so it runs less often.
    - name: node-remediator.counters
      interval: 1m
      rules:
        - record: node_remediator:fault_counters
          expr: |
            problem_counter{reason!~"OOMKilling|KernelOops", job="node-problem-detector"} > 0
          labels:
            pace: slow

        - record: node_remediator:fault_floors
          expr: |
            min_over_time(problem_counter{reason!~"OOMKilling|KernelOops", job="node-problem-detector"}[10m])
            and ignoring (pace) node_remediator:fault_counters
          labels:
            pace: slow

    - name: node-remediator.history
      interval: 15s
      rules:
        # Not `severity: info`, which kube-prometheus-stack inhibits by default.
        - alert: NodeFaultSeen
          expr: |
            max by (node, exported_node, reason) (node_remediator:faults - min_over_time(node_remediator:faults[5m])) >= 1
          labels:
            namespace: node-remediator
            severity: none
            problem: '{{ $labels.reason }}'
            remediation: record
          annotations:
            summary: The detector saw a fault.
            description: The detector counted {{ $value }} of {{ $labels.reason }}.
            runbook_url: rules/runbooks/NodeFaultSeen.md

        - alert: NodeUnclassifiedOOMKilling
          expr: |
            max by (node, exported_node) (
              node_remediator:faults{reason="OOMKilling"} - min_over_time(node_remediator:faults{reason="OOMKilling"}[30m])
              unless ignoring (reason, pace) last_over_time(problem_counter{reason="PodsOOMKilling", job="node-problem-detector"}[100s])
            ) >= 2
          labels:
            namespace: node-remediator
            severity: warning
            problem: UnclassifiedOOMKilling
            remediation: notify
          annotations:
            summary: Processes keep being killed for memory, and the detector cannot tell whose ran out.
            description: A detector with the stock patterns counted {{ $value }} OOM kills.
            runbook_url: rules/runbooks/NodeUnclassifiedOOMKilling.md

        # The receiver counts these from its reports. The range outlasts a change of leader.
        - alert: NodeRepeatedRepairs
          expr: |
            max by (node) (
              label_replace(
                last_over_time(node_remediator_node_repairs_in_week{job="node-remediator"}[2m]),
                "node", "$1", "exported_node", "(.+)"
              )
            ) >= 3
          labels:
            namespace: node-remediator
            severity: warning
            problem: RepeatedRepairs
            remediation: notify
          annotations:
            summary: The node needs one repair after another.
            description: The node has had {{ $value }} repairs in a week.
            runbook_url: rules/runbooks/NodeRepeatedRepairs.md
