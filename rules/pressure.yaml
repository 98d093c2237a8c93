# Kernel tables that are filling up. The cause is a workload, which a drain would only carry to
# the next node, so these tell a person. Where node_exporter's series name the node, they decide and
# the threshold applies. Elsewhere the detector's condition stands for 100%.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-pressure
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.pressure
      interval: 30s
      rules:
        - alert: NodeFDPressure
          expr: |
            max by (node, exported_node) (
              100 * node_filefd_allocated{node!=""} / node_filefd_maximum
              or on (node, exported_node) 100 * last_over_time(problem_gauge{type="FDPressure", job="node-problem-detector"}[100s])
            ) >= 80
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
            problem: FDPressure
            remediation: notify
          annotations:
            summary: The node is running out of file descriptors.
            description: '{{ if lt $value 100.0 }}{{ $value | printf "%.0f" }}%{{ else }}Most{{ end }} of the file descriptors are in use.'
            runbook_url: rules/runbooks/NodeFDPressure.md

        # node_exporter needs --collector.processes for this. Each thread takes a process ID, so the
        # lower of the two limits binds.
        - alert: NodeThreadPressure
          expr: |
            max by (node, exported_node) (
              100 * node_processes_threads{node!=""}
              / (node_processes_max_processes < node_processes_max_threads or node_processes_max_threads)
              or on (node, exported_node) 100 * last_over_time(problem_gauge{type="ThreadPressure", job="node-problem-detector"}[100s])
            ) >= 90
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
            problem: ThreadPressure
            remediation: notify
          annotations:
            summary: The node is running out of threads.
            description: '{{ if lt $value 100.0 }}{{ $value | printf "%.0f" }}%{{ else }}Most{{ end }} of the threads are in use.'
            runbook_url: rules/runbooks/NodeThreadPressure.md

        - alert: NodeConntrackFull
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="ConntrackFull", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 2m
          labels:
            namespace: node-remediator
            severity: warning
            problem: ConntrackFull
            remediation: notify
          annotations:
            summary: The connection tracking table is nearly full.
            description: The detector reports the condition ConntrackFull.
            condition: ConntrackFull
            runbook_url: rules/runbooks/NodeConntrackFull.md

    - name: node-remediator.disks
      interval: 1m
      rules:
        # The kubelet frees space by itself, and keeps the condition for five minutes after that.
        - alert: NodeDiskPressure
          expr: |
            max by (node) (
              label_replace(
                last_over_time(kube_node_status_condition{condition="DiskPressure", status="true", job="kube-state-metrics"}[100s]) > 0,
                "node", "$1", "exported_node", "(.+)"
              )
            ) == 1
          for: 15m
          labels:
            namespace: node-remediator
            severity: warning
            problem: DiskPressure
            remediation: notify
          annotations:
            summary: The node's disk stays nearly full.
            description: The kubelet of {{ $labels.node }} reports DiskPressure, and has not freed enough.
            condition: DiskPressure
            runbook_url: rules/runbooks/NodeDiskPressure.md
