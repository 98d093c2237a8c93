# Conditions that the detector's check scripts set and clear again, so a restart can be seen to
# work. Aggregating keeps `for` running when the reason or the detector's pod changes, and `> 0`
# spares Prometheus from aggregating the healthy nodes.
#
# A failed scrape hides a series at once, so each rule reads its last sample. Where a shutdown looks
# like the fault, that lasts for two failed scrapes only, and the plain selector serves a slow job.
# The chart leaves that selector out where it sets the job's pace itself.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-services
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.services
      interval: 10s
      rules:
        - alert: NodeKubeletUnhealthy
          expr: |
            max by (node, exported_node) (
              problem_gauge{type="KubeletUnhealthy", job="node-problem-detector"} > 0
              or last_over_time(problem_gauge{type="KubeletUnhealthy", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 3m
          labels:
            namespace: node-remediator
            severity: warning
            problem: KubeletUnhealthy
            remediation: restart-kubelet,reboot
          annotations:
            summary: The kubelet does not answer.
            description: The detector reports the condition KubeletUnhealthy.
            condition: KubeletUnhealthy
            settle: 4m30s
            runbook_url: rules/runbooks/NodeKubeletUnhealthy.md

        - alert: NodePLEGUnhealthy
          expr: |
            max by (node, exported_node) (
              problem_gauge{type="PLEGUnhealthy", job="node-problem-detector"} > 0
              or last_over_time(problem_gauge{type="PLEGUnhealthy", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 3m
          labels:
            namespace: node-remediator
            severity: warning
            problem: PLEGUnhealthy
            remediation: restart-runtime,restart-kubelet,reboot
          annotations:
            summary: The kubelet cannot list containers.
            description: The detector reports the condition PLEGUnhealthy.
            condition: PLEGUnhealthy
            settle: 4m30s
            runbook_url: rules/runbooks/NodePLEGUnhealthy.md

        - alert: NodePodSandboxNotFound
          expr: |
            max by (node, exported_node) (
              problem_gauge{type="PodSandboxNotFound", job="node-problem-detector"} > 0
              or last_over_time(problem_gauge{type="PodSandboxNotFound", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 3m
          labels:
            namespace: node-remediator
            severity: warning
            problem: PodSandboxNotFound
            remediation: prune-sandboxes,restart-kubelet
          annotations:
            summary: The kubelet keeps asking for a pod sandbox that is gone.
            description: The detector reports the condition PodSandboxNotFound.
            condition: PodSandboxNotFound
            settle: 4m30s
            runbook_url: rules/runbooks/NodePodSandboxNotFound.md

        - alert: NodeContainerRuntimeUnhealthy
          expr: |
            max by (node, exported_node) (
              problem_gauge{type="ContainerRuntimeUnhealthy", job="node-problem-detector"} > 0
              or last_over_time(problem_gauge{type="ContainerRuntimeUnhealthy", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            severity: warning
            problem: ContainerRuntimeUnhealthy
            remediation: restart-runtime,reboot
          annotations:
            summary: The container runtime does not answer.
            description: The detector reports the condition ContainerRuntimeUnhealthy.
            condition: ContainerRuntimeUnhealthy
            settle: 3m
            runbook_url: rules/runbooks/NodeContainerRuntimeUnhealthy.md

        - alert: NodeNTPProblem
          expr: |
            max by (node, exported_node) (
              problem_gauge{type="NTPProblem", job="node-problem-detector"} > 0
              or last_over_time(problem_gauge{type="NTPProblem", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 10s
          labels:
            namespace: node-remediator
            severity: warning
            problem: NTPProblem
            remediation: restart-ntp
          annotations:
            summary: The node's clock is not kept in time.
            description: The detector reports the condition NTPProblem.
            condition: NTPProblem
            settle: 1m40s
            runbook_url: rules/runbooks/NodeNTPProblem.md

        - alert: NodeSystemdOffline
          expr: |
            max by (node, exported_node) (
              problem_gauge{type="SystemdOffline", job="node-problem-detector"} > 0
              or last_over_time(problem_gauge{type="SystemdOffline", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            severity: warning
            problem: SystemdOffline
            remediation: reboot
          annotations:
            summary: systemd does not answer.
            description: The detector reports the condition SystemdOffline.
            condition: SystemdOffline
            settle: 3m
            runbook_url: rules/runbooks/NodeSystemdOffline.md

        # One more restart cures no crash loop and only raises the count, which a reboot clears.
        # The wait lets a rollout of new settings pass.
        - alert: NodeFrequentKubeletRestart
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="FrequentKubeletRestart", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
            problem: FrequentKubeletRestart
            remediation: reboot
          annotations:
            summary: The kubelet keeps restarting.
            description: The detector reports the condition FrequentKubeletRestart.
            condition: FrequentKubeletRestart
            settle: 6m30s
            runbook_url: rules/runbooks/NodeFrequentKubeletRestart.md

        - alert: NodeFrequentContainerdRestart
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="FrequentContainerdRestart", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
            problem: FrequentContainerdRestart
            remediation: reboot
          annotations:
            summary: containerd keeps restarting.
            description: The detector reports the condition FrequentContainerdRestart.
            condition: FrequentContainerdRestart
            settle: 6m30s
            runbook_url: rules/runbooks/NodeFrequentContainerdRestart.md

        - alert: NodeFrequentDockerRestart
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="FrequentDockerRestart", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
            problem: FrequentDockerRestart
            remediation: reboot
          annotations:
            summary: Docker keeps restarting.
            description: The detector reports the condition FrequentDockerRestart.
            condition: FrequentDockerRestart
            settle: 6m30s
            runbook_url: rules/runbooks/NodeFrequentDockerRestart.md
