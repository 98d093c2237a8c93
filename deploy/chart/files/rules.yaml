# Written by `npm run generate` from rules/.
sets:
  - name: node-remediator-faults
    labels:
      app.kubernetes.io/part-of: node-remediator
    groups:
      - name: node-remediator.faults
        interval: 5s
        rules:
          - record: node_remediator:fault_counters
            expr: |
              problem_counter{@clusterMatchers@reason=~"OOMKilling|KernelOops@tolerances@", job=@detectorJob@} > 0
            labels:
              pace: fast
            defaults: {}
            needsDetector: true
          - record: node_remediator:fault_floors
            expr: |
              min_over_time(problem_counter{@clusterMatchers@reason=~"OOMKilling|KernelOops@tolerances@", job=@detectorJob@}[10m])
              and ignoring (pace) node_remediator:fault_counters@clusterSelector@
            labels:
              pace: fast
            defaults: {}
            needsDetector: true
          - record: node_remediator:faults
            expr: |
              0 * (
                node_remediator:fault_counters@clusterSelector@
                and (
                  node_remediator:fault_floors@clusterSelector@ == 0
                  or
                  node_remediator:fault_floors{@clusterMatchers@exported_node=""}
                  and on (node)
                  label_replace(kube_node_created{@clusterMatchers@job=@stateMetricsJob@} > time() - 600, "node", "$1", "exported_node", "(.+)")
                )
                unless node_remediator:faults@clusterSelector@
                unless (
                  node_remediator:fault_counters@clusterSelector@ >= last_over_time(node_remediator:faults@clusterSelector@[10m])
                  and min_over_time(node_remediator:faults@clusterSelector@[10m]) == 0
                )
              )
              or node_remediator:fault_counters@clusterSelector@ and node_remediator:fault_floors@clusterSelector@
            defaults: {}
            needsDetector: true
          - record: node_remediator:unplanned_boots
            expr: |
              (
                max by (@clusterLabels@node) (
                  label_replace(
                    node_remediator_unplanned_boots_total{@clusterMatchers@job="node-remediator"} - 1
                    and time() - node_remediator_unplanned_boot_timestamp_seconds{@clusterMatchers@job="node-remediator"} < 600,
                    "node", "$1", "exported_node", "(.+)"
                  )
                )
                unless last_over_time(node_remediator:unplanned_boots@clusterSelector@[15m])
              )
              or
              max by (@clusterLabels@node) (
                label_replace(
                  last_over_time(node_remediator_unplanned_boots_total{@clusterMatchers@job="node-remediator"}[2m]),
                  "node", "$1", "exported_node", "(.+)"
                )
              )
            defaults: {}
          - alert: NodeOOMKilling
            expr: |
              max by (@clusterLabels@node, exported_node) (
                node_remediator:faults{@clusterMatchers@reason="OOMKilling"} - min_over_time(node_remediator:faults{@clusterMatchers@reason="OOMKilling"}[@window@])
                and ignoring (reason, pace) problem_counter{@clusterMatchers@reason="PodsOOMKilling", job=@detectorJob@}
              ) >= @threshold@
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
            defaults:
              threshold: '2'
              window: 30m
            line:
              expr: |-
                (max(max by (node, exported_node) (
                  node_remediator:faults{@clusterMatchers@node="$node", reason="OOMKilling"} - min_over_time(node_remediator:faults{@clusterMatchers@node="$node", reason="OOMKilling"}[@window@])
                  and ignoring (reason, pace) problem_counter{@clusterMatchers@reason="PodsOOMKilling", job=@detectorJob@}
                )) or 0 * max(problem_counter{@clusterMatchers@node="$node"})) / @threshold@
              legendFormat: OOMKilling (@threshold@ in @window@)
            needsDetector: true
          - alert: NodePodsOOMKilling
            expr: |
              max by (@clusterLabels@node, exported_node) (node_remediator:faults{@clusterMatchers@reason="PodsOOMKilling"} - min_over_time(node_remediator:faults{@clusterMatchers@reason="PodsOOMKilling"}[@window@])) >= @threshold@
            labels:
              namespace: node-remediator
              severity: warning
              problem: PodsOOMKilling
              remediation: notify
            annotations:
              summary: The pods together keep running out of memory.
              description: The pods used up the memory that the node allots them {{ $value }} times.
              runbook_url: rules/runbooks/NodePodsOOMKilling.md
            defaults:
              threshold: '2'
              window: 30m
            line:
              expr: (max(max by (node, exported_node) (node_remediator:faults{@clusterMatchers@node="$node", reason="PodsOOMKilling"} - min_over_time(node_remediator:faults{@clusterMatchers@node="$node", reason="PodsOOMKilling"}[@window@]))) or 0 * max(problem_counter{@clusterMatchers@node="$node"})) / @threshold@
              legendFormat: PodsOOMKilling (@threshold@ in @window@)
            needsDetector: true
          - alert: NodeKernelOops
            expr: |
              max by (@clusterLabels@node, exported_node) (node_remediator:faults{@clusterMatchers@reason="KernelOops"} - min_over_time(node_remediator:faults{@clusterMatchers@reason="KernelOops"}[@window@])) >= @threshold@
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
            defaults:
              threshold: '3'
              window: 60m
            line:
              expr: (max(max by (node, exported_node) (node_remediator:faults{@clusterMatchers@node="$node", reason="KernelOops"} - min_over_time(node_remediator:faults{@clusterMatchers@node="$node", reason="KernelOops"}[@window@]))) or 0 * max(problem_counter{@clusterMatchers@node="$node"})) / @threshold@
              legendFormat: KernelOops (@threshold@ in @window@)
            needsDetector: true
          - alert: NodeUnplannedReboots
            expr: |
              node_remediator:unplanned_boots@clusterSelector@ - min_over_time(node_remediator:unplanned_boots@clusterSelector@[@window@]) >= @threshold@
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
            defaults:
              threshold: '3'
              window: 60m
            line:
              expr: (max(node_remediator:unplanned_boots{@clusterMatchers@node="$node"} - min_over_time(node_remediator:unplanned_boots{@clusterMatchers@node="$node"}[@window@])) or 0 * max(node_remediator_leader@clusterSelector@)) / @threshold@
              legendFormat: UnplannedReboots (@threshold@ in @window@)
          - alert: NodeVolumeFailed
            expr: |
              max by (@clusterLabels@node, exported_node) (node_remediator:faults{@clusterMatchers@reason=~"VolumeFailed|VolumeShutDown"} - min_over_time(node_remediator:faults{@clusterMatchers@reason=~"VolumeFailed|VolumeShutDown"}[@window@])) >= @threshold@
            labels:
              namespace: node-remediator
              severity: warning
              problem: VolumeFailed
              remediation: notify
            annotations:
              summary: A pod's volume has failed.
              description: A volume turned read-only or was shut down.
              runbook_url: rules/runbooks/NodeVolumeFailed.md
            defaults:
              threshold: '1'
              window: 30m
            line:
              expr: (max(max by (node, exported_node) (node_remediator:faults{@clusterMatchers@node="$node", reason=~"VolumeFailed|VolumeShutDown"} - min_over_time(node_remediator:faults{@clusterMatchers@node="$node", reason=~"VolumeFailed|VolumeShutDown"}[@window@]))) or 0 * max(problem_counter{@clusterMatchers@node="$node"})) / @threshold@
              legendFormat: VolumeFailed (@threshold@ in @window@)
            needsDetector: true
      - name: node-remediator.counters
        interval: 1m
        rules:
          - record: node_remediator:fault_counters
            expr: |
              problem_counter{@clusterMatchers@reason!~"OOMKilling|KernelOops@tolerances@", job=@detectorJob@} > 0
            labels:
              pace: slow
            defaults: {}
            needsDetector: true
          - record: node_remediator:fault_floors
            expr: |
              min_over_time(problem_counter{@clusterMatchers@reason!~"OOMKilling|KernelOops@tolerances@", job=@detectorJob@}[10m])
              and ignoring (pace) node_remediator:fault_counters@clusterSelector@
            labels:
              pace: slow
            defaults: {}
            needsDetector: true
      - name: node-remediator.history
        interval: 15s
        rules:
          - alert: NodeFaultSeen
            expr: |
              max by (@clusterLabels@node, exported_node, reason) (node_remediator:faults@clusterSelector@ - min_over_time(node_remediator:faults@clusterSelector@[@window@])) >= @threshold@
            labels:
              namespace: node-remediator
              severity: none
              problem: '{{ $labels.reason }}'
              remediation: record
            annotations:
              summary: The detector saw a fault.
              description: The detector counted {{ $value }} of {{ $labels.reason }}.
              runbook_url: rules/runbooks/NodeFaultSeen.md
            defaults:
              threshold: '1'
              window: 5m
            needsDetector: true
          - alert: NodeUnclassifiedOOMKilling
            expr: |
              max by (@clusterLabels@node, exported_node) (
                node_remediator:faults{@clusterMatchers@reason="OOMKilling"} - min_over_time(node_remediator:faults{@clusterMatchers@reason="OOMKilling"}[@window@])
                unless ignoring (reason, pace) last_over_time(problem_counter{@clusterMatchers@reason="PodsOOMKilling", job=@detectorJob@}[@detectorLongGap@])
              ) >= @threshold@
            labels:
              namespace: node-remediator
              severity: warning
              problem: UnclassifiedOOMKilling
              remediation: notify
            annotations:
              summary: Processes keep being killed for memory, and the detector cannot tell whose ran out.
              description: A detector with the stock patterns counted {{ $value }} OOM kills.
              runbook_url: rules/runbooks/NodeUnclassifiedOOMKilling.md
            defaults:
              threshold: '2'
              window: 30m
            line:
              expr: |-
                (max(max by (node, exported_node) (
                  node_remediator:faults{@clusterMatchers@node="$node", reason="OOMKilling"} - min_over_time(node_remediator:faults{@clusterMatchers@node="$node", reason="OOMKilling"}[@window@])
                  unless ignoring (reason, pace) last_over_time(problem_counter{@clusterMatchers@reason="PodsOOMKilling", job=@detectorJob@}[@detectorLongGap@])
                )) or 0 * max(problem_counter{@clusterMatchers@node="$node"})) / @threshold@
              legendFormat: UnclassifiedOOMKilling (@threshold@ in @window@)
            needsDetector: true
          - alert: NodeRepeatedRepairs
            expr: |
              max by (@clusterLabels@node) (
                label_replace(
                  last_over_time(node_remediator_node_repairs_in_week{@clusterMatchers@job="node-remediator"}[2m]),
                  "node", "$1", "exported_node", "(.+)"
                )
              ) >= @threshold@
            labels:
              namespace: node-remediator
              severity: warning
              problem: RepeatedRepairs
              remediation: notify
            annotations:
              summary: The node needs one repair after another.
              description: The node has had {{ $value }} repairs in a week.
              runbook_url: rules/runbooks/NodeRepeatedRepairs.md
            defaults:
              threshold: '3'
  - name: node-remediator-kernel
    labels:
      app.kubernetes.io/part-of: node-remediator
    groups:
      - name: node-remediator.kernel
        interval: 10s
        rules:
          - alert: NodeReadonlyFilesystem
            expr: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="ReadonlyFilesystem", job=@detectorJob@}[@detectorLongGap@]) > 0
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
            defaults: {}
            needsDetector: true
          - alert: NodeKernelDeadlock
            expr: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="KernelDeadlock", job=@detectorJob@}[@detectorLongGap@]) > 0
                and on (node, exported_node) (
                  problem_gauge{@clusterMatchers@type=~"KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy", job=@detectorJob@} > 0
                  or last_over_time(problem_gauge{@clusterMatchers@type=~"KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy", job=@detectorJob@}[@detectorGap@]) > 0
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
            defaults: {}
            atKnownPace: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="KernelDeadlock", job=@detectorJob@}[@detectorLongGap@]) > 0
                and on (node, exported_node) (
                  last_over_time(problem_gauge{@clusterMatchers@type=~"KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy", job=@detectorJob@}[@detectorGap@]) > 0
                )
              ) == 1
            needsDetector: true
          - alert: NodeXfsShutdown
            expr: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="XfsShutdown", job=@detectorJob@}[@detectorLongGap@]) > 0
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
            defaults: {}
            needsDetector: true
          - alert: NodeCperHardwareErrorFatal
            expr: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="CperHardwareErrorFatal", job=@detectorJob@}[@detectorLongGap@]) > 0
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
            defaults: {}
            needsDetector: true
      - name: node-remediator.hangs
        interval: 30s
        rules:
          - alert: NodeKernelHang
            expr: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="KernelDeadlock", job=@detectorJob@}[@detectorLongGap@]) > 0
                unless on (node, exported_node)
                last_over_time(problem_gauge{@clusterMatchers@type=~"KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy", job=@detectorJob@}[@detectorLongGap@]) > 0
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
            defaults: {}
            needsDetector: true
  - name: node-remediator-peers
    labels:
      app.kubernetes.io/part-of: node-remediator
    groups:
      - name: node-remediator.peers
        interval: 2s
        rules:
          - alert: NodeCutOff
            expr: |
              avg by (@clusterLabels@node) (
                1 - max by (@clusterLabels@node, prober) (probe_success{@clusterMatchers@prober!="", node!="", job="node-remediator-peers"})
                and on (prober)
                max by (@clusterLabels@prober) (probe_success{@clusterMatchers@prober!="", node!="", job="node-remediator-peers"}) == 1
              ) > @threshold@
            for: 2s
            labels:
              namespace: node-remediator
              severity: warning
              problem: CutOff
              remediation: notify
            annotations:
              summary: Other nodes cannot reach the node.
              description: '{{ $value | humanizePercentage }} of the voting probers cannot reach {{ $labels.node }}.'
              runbook_url: rules/runbooks/NodeCutOff.md
            defaults:
              threshold: '0.5'
  - name: node-remediator-pods
    labels:
      app.kubernetes.io/part-of: node-remediator
    groups:
      - name: node-remediator.starts
        interval: 2m
        rules:
          - record: node_remediator:pods_started
            expr: |
              count by (@clusterLabels@node) (
                label_replace(
                  kube_pod_info{@clusterMatchers@host_network="false", pod_ip!="", job=@stateMetricsJob@}
                  and on (uid)
                  kube_pod_start_time{@clusterMatchers@job=@stateMetricsJob@} > scalar(min_over_time(vector(time())[3m:10s])),
                  "node", "$1", "exported_node", "(.+)"
                )
              )
            defaults: {}
      - name: node-remediator.pods
        interval: 1m
        rules:
          - record: node_remediator:pods_stuck
            expr: |
              count by (@clusterLabels@node) (
                max by (@clusterLabels@node, uid) (
                  label_replace(
                    last_over_time(kube_pod_info{@clusterMatchers@host_network="false", pod_ip="", job=@stateMetricsJob@}[100s])
                    and on (uid)
                    last_over_time(kube_pod_container_status_waiting_reason{@clusterMatchers@reason=~"ContainerCreating|PodInitializing", job=@stateMetricsJob@}[100s]),
                    "node", "$1", "exported_node", "(.+)"
                  )
                )
              )
              and on (node) (
                max_over_time(kubelet_run_podsandbox_errors_total{@clusterMatchers@job=@kubeletJob@}[5m])
                > min_over_time(kubelet_run_podsandbox_errors_total{@clusterMatchers@job=@kubeletJob@}[5m])
              )
            defaults: {}
          - record: node_remediator:pods_stuck_alone
            expr: |
              node_remediator:pods_stuck@clusterSelector@
              and on (node) (
                node_remediator:pods_stuck_alone@clusterSelector@
                or node_remediator:pods_stuck@clusterSelector@ offset 6m
                and on () count(node_remediator:pods_started{@clusterMatchers@node!~"fargate-.*"}) >= count(node_remediator:pods_stuck@clusterSelector@)
              )
              unless on (node) last_over_time(node_remediator:pods_started@clusterSelector@[5m])
            defaults: {}
          - alert: NodeStartsNoPods
            expr: |
              node_remediator:pods_stuck_alone@clusterSelector@ >= @threshold@
            for: 5m
            labels:
              namespace: node-remediator
              severity: warning
              problem: StartsNoPods
              remediation: notify
            annotations:
              summary: The node starts no pods, while other nodes do.
              description: '{{ $value }} pods wait for a sandbox that the node keeps failing to make.'
              runbook_url: rules/runbooks/NodeStartsNoPods.md
            defaults:
              threshold: '2'
  - name: node-remediator-pressure
    labels:
      app.kubernetes.io/part-of: node-remediator
    groups:
      - name: node-remediator.pressure
        interval: 30s
        rules:
          - alert: NodeFDPressure
            expr: |
              max by (@clusterLabels@node, exported_node) (
                100 * node_filefd_allocated{@clusterMatchers@node!=""} / node_filefd_maximum@clusterSelector@
                or on (node, exported_node) 100 * last_over_time(problem_gauge{@clusterMatchers@type="FDPressure", job=@detectorJob@}[@detectorLongGap@])
              ) >= @threshold@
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
            defaults:
              threshold: '80'
          - alert: NodeThreadPressure
            expr: |
              max by (@clusterLabels@node, exported_node) (
                100 * node_processes_threads{@clusterMatchers@node!=""}
                / (node_processes_max_processes@clusterSelector@ < node_processes_max_threads@clusterSelector@ or node_processes_max_threads@clusterSelector@)
                or on (node, exported_node) 100 * last_over_time(problem_gauge{@clusterMatchers@type="ThreadPressure", job=@detectorJob@}[@detectorLongGap@])
              ) >= @threshold@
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
            defaults:
              threshold: '90'
          - alert: NodeConntrackFull
            expr: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="ConntrackFull", job=@detectorJob@}[@detectorLongGap@]) > 0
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
            defaults: {}
            needsDetector: true
      - name: node-remediator.disks
        interval: 1m
        rules:
          - alert: NodeDiskPressure
            expr: |
              max by (@clusterLabels@node) (
                label_replace(
                  last_over_time(kube_node_status_condition{@clusterMatchers@condition="DiskPressure", status="true", job=@stateMetricsJob@}[100s]) > 0,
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
            defaults: {}
  - name: node-remediator-readiness
    labels:
      app.kubernetes.io/part-of: node-remediator
    groups:
      - name: node-remediator.readiness
        interval: 10s
        rules:
          - alert: NodeNotReady
            expr: |
              max by (@clusterLabels@node) (
                label_replace(
                  (
                    kube_node_status_condition{@clusterMatchers@condition="Ready", status="true", job=@stateMetricsJob@}
                    or on (node, exported_node) (
                      last_over_time(kube_node_status_condition{@clusterMatchers@condition="Ready", status="true", job=@stateMetricsJob@}[100s])
                      and on () up{@clusterMatchers@job=@stateMetricsJob@} == 0
                    )
                  )
                  unless on (node, exported_node) (
                    last_over_time(kube_node_created{@clusterMatchers@job=@stateMetricsJob@}[100s]) > scalar(min_over_time(vector(time())[10m:10s]))
                    unless on (node, exported_node)
                    max by (@clusterLabels@node, exported_node) (last_over_time(kube_node_created{@clusterMatchers@job=@stateMetricsJob@}[100s]))
                      == max by (@clusterLabels@node, exported_node) (last_over_time(node_remediator:joined@clusterSelector@[10m]))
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
            defaults: {}
      - name: node-remediator.joining
        interval: 30s
        rules:
          - record: node_remediator:joined
            expr: |
              max by (@clusterLabels@node, exported_node) (
                kube_node_created{@clusterMatchers@job=@stateMetricsJob@} > scalar(min_over_time(vector(time())[10m:10s]))
                and on (node, exported_node)
                kube_node_status_condition{@clusterMatchers@condition="Ready", status="true", job=@stateMetricsJob@} == 1
              )
            defaults: {}
      - name: node-remediator.instances
        interval: 2s
        rules:
          - alert: NodeInstanceDown
            expr: |
              max by (@clusterLabels@node) (
                label_replace(
                  node_remediator_instance_state{@clusterMatchers@state=~"stopped|terminated", job="node-remediator"},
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
            defaults: {}
      - name: node-remediator.flapping
        interval: 30s
        rules:
          - alert: NodeReadyFlapping
            expr: |
              max by (@clusterLabels@node) (
                label_replace(
                  changes(kube_node_status_condition{@clusterMatchers@condition="Ready", status="true", job=@stateMetricsJob@}[@window@])
                  - changes((0 * kube_node_status_condition{@clusterMatchers@condition="Ready", status="true", job=@stateMetricsJob@})[@window@:1m]),
                  "node", "$1", "exported_node", "(.+)"
                )
              ) >= @threshold@
            labels:
              namespace: node-remediator
              severity: warning
              problem: ReadyFlapping
              remediation: notify
            annotations:
              summary: The node flaps between Ready and NotReady.
              description: The Ready condition of {{ $labels.node }} changed {{ $value }} times.
              runbook_url: rules/runbooks/NodeReadyFlapping.md
            defaults:
              threshold: '4'
              window: 30m
  - name: node-remediator-self
    labels:
      app.kubernetes.io/part-of: node-remediator
    groups:
      - name: node-remediator.heartbeat
        interval: 30s
        rules:
          - alert: NodeRemediatorHeartbeat
            expr: |
              count(kube_node_status_condition{@clusterMatchers@condition="Ready", status="true", job=@stateMetricsJob@}) > 0
            labels:
              namespace: node-remediator
              severity: none
            annotations:
              summary: Monitoring works.
              description: Always firing while kube-state-metrics, Prometheus and Alertmanager work.
              runbook_url: rules/runbooks/NodeRemediatorHeartbeat.md
            defaults: {}
      - name: node-remediator.self
        interval: 1m
        rules:
          - alert: NodeRemediatorDown
            expr: |
              (
                count(up{@clusterMatchers@job="node-remediator"} or last_over_time(node_remediator_build_info{@clusterMatchers@job="node-remediator"}[1d]))
                unless
                count(node_remediator_build_info{@clusterMatchers@job="node-remediator"})
              ) > 0
            for: 5m
            labels:
              namespace: node-remediator
              severity: critical
            annotations:
              summary: No replica of node-remediator is running.
              description: Prometheus can scrape no replica, so nodes are probably not being repaired.
              runbook_url: rules/runbooks/NodeRemediatorDown.md
            defaults: {}
          - alert: NodeRemediatorNoLeader
            expr: |
              max(node_remediator_leader{@clusterMatchers@job="node-remediator"}) == 0
            for: 5m
            labels:
              namespace: node-remediator
              severity: critical
            annotations:
              summary: No replica of node-remediator leads.
              description: Alerts are recorded, but no replica holds the Lease and acts on them.
              runbook_url: rules/runbooks/NodeRemediatorNoLeader.md
            defaults: {}
          - alert: NodeRemediatorWebhookFailing
            expr: |
              100 * sum(rate(node_remediator_webhook_requests_total{@clusterMatchers@code!~"2..", job="node-remediator"}[@window@]))
              / sum(rate(node_remediator_webhook_requests_total{@clusterMatchers@job="node-remediator"}[@window@]))
              > @threshold@
            for: 10m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: node-remediator refuses alerts.
              description: '{{ $value | printf "%.0f" }}% of the webhook requests fail.'
              runbook_url: rules/runbooks/NodeRemediatorWebhookFailing.md
            defaults:
              threshold: '25'
              window: 15m
          - alert: NodeRemediatorRepairStuck
            expr: |
              max(
                node_remediator_oldest_repair_age_seconds{@clusterMatchers@job="node-remediator"}
                or last_over_time(node_remediator_oldest_repair_age_seconds{@clusterMatchers@job="node-remediator"}[@receiverGap@])
              ) > @threshold@
            for: 5m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: A repair is taking too long.
              description: A repair has held its slot for {{ $value | humanizeDuration }}.
              runbook_url: rules/runbooks/NodeRemediatorRepairStuck.md
            defaults:
              threshold: '7200'
          - alert: NodeRemediatorBreakerOpen
            expr: |
              max by (@clusterLabels@problem, scope, name) (
                node_remediator_breaker_open{@clusterMatchers@job="node-remediator"}
                or last_over_time(node_remediator_breaker_open{@clusterMatchers@job="node-remediator"}[@receiverGap@])
              ) == 1
            for: 1m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: Too many nodes are sick, so repairs have stopped.
              description: The {{ $labels.scope }} breaker for {{ $labels.problem }} is open.
              runbook_url: rules/runbooks/NodeRemediatorBreakerOpen.md
            defaults: {}
          - alert: NodeRemediatorNeedsAttention
            expr: |
              max by (@clusterLabels@node, problem, reason) (
                label_replace(
                  node_remediator_needs_attention{@clusterMatchers@job="node-remediator"}
                  or last_over_time(node_remediator_needs_attention{@clusterMatchers@job="node-remediator"}[@receiverGap@]),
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
            defaults: {}
          - alert: NodeRemediatorAwsFailing
            expr: |
              sum(rate(node_remediator_aws_requests_total{@clusterMatchers@operation!="Publish", result=~"busy|denied|unknown", job="node-remediator"}[5m])) > 0
              unless
              sum(rate(node_remediator_aws_requests_total{@clusterMatchers@operation!="Publish", result="ok", job="node-remediator"}[5m])) > 0
            for: 10m
            labels:
              namespace: node-remediator
              severity: critical
            annotations:
              summary: node-remediator cannot use AWS.
              description: Its calls to AWS only fail, so no node can be rebooted or replaced.
              runbook_url: rules/runbooks/NodeRemediatorAwsFailing.md
            defaults: {}
          - alert: NodeRemediatorInstanceLeftDetached
            expr: |
              max(
                node_remediator_detached_instances{@clusterMatchers@state="left", job="node-remediator"}
                or last_over_time(node_remediator_detached_instances{@clusterMatchers@state="left", job="node-remediator"}[@receiverGap@])
              ) > 0
            for: 5m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: An instance was left outside its Auto Scaling group.
              description: 'Detached instances that no repair is working on: {{ $value }}.'
              runbook_url: rules/runbooks/NodeRemediatorInstanceLeftDetached.md
            defaults: {}
          - alert: NodeRemediatorNoticesFailing
            expr: |
              max(
                node_remediator_notices_pending{@clusterMatchers@job="node-remediator"}
                or last_over_time(node_remediator_notices_pending{@clusterMatchers@job="node-remediator"}[@receiverGap@])
              ) > 0
            for: 15m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: Notices are not reaching SNS.
              description: 'Notices waiting to be sent: {{ $value }}.'
              runbook_url: rules/runbooks/NodeRemediatorNoticesFailing.md
            defaults: {}
          - alert: NodeRemediatorDetectorMissing
            expr: |
              (
                max by (@clusterLabels@node) (
                  label_replace(
                    kube_node_status_condition{@clusterMatchers@condition="Ready", status="true", job=@stateMetricsJob@}
                    unless on (node, exported_node) (
                      kube_node_info{@clusterMatchers@os_image=~"Windows.*", job=@stateMetricsJob@}
                      or kube_node_info{@clusterMatchers@node=~"fargate-.*", exported_node="", job=@stateMetricsJob@}
                      or kube_node_info{@clusterMatchers@exported_node=~"fargate-.*", job=@stateMetricsJob@}
                    ),
                    "node", "$1", "exported_node", "(.+)"
                  )
                )
                unless on (node)
                label_replace(
                  problem_counter{@clusterMatchers@reason=~"KernelOops|OOMKilling", job=@detectorJob@},
                  "node", "$1", "exported_node", "(.+)"
                )
                and on () count(problem_counter{@clusterMatchers@reason=~"KernelOops|OOMKilling", job=@detectorJob@})
              ) == 1
            for: 15m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: A node has no detector.
              description: No node-problem-detector metrics name {{ $labels.node }}, so its faults go unseen.
              runbook_url: rules/runbooks/NodeRemediatorDetectorMissing.md
            defaults: {}
            needsDetector: true
          - alert: NodeRemediatorNoDetectors
            expr: |
              (
                count(node_remediator_build_info{@clusterMatchers@job="node-remediator"})
                unless
                count(problem_counter{@clusterMatchers@reason=~"KernelOops|OOMKilling", job=@detectorJob@})
              ) > 0
            for: 30m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: No node has a detector.
              description: Prometheus has no node-problem-detector metrics, so kernel and service faults go unseen.
              runbook_url: rules/runbooks/NodeRemediatorNoDetectors.md
            defaults: {}
            needsDetector: true
      - name: node-remediator.checks
        interval: 4m
        rules:
          - alert: NodeRemediatorCheckCannotRun
            expr: |
              count(
                count by (@clusterLabels@node) (
                  label_replace(
                    kube_node_status_condition{@clusterMatchers@status="unknown", job=@stateMetricsJob@} == 1,
                    "node", "$1", "exported_node", "(.+)"
                  )
                  and on (node, condition)
                  label_replace(problem_gauge{@clusterMatchers@job=@detectorJob@}, "condition", "$1", "type", "(.+)")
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
            defaults: {}
            needsDetector: true
  - name: node-remediator-services
    labels:
      app.kubernetes.io/part-of: node-remediator
    groups:
      - name: node-remediator.services
        interval: 10s
        rules:
          - alert: NodeKubeletUnhealthy
            expr: |
              max by (@clusterLabels@node, exported_node) (
                problem_gauge{@clusterMatchers@type="KubeletUnhealthy", job=@detectorJob@} > 0
                or last_over_time(problem_gauge{@clusterMatchers@type="KubeletUnhealthy", job=@detectorJob@}[@detectorGap@]) > 0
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
            defaults: {}
            atKnownPace: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="KubeletUnhealthy", job=@detectorJob@}[@detectorGap@]) > 0
              ) == 1
            needsDetector: true
          - alert: NodePLEGUnhealthy
            expr: |
              max by (@clusterLabels@node, exported_node) (
                problem_gauge{@clusterMatchers@type="PLEGUnhealthy", job=@detectorJob@} > 0
                or last_over_time(problem_gauge{@clusterMatchers@type="PLEGUnhealthy", job=@detectorJob@}[@detectorGap@]) > 0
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
            defaults: {}
            atKnownPace: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="PLEGUnhealthy", job=@detectorJob@}[@detectorGap@]) > 0
              ) == 1
            needsDetector: true
          - alert: NodePodSandboxNotFound
            expr: |
              max by (@clusterLabels@node, exported_node) (
                problem_gauge{@clusterMatchers@type="PodSandboxNotFound", job=@detectorJob@} > 0
                or last_over_time(problem_gauge{@clusterMatchers@type="PodSandboxNotFound", job=@detectorJob@}[@detectorGap@]) > 0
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
            defaults: {}
            atKnownPace: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="PodSandboxNotFound", job=@detectorJob@}[@detectorGap@]) > 0
              ) == 1
            needsDetector: true
          - alert: NodeContainerRuntimeUnhealthy
            expr: |
              max by (@clusterLabels@node, exported_node) (
                problem_gauge{@clusterMatchers@type="ContainerRuntimeUnhealthy", job=@detectorJob@} > 0
                or last_over_time(problem_gauge{@clusterMatchers@type="ContainerRuntimeUnhealthy", job=@detectorJob@}[@detectorGap@]) > 0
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
            defaults: {}
            atKnownPace: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="ContainerRuntimeUnhealthy", job=@detectorJob@}[@detectorGap@]) > 0
              ) == 1
            needsDetector: true
          - alert: NodeNTPProblem
            expr: |
              max by (@clusterLabels@node, exported_node) (
                problem_gauge{@clusterMatchers@type="NTPProblem", job=@detectorJob@} > 0
                or last_over_time(problem_gauge{@clusterMatchers@type="NTPProblem", job=@detectorJob@}[@detectorGap@]) > 0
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
            defaults: {}
            atKnownPace: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="NTPProblem", job=@detectorJob@}[@detectorGap@]) > 0
              ) == 1
            needsDetector: true
          - alert: NodeSystemdOffline
            expr: |
              max by (@clusterLabels@node, exported_node) (
                problem_gauge{@clusterMatchers@type="SystemdOffline", job=@detectorJob@} > 0
                or last_over_time(problem_gauge{@clusterMatchers@type="SystemdOffline", job=@detectorJob@}[@detectorGap@]) > 0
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
            defaults: {}
            atKnownPace: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="SystemdOffline", job=@detectorJob@}[@detectorGap@]) > 0
              ) == 1
            needsDetector: true
          - alert: NodeFrequentKubeletRestart
            expr: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="FrequentKubeletRestart", job=@detectorJob@}[@detectorLongGap@]) > 0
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
            defaults: {}
            needsDetector: true
          - alert: NodeFrequentContainerdRestart
            expr: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="FrequentContainerdRestart", job=@detectorJob@}[@detectorLongGap@]) > 0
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
            defaults: {}
            needsDetector: true
          - alert: NodeFrequentDockerRestart
            expr: |
              max by (@clusterLabels@node, exported_node) (
                last_over_time(problem_gauge{@clusterMatchers@type="FrequentDockerRestart", job=@detectorJob@}[@detectorLongGap@]) > 0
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
            defaults: {}
            needsDetector: true
  - name: node-remediator-coredns
    labels:
      app.kubernetes.io/part-of: node-remediator
    optional: coredns
    groups:
      - name: node-remediator.coredns
        interval: 1m
        rules:
          - alert: CoreDNSSlow
            expr: |
              histogram_quantile(
                0.99,
                sum by (@clusterLabels@le) (rate(coredns_dns_request_duration_seconds_bucket@clusterSelector@[@window@]))
              ) > @threshold@
            for: 10m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: CoreDNS answers slowly.
              description: One query in a hundred takes {{ $value | humanizeDuration }} or more.
              runbook_url: rules/runbooks/CoreDNSSlow.md
            defaults:
              threshold: '0.25'
              window: 5m
          - alert: CoreDNSFailing
            expr: |
              100 * sum(rate(coredns_dns_responses_total{@clusterMatchers@rcode="SERVFAIL"}[@window@]))
              / sum(rate(coredns_dns_responses_total@clusterSelector@[@window@]))
              > @threshold@
            for: 10m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: CoreDNS fails queries.
              description: '{{ $value | printf "%.0f" }}% of the answers are SERVFAIL.'
              runbook_url: rules/runbooks/CoreDNSFailing.md
            defaults:
              threshold: '3'
              window: 5m
          - alert: CoreDNSMemoryHigh
            expr: |
              100 * max by (@clusterLabels@pod) (container_memory_working_set_bytes{@clusterMatchers@container="coredns"})
              / max by (@clusterLabels@pod) (kube_pod_container_resource_limits{@clusterMatchers@container="coredns", resource="memory"})
              > @threshold@
            for: 10m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: CoreDNS is near its memory limit.
              description: '{{ $labels.pod }} uses {{ $value | printf "%.0f" }}% of its memory limit.'
              runbook_url: rules/runbooks/CoreDNSMemoryHigh.md
            defaults:
              threshold: '80'
  - name: node-remediator-ec2
    labels:
      app.kubernetes.io/part-of: node-remediator
    optional: ec2
    groups:
      - name: node-remediator.ec2
        interval: 30s
        rules:
          - record: node_remediator:ec2_events
            expr: |
              max by (@clusterLabels@node, code, event_id) (
                label_replace(node_remediator_ec2_event_timestamp_seconds{@clusterMatchers@job="node-remediator"}, "node", "$1", "exported_node", "(.+)")
              )
              or
              (node_remediator:ec2_events@clusterSelector@ unless on () node_remediator_ec2_poll_age_seconds{@clusterMatchers@job="node-remediator"})
            defaults: {}
          - record: node_remediator:ec2_impaired
            expr: |
              max by (@clusterLabels@node, check) (
                label_replace(node_remediator_ec2_check_impaired{@clusterMatchers@job="node-remediator"}, "node", "$1", "exported_node", "(.+)")
              )
              or
              (node_remediator:ec2_impaired@clusterSelector@ unless on () node_remediator_ec2_poll_age_seconds{@clusterMatchers@job="node-remediator"})
            defaults: {}
          - alert: NodeRetirementScheduled
            expr: |
              max by (@clusterLabels@node) (node_remediator:ec2_events{@clusterMatchers@code=~"instance-retirement|instance-stop"}) > 0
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
            defaults: {}
          - alert: NodeHostMaintenanceScheduled
            expr: |
              max by (@clusterLabels@node) (node_remediator:ec2_events{@clusterMatchers@code=~"system-reboot|system-maintenance"}) > 0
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
            defaults: {}
          - alert: NodeRebootScheduled
            expr: |
              max by (@clusterLabels@node, event_id) (node_remediator:ec2_events{@clusterMatchers@code="instance-reboot"}) > 0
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
            defaults: {}
          - alert: NodeSystemCheckFailed
            expr: |
              max by (@clusterLabels@node) (node_remediator:ec2_impaired{@clusterMatchers@check="system"}) == 1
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
            defaults: {}
          - alert: NodeInstanceCheckFailed
            expr: |
              max by (@clusterLabels@node) (node_remediator:ec2_impaired{@clusterMatchers@check="instance"}) == 1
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
            defaults: {}
          - alert: NodeEbsCheckFailed
            expr: |
              max by (@clusterLabels@node) (node_remediator:ec2_impaired{@clusterMatchers@check="attached-ebs"}) == 1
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
            defaults: {}
          - alert: NodeRemediatorEc2PollFailing
            expr: |
              (max(node_remediator_leader{@clusterMatchers@job="node-remediator"}) unless (max(node_remediator_ec2_poll_age_seconds{@clusterMatchers@job="node-remediator"}) < 300)) == 1
            for: 10m
            labels:
              namespace: node-remediator
              severity: warning
            annotations:
              summary: EC2's scheduled events and status checks are not being read.
              description: The leader has had no whole answer from EC2 for more than ten minutes.
              runbook_url: rules/runbooks/NodeRemediatorEc2PollFailing.md
            defaults: {}
  - name: node-remediator-eks-agent
    labels:
      app.kubernetes.io/part-of: node-remediator
    optional: eks-agent
    groups:
      - name: node-remediator.eks-agent
        interval: 30s
        rules:
          - alert: NodeKernelNotReady
            expr: |
              min by (@clusterLabels@node) (
                label_replace(
                  last_over_time(kube_node_status_condition{@clusterMatchers@condition="KernelReady", status="false", job=@stateMetricsJob@}[100s]),
                  "node", "$1", "exported_node", "(.+)"
                )
              ) == 1
            for: 5m
            labels:
              namespace: node-remediator
              severity: warning
              problem: KernelNotReady
              remediation: reboot,replace
            annotations:
              summary: The EKS agent found a fatal kernel fault.
              description: The condition KernelReady of {{ $labels.node }} is False.
              settle: 6m30s
              runbook_url: rules/runbooks/NodeKernelNotReady.md
            defaults: {}
          - alert: NodeContainerRuntimeNotReady
            expr: |
              min by (@clusterLabels@node) (
                label_replace(
                  last_over_time(kube_node_status_condition{@clusterMatchers@condition="ContainerRuntimeReady", status="false", job=@stateMetricsJob@}[100s]),
                  "node", "$1", "exported_node", "(.+)"
                )
              ) == 1
            for: 5m
            labels:
              namespace: node-remediator
              severity: warning
              problem: ContainerRuntimeNotReady
              remediation: reboot,replace
            annotations:
              summary: The EKS agent found a fatal runtime fault.
              description: The condition ContainerRuntimeReady of {{ $labels.node }} is False.
              settle: 6m30s
              runbook_url: rules/runbooks/NodeContainerRuntimeNotReady.md
            defaults: {}
          - alert: NodeNetworkingNotReady
            expr: |
              min by (@clusterLabels@node) (
                label_replace(
                  last_over_time(kube_node_status_condition{@clusterMatchers@condition="NetworkingReady", status="false", job=@stateMetricsJob@}[100s]),
                  "node", "$1", "exported_node", "(.+)"
                )
              ) == 1
            for: 5m
            labels:
              namespace: node-remediator
              severity: warning
              problem: NetworkingNotReady
              remediation: reboot,replace
            annotations:
              summary: The EKS agent found a fatal network fault.
              description: The condition NetworkingReady of {{ $labels.node }} is False.
              settle: 6m30s
              runbook_url: rules/runbooks/NodeNetworkingNotReady.md
            defaults: {}
          - alert: NodeStorageNotReady
            expr: |
              min by (@clusterLabels@node) (
                label_replace(
                  last_over_time(kube_node_status_condition{@clusterMatchers@condition="StorageReady", status="false", job=@stateMetricsJob@}[100s]),
                  "node", "$1", "exported_node", "(.+)"
                )
              ) == 1
            for: 5m
            labels:
              namespace: node-remediator
              severity: warning
              problem: StorageNotReady
              remediation: reboot,replace
              quarantine: 'true'
            annotations:
              summary: The EKS agent found a fatal storage fault.
              description: The condition StorageReady of {{ $labels.node }} is False.
              settle: 6m30s
              runbook_url: rules/runbooks/NodeStorageNotReady.md
            defaults: {}
          - alert: NodeAcceleratedHardwareNotReady
            expr: |
              min by (@clusterLabels@node) (
                label_replace(
                  last_over_time(kube_node_status_condition{@clusterMatchers@condition="AcceleratedHardwareReady", status="false", job=@stateMetricsJob@}[100s])
                  and on (node, exported_node) (
                    last_over_time(kube_node_status_capacity{@clusterMatchers@resource="nvidia_com_gpu", job=@stateMetricsJob@}[100s])
                      > last_over_time(kube_node_status_allocatable{@clusterMatchers@resource="nvidia_com_gpu", job=@stateMetricsJob@}[100s])
                    or last_over_time(kube_node_status_capacity{@clusterMatchers@resource="aws_amazon_com_neuron", job=@stateMetricsJob@}[100s])
                  ),
                  "node", "$1", "exported_node", "(.+)"
                )
              ) == 1
            for: 2m
            labels:
              namespace: node-remediator
              severity: warning
              problem: AcceleratedHardwareNotReady
              remediation: reboot,replace
              quarantine: 'true'
            annotations:
              summary: The EKS agent found a fatal accelerator fault.
              description: The condition AcceleratedHardwareReady of {{ $labels.node }} is False.
              settle: 3m30s
              runbook_url: rules/runbooks/NodeAcceleratedHardwareNotReady.md
            defaults: {}
          - alert: NodeAcceleratedHardwareSuspect
            expr: |
              min by (@clusterLabels@node) (
                label_replace(
                  last_over_time(kube_node_status_condition{@clusterMatchers@condition="AcceleratedHardwareReady", status="false", job=@stateMetricsJob@}[100s])
                  unless on (node, exported_node) (
                    last_over_time(kube_node_status_capacity{@clusterMatchers@resource="nvidia_com_gpu", job=@stateMetricsJob@}[100s])
                      > last_over_time(kube_node_status_allocatable{@clusterMatchers@resource="nvidia_com_gpu", job=@stateMetricsJob@}[100s])
                    or last_over_time(kube_node_status_capacity{@clusterMatchers@resource="aws_amazon_com_neuron", job=@stateMetricsJob@}[100s])
                  ),
                  "node", "$1", "exported_node", "(.+)"
                )
              ) == 1
            for: 2m
            labels:
              namespace: node-remediator
              severity: warning
              problem: AcceleratedHardwareSuspect
              remediation: notify
            annotations:
              summary: The EKS agent found an accelerator fault, or cannot reach DCGM.
              description: The condition AcceleratedHardwareReady of {{ $labels.node }} is False, but no card is withdrawn.
              runbook_url: rules/runbooks/NodeAcceleratedHardwareSuspect.md
            defaults: {}
  - name: node-remediator-nvidia
    labels:
      app.kubernetes.io/part-of: node-remediator
    optional: nvidia
    groups:
      - name: node-remediator.nvidia
        interval: 10s
        rules:
          - record: node_remediator:gpu_xid
            expr: |
              DCGM_FI_DEV_XID_ERRORS{@clusterMatchers@node!="", job=~@gpuExporterJob@}
              or label_replace(
                label_replace(DCGM_FI_DEV_XID_ERRORS{@clusterMatchers@node="", job=~@gpuExporterJob@}, "node", "$1", "Hostname", "(.+)"),
                "node", "$1", "hostname", "(.+)"
              )
            defaults: {}
          - record: node_remediator:gpu_remap_failure
            expr: |
              DCGM_FI_DEV_ROW_REMAP_FAILURE{@clusterMatchers@node!="", job=~@gpuExporterJob@}
              or label_replace(
                label_replace(DCGM_FI_DEV_ROW_REMAP_FAILURE{@clusterMatchers@node="", job=~@gpuExporterJob@}, "node", "$1", "Hostname", "(.+)"),
                "node", "$1", "hostname", "(.+)"
              )
            defaults: {}
          - record: node_remediator:gpu_conditions
            expr: |
              max by (@clusterLabels@node, exported_node, type) (
                last_over_time(problem_gauge{@clusterMatchers@type=~"GPUNeedsReset|GPUBroken", job=@detectorJob@}[@detectorLongGap@]) > 0
              )
            defaults: {}
          - record: node_remediator:gpu_faults
            expr: |
              (
                max by (@clusterLabels@node, exported_node, UUID, type) (
                  label_replace(
                    (
                      node_remediator:gpu_xid@clusterSelector@ == 46
                      or node_remediator:gpu_xid@clusterSelector@ == 48
                      or node_remediator:gpu_xid@clusterSelector@ == 54
                      or node_remediator:gpu_xid@clusterSelector@ == 62
                      or node_remediator:gpu_xid@clusterSelector@ == 63
                      or node_remediator:gpu_xid@clusterSelector@ == 95
                      or node_remediator:gpu_xid@clusterSelector@ == 109
                      or node_remediator:gpu_xid@clusterSelector@ == 110
                      or node_remediator:gpu_xid@clusterSelector@ == 119
                      or node_remediator:gpu_xid@clusterSelector@ == 120
                      or node_remediator:gpu_xid@clusterSelector@ == 136
                      or node_remediator:gpu_xid@clusterSelector@ == 140
                      or node_remediator:gpu_xid@clusterSelector@ == 142
                      or node_remediator:gpu_xid@clusterSelector@ == 143
                      or node_remediator:gpu_xid@clusterSelector@ == 151
                      or node_remediator:gpu_xid@clusterSelector@ == 155
                      or node_remediator:gpu_xid@clusterSelector@ == 156
                      or node_remediator:gpu_xid@clusterSelector@ == 158
                    ),
                    "type", "GPUNeedsReset", "", ""
                  )
                  or label_replace(
                    (
                      node_remediator:gpu_xid@clusterSelector@ == 64
                      or node_remediator:gpu_xid@clusterSelector@ == 74
                      or node_remediator:gpu_xid@clusterSelector@ == 79
                    ),
                    "type", "GPUBroken", "", ""
                  )
                )
                or last_over_time(node_remediator:gpu_faults@clusterSelector@[100s]) and on (node, exported_node, UUID) node_remediator:gpu_xid@clusterSelector@ > 0
              )
              unless on (node, exported_node, type) (
                label_replace(
                  last_over_time(problem_counter{@clusterMatchers@reason=~"GPUNeedsReset|GPUBroken", job=@detectorJob@}[@detectorLongGap@]) > 0,
                  "type", "$1", "reason", "(.+)"
                )
                unless on (node, exported_node, type) node_remediator:gpu_conditions@clusterSelector@
              )
              or
              last_over_time(node_remediator:gpu_faults@clusterSelector@[100s]) and on (node, exported_node, type) node_remediator:gpu_conditions@clusterSelector@
              or on (node, exported_node, type)
              node_remediator:gpu_conditions@clusterSelector@ * on (node, exported_node) group_left (UUID) (
                max by (@clusterLabels@node, exported_node, UUID) (node_remediator:gpu_xid@clusterSelector@ == 45)
                unless max by (@clusterLabels@node, exported_node, UUID) (node_remediator:gpu_xid@clusterSelector@ offset 5m == 45)
                and on (node, exported_node)
                count by (@clusterLabels@node, exported_node) (max by (@clusterLabels@node, exported_node, UUID) (node_remediator:gpu_xid@clusterSelector@ > 0)) == 1
              )
            defaults: {}
          - alert: NodeGPUErrorSeen
            expr: |
              max by (@clusterLabels@node, exported_node) (
                max by (@clusterLabels@node, exported_node, gpu) (node_remediator:gpu_xid@clusterSelector@)
                unless
                max by (@clusterLabels@node, exported_node, gpu) (node_remediator:gpu_xid@clusterSelector@)
                  == max by (@clusterLabels@node, exported_node, gpu) (node_remediator:gpu_xid@clusterSelector@ offset 5m)
              ) > 0
            labels:
              namespace: node-remediator
              severity: none
              problem: GPUError
              remediation: record
            annotations:
              summary: A GPU reported an error.
              description: A GPU reported XID {{ $value }}.
              runbook_url: rules/runbooks/NodeGPUErrorSeen.md
            defaults: {}
          - alert: NodeGPUNeedsReset
            expr: |
              max by (@clusterLabels@node, exported_node, gpu_uuid) (
                label_replace(
                  node_remediator:gpu_faults{@clusterMatchers@type="GPUNeedsReset"}
                  or on (node, exported_node) (
                    node_remediator:gpu_conditions{@clusterMatchers@type="GPUNeedsReset"} and node_remediator:gpu_conditions@clusterSelector@ offset 1m
                  ),
                  "gpu_uuid", "$1", "UUID", "(.+)"
                )
              ) > 0
            labels:
              namespace: node-remediator
              severity: warning
              problem: GPUNeedsReset
              remediation: reboot
              quarantine: 'true'
            annotations:
              summary: A GPU needs a reset.
              description: A GPU reported an XID that a reset cures.
              settle: 1m
              runbook_url: rules/runbooks/NodeGPUNeedsReset.md
            defaults: {}
          - alert: NodeGPUBroken
            expr: |
              max by (@clusterLabels@node, exported_node, gpu_uuid) (
                label_replace(
                  node_remediator:gpu_faults{@clusterMatchers@type="GPUBroken"}
                  or node_remediator:gpu_remap_failure@clusterSelector@ == 1
                  or on (node, exported_node) (
                    node_remediator:gpu_conditions{@clusterMatchers@type="GPUBroken"} and node_remediator:gpu_conditions@clusterSelector@ offset 1m
                  ),
                  "gpu_uuid", "$1", "UUID", "(.+)"
                )
              ) > 0
            labels:
              namespace: node-remediator
              severity: warning
              problem: GPUBroken
              remediation: replace
              quarantine: 'true'
            annotations:
              summary: A GPU is broken.
              description: A GPU cannot remap bad memory, has lost an NVLink or has fallen off the bus.
              settle: 1m
              runbook_url: rules/runbooks/NodeGPUBroken.md
            defaults: {}
          - alert: NodeGPUMissing
            expr: |
              max by (@clusterLabels@node) (
                label_replace(
                  last_over_time(kube_node_status_capacity{@clusterMatchers@resource="nvidia_com_gpu", job=@stateMetricsJob@}[100s])
                  - last_over_time(kube_node_status_allocatable{@clusterMatchers@resource="nvidia_com_gpu", job=@stateMetricsJob@}[100s]),
                  "node", "$1", "exported_node", "(.+)"
                )
              ) > 0
            for: 15m
            labels:
              namespace: node-remediator
              severity: warning
              problem: GPUMissing
              remediation: notify
            annotations:
              summary: The node offers fewer GPUs than it has.
              description: 'GPUs that pods cannot be given: {{ $value }}.'
              runbook_url: rules/runbooks/NodeGPUMissing.md
            defaults: {}
tolerance:
  interval: 5s
  rule:
    alert: Node@reason@
    expr: |
      max by (@clusterLabels@node, exported_node) (node_remediator:faults{@clusterMatchers@reason="@reason@"} - min_over_time(node_remediator:faults{@clusterMatchers@reason="@reason@"}[@window@])) >= @threshold@
    labels:
      namespace: node-remediator
      severity: warning
      problem: '@reason@'
      remediation: replace
    annotations:
      summary: The node keeps reporting @reason@.
      description: The detector counted {{ $value }} of @reason@.
      runbook_url: rules/runbooks/NodeFaultSeen.md
    defaults:
      threshold: '3'
      window: 60m
    line:
      expr: (max(max by (node, exported_node) (node_remediator:faults{@clusterMatchers@node="$node", reason="@reason@"} - min_over_time(node_remediator:faults{@clusterMatchers@node="$node", reason="@reason@"}[@window@]))) or 0 * max(problem_counter{@clusterMatchers@node="$node"})) / @threshold@
      legendFormat: '@reason@ (@threshold@ in @window@)'
