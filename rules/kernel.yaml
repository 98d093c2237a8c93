# Conditions read from the kernel log. They stay True until the detector restarts, so no step
# milder than a reboot could clear them. Each rule reads the last sample, to outlast failed scrapes.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-kernel
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.kernel
      interval: 10s
      rules:
        - alert: NodeReadonlyFilesystem
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="ReadonlyFilesystem", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            severity: warning
            problem: ReadonlyFilesystem
            remediation: reboot
            quarantine: 'true'
          annotations:
            summary: A file system was remounted read-only.
            description: The detector reports the condition ReadonlyFilesystem.
            condition: ReadonlyFilesystem
            settle: 3m
            runbook_url: rules/runbooks/NodeReadonlyFilesystem.md

        # No signal ends a task in uninterruptible sleep. If it hangs again, suspect the machine.
        # The kernel names only the program, which may be a pod's own, so a check must fail too.
        - alert: NodeKernelDeadlock
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="KernelDeadlock", job="node-problem-detector"}[100s]) > 0
              and on (node, exported_node) (
                problem_gauge{type=~"KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy", job="node-problem-detector"} > 0
                or last_over_time(problem_gauge{type=~"KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy", job="node-problem-detector"}[35s]) > 0
              )
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            severity: warning
            problem: KernelDeadlock
            remediation: reboot,replace
          annotations:
            summary: The kubelet or the runtime is stuck in the kernel.
            description: The detector reports the condition KernelDeadlock.
            condition: KernelDeadlock
            settle: 3m
            runbook_url: rules/runbooks/NodeKernelDeadlock.md

        # Mounting again replays the journal. If it shuts down again, the volume is damaged.
        - alert: NodeXfsShutdown
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="XfsShutdown", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            severity: warning
            problem: XfsShutdown
            remediation: reboot,replace
            quarantine: 'true'
          annotations:
            summary: An XFS file system has shut down.
            description: The detector reports the condition XfsShutdown.
            condition: XfsShutdown
            settle: 3m
            runbook_url: rules/runbooks/NodeXfsShutdown.md

        # A reboot keeps the instance on the same host.
        - alert: NodeCperHardwareErrorFatal
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="CperHardwareErrorFatal", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 30s
          labels:
            namespace: node-remediator
            severity: warning
            problem: CperHardwareErrorFatal
            remediation: replace
            quarantine: 'true'
          annotations:
            summary: The firmware reported a fatal hardware error.
            description: The detector reports the condition CperHardwareErrorFatal.
            condition: CperHardwareErrorFatal
            settle: 2m
            runbook_url: rules/runbooks/NodeCperHardwareErrorFatal.md

    - name: node-remediator.hangs
      interval: 30s
      rules:
        - alert: NodeKernelHang
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="KernelDeadlock", job="node-problem-detector"}[100s]) > 0
              unless on (node, exported_node)
              last_over_time(problem_gauge{type=~"KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            severity: warning
            problem: KernelHang
            remediation: notify
          annotations:
            summary: A task hung in the kernel, but the node's services answer.
            description: The detector reports the condition KernelDeadlock, and no failed check.
            condition: KernelDeadlock
            runbook_url: rules/runbooks/NodeKernelHang.md
