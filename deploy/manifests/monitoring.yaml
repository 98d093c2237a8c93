# Written by `npm run generate` from deploy/chart/.
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata:
  name: node-remediator
  namespace: node-remediator
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
spec:
  route:
    receiver: node-remediator
    matchers:
      - matchType: =~
        name: remediation
        value: .+
    groupBy:
      - alertname
      - problem
    groupWait: 1s
    groupInterval: 5s
    repeatInterval: 5m
  receivers:
    - name: node-remediator
      webhookConfigs:
        - url: http://node-remediator.node-remediator.svc:8080/webhook
          sendResolved: true
          maxAlerts: 0
          httpConfig:
            authorization:
              type: Bearer
              credentials:
                name: node-remediator-token
                key: token
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata:
  name: node-remediator-heartbeat
  namespace: node-remediator
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
spec:
  route:
    receiver: node-remediator
    matchers:
      - matchType: =
        name: alertname
        value: NodeRemediatorHeartbeat
    groupBy:
      - alertname
      - problem
    groupWait: 1s
    groupInterval: 5s
    repeatInterval: 5m
  receivers:
    - name: node-remediator
      webhookConfigs:
        - url: http://node-remediator.node-remediator.svc:8080/webhook
          sendResolved: true
          maxAlerts: 0
          httpConfig:
            authorization:
              type: Bearer
              credentials:
                name: node-remediator-token
                key: token
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: node-remediator-detector
  namespace: node-remediator
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
spec:
  namespaceSelector:
    matchNames:
      - kube-system
  selector:
    matchLabels:
      app.kubernetes.io/name: node-problem-detector
  podMetricsEndpoints:
    - port: exporter
      interval: 10s
      relabelings:
        - action: replace
          sourceLabels:
            - __meta_kubernetes_pod_node_name
          targetLabel: node
        - action: replace
          replacement: node-problem-detector
          targetLabel: job
      metricRelabelings:
        - action: labeldrop
          regex: exported_node
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/part-of: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
  name: node-remediator-faults
  namespace: node-remediator
spec:
  groups:
    - interval: 5s
      name: node-remediator.faults
      rules:
        - expr: |
            problem_counter{reason=~"OOMKilling|KernelOops", job="node-problem-detector"} > 0
          labels:
            pace: fast
          record: node_remediator:fault_counters
        - expr: |
            min_over_time(problem_counter{reason=~"OOMKilling|KernelOops", job="node-problem-detector"}[10m])
            and ignoring (pace) node_remediator:fault_counters
          labels:
            pace: fast
          record: node_remediator:fault_floors
        - expr: |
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
          record: node_remediator:faults
        - expr: |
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
          record: node_remediator:unplanned_boots
        - alert: NodeOOMKilling
          annotations:
            description: The node as a whole ran out of memory {{ $value }} times.
            runbook_url: rules/runbooks/NodeOOMKilling.md
            settle: 1m
            summary: The node keeps running out of memory.
          expr: |
            max by (node, exported_node) (
              node_remediator:faults{reason="OOMKilling"} - min_over_time(node_remediator:faults{reason="OOMKilling"}[30m])
              and ignoring (reason, pace) problem_counter{reason="PodsOOMKilling", job="node-problem-detector"}
            ) >= 2
          labels:
            namespace: node-remediator
            problem: OOMKilling
            remediation: reboot
            severity: warning
        - alert: NodePodsOOMKilling
          annotations:
            description: The pods used up the memory that the node allots them {{ $value }} times.
            runbook_url: rules/runbooks/NodePodsOOMKilling.md
            summary: The pods together keep running out of memory.
          expr: |
            max by (node, exported_node) (node_remediator:faults{reason="PodsOOMKilling"} - min_over_time(node_remediator:faults{reason="PodsOOMKilling"}[30m])) >= 2
          labels:
            namespace: node-remediator
            problem: PodsOOMKilling
            remediation: notify
            severity: warning
        - alert: NodeKernelOops
          annotations:
            description: The kernel logged {{ $value }} oopses.
            runbook_url: rules/runbooks/NodeKernelOops.md
            settle: 1m
            summary: The node's kernel keeps faulting.
          expr: |
            max by (node, exported_node) (node_remediator:faults{reason="KernelOops"} - min_over_time(node_remediator:faults{reason="KernelOops"}[60m])) >= 3
          labels:
            namespace: node-remediator
            problem: KernelOops
            remediation: replace
            severity: warning
        - alert: NodeUnplannedReboots
          annotations:
            description: The node booted {{ $value }} times without being asked to.
            runbook_url: rules/runbooks/NodeUnplannedReboots.md
            settle: 1m
            summary: The node keeps rebooting by itself.
          expr: |
            node_remediator:unplanned_boots - min_over_time(node_remediator:unplanned_boots[60m]) >= 3
          labels:
            namespace: node-remediator
            problem: UnplannedReboots
            remediation: replace
            severity: warning
        - alert: NodeVolumeFailed
          annotations:
            description: A volume turned read-only or was shut down.
            runbook_url: rules/runbooks/NodeVolumeFailed.md
            summary: A pod's volume has failed.
          expr: |
            max by (node, exported_node) (node_remediator:faults{reason=~"VolumeFailed|VolumeShutDown"} - min_over_time(node_remediator:faults{reason=~"VolumeFailed|VolumeShutDown"}[30m])) >= 1
          labels:
            namespace: node-remediator
            problem: VolumeFailed
            remediation: notify
            severity: warning
    - interval: 1m
      name: node-remediator.counters
      rules:
        - expr: |
            problem_counter{reason!~"OOMKilling|KernelOops", job="node-problem-detector"} > 0
          labels:
            pace: slow
          record: node_remediator:fault_counters
        - expr: |
            min_over_time(problem_counter{reason!~"OOMKilling|KernelOops", job="node-problem-detector"}[10m])
            and ignoring (pace) node_remediator:fault_counters
          labels:
            pace: slow
          record: node_remediator:fault_floors
    - interval: 15s
      name: node-remediator.history
      rules:
        - alert: NodeFaultSeen
          annotations:
            description: The detector counted {{ $value }} of {{ $labels.reason }}.
            runbook_url: rules/runbooks/NodeFaultSeen.md
            summary: The detector saw a fault.
          expr: |
            max by (node, exported_node, reason) (node_remediator:faults - min_over_time(node_remediator:faults[5m])) >= 1
          labels:
            namespace: node-remediator
            problem: '{{ $labels.reason }}'
            remediation: record
            severity: none
        - alert: NodeUnclassifiedOOMKilling
          annotations:
            description: A detector with the stock patterns counted {{ $value }} OOM kills.
            runbook_url: rules/runbooks/NodeUnclassifiedOOMKilling.md
            summary: Processes keep being killed for memory, and the detector cannot tell whose ran out.
          expr: |
            max by (node, exported_node) (
              node_remediator:faults{reason="OOMKilling"} - min_over_time(node_remediator:faults{reason="OOMKilling"}[30m])
              unless ignoring (reason, pace) last_over_time(problem_counter{reason="PodsOOMKilling", job="node-problem-detector"}[100s])
            ) >= 2
          labels:
            namespace: node-remediator
            problem: UnclassifiedOOMKilling
            remediation: notify
            severity: warning
        - alert: NodeRepeatedRepairs
          annotations:
            description: The node has had {{ $value }} repairs in a week.
            runbook_url: rules/runbooks/NodeRepeatedRepairs.md
            summary: The node needs one repair after another.
          expr: |
            max by (node) (
              label_replace(
                last_over_time(node_remediator_node_repairs_in_week{job="node-remediator"}[2m]),
                "node", "$1", "exported_node", "(.+)"
              )
            ) >= 3
          labels:
            namespace: node-remediator
            problem: RepeatedRepairs
            remediation: notify
            severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/part-of: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
  name: node-remediator-kernel
  namespace: node-remediator
spec:
  groups:
    - interval: 10s
      name: node-remediator.kernel
      rules:
        - alert: NodeReadonlyFilesystem
          annotations:
            condition: ReadonlyFilesystem
            description: The detector reports the condition ReadonlyFilesystem.
            runbook_url: rules/runbooks/NodeReadonlyFilesystem.md
            settle: 3m
            summary: A file system was remounted read-only.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="ReadonlyFilesystem", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            problem: ReadonlyFilesystem
            quarantine: 'true'
            remediation: reboot
            severity: warning
        - alert: NodeKernelDeadlock
          annotations:
            condition: KernelDeadlock
            description: The detector reports the condition KernelDeadlock.
            runbook_url: rules/runbooks/NodeKernelDeadlock.md
            settle: 3m
            summary: The kubelet or the runtime is stuck in the kernel.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="KernelDeadlock", job="node-problem-detector"}[100s]) > 0
              and on (node, exported_node) (
                last_over_time(problem_gauge{type=~"KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy", job="node-problem-detector"}[35s]) > 0
              )
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            problem: KernelDeadlock
            remediation: reboot,replace
            severity: warning
        - alert: NodeXfsShutdown
          annotations:
            condition: XfsShutdown
            description: The detector reports the condition XfsShutdown.
            runbook_url: rules/runbooks/NodeXfsShutdown.md
            settle: 3m
            summary: An XFS file system has shut down.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="XfsShutdown", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            problem: XfsShutdown
            quarantine: 'true'
            remediation: reboot,replace
            severity: warning
        - alert: NodeCperHardwareErrorFatal
          annotations:
            condition: CperHardwareErrorFatal
            description: The detector reports the condition CperHardwareErrorFatal.
            runbook_url: rules/runbooks/NodeCperHardwareErrorFatal.md
            settle: 2m
            summary: The firmware reported a fatal hardware error.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="CperHardwareErrorFatal", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 30s
          labels:
            namespace: node-remediator
            problem: CperHardwareErrorFatal
            quarantine: 'true'
            remediation: replace
            severity: warning
    - interval: 30s
      name: node-remediator.hangs
      rules:
        - alert: NodeKernelHang
          annotations:
            condition: KernelDeadlock
            description: The detector reports the condition KernelDeadlock, and no failed check.
            runbook_url: rules/runbooks/NodeKernelHang.md
            summary: A task hung in the kernel, but the node's services answer.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="KernelDeadlock", job="node-problem-detector"}[100s]) > 0
              unless on (node, exported_node)
              last_over_time(problem_gauge{type=~"KubeletUnhealthy|ContainerRuntimeUnhealthy|PLEGUnhealthy", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            problem: KernelHang
            remediation: notify
            severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/part-of: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
  name: node-remediator-peers
  namespace: node-remediator
spec:
  groups:
    - interval: 2s
      name: node-remediator.peers
      rules:
        - alert: NodeCutOff
          annotations:
            description: '{{ $value | humanizePercentage }} of the voting probers cannot reach {{ $labels.node }}.'
            runbook_url: rules/runbooks/NodeCutOff.md
            summary: Other nodes cannot reach the node.
          expr: |
            avg by (node) (
              1 - max by (node, prober) (probe_success{prober!="", node!="", job="node-remediator-peers"})
              and on (prober)
              max by (prober) (probe_success{prober!="", node!="", job="node-remediator-peers"}) == 1
            ) > 0.5
          for: 2s
          labels:
            namespace: node-remediator
            problem: CutOff
            remediation: notify
            severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/part-of: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
  name: node-remediator-pods
  namespace: node-remediator
spec:
  groups:
    - interval: 2m
      name: node-remediator.starts
      rules:
        - expr: |
            count by (node) (
              label_replace(
                kube_pod_info{host_network="false", pod_ip!="", job="kube-state-metrics"}
                and on (uid)
                kube_pod_start_time{job="kube-state-metrics"} > scalar(min_over_time(vector(time())[3m:10s])),
                "node", "$1", "exported_node", "(.+)"
              )
            )
          record: node_remediator:pods_started
    - interval: 1m
      name: node-remediator.pods
      rules:
        - expr: |
            count by (node) (
              max by (node, uid) (
                label_replace(
                  last_over_time(kube_pod_info{host_network="false", pod_ip="", job="kube-state-metrics"}[100s])
                  and on (uid)
                  last_over_time(kube_pod_container_status_waiting_reason{reason=~"ContainerCreating|PodInitializing", job="kube-state-metrics"}[100s]),
                  "node", "$1", "exported_node", "(.+)"
                )
              )
            )
            and on (node) (
              max_over_time(kubelet_run_podsandbox_errors_total{job="kubelet"}[5m])
              > min_over_time(kubelet_run_podsandbox_errors_total{job="kubelet"}[5m])
            )
          record: node_remediator:pods_stuck
        - expr: |
            node_remediator:pods_stuck
            and on (node) (
              node_remediator:pods_stuck_alone
              or node_remediator:pods_stuck offset 6m
              and on () count(node_remediator:pods_started{node!~"fargate-.*"}) >= count(node_remediator:pods_stuck)
            )
            unless on (node) last_over_time(node_remediator:pods_started[5m])
          record: node_remediator:pods_stuck_alone
        - alert: NodeStartsNoPods
          annotations:
            description: '{{ $value }} pods wait for a sandbox that the node keeps failing to make.'
            runbook_url: rules/runbooks/NodeStartsNoPods.md
            summary: The node starts no pods, while other nodes do.
          expr: |
            node_remediator:pods_stuck_alone >= 2
          for: 5m
          labels:
            namespace: node-remediator
            problem: StartsNoPods
            remediation: notify
            severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/part-of: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
  name: node-remediator-pressure
  namespace: node-remediator
spec:
  groups:
    - interval: 30s
      name: node-remediator.pressure
      rules:
        - alert: NodeFDPressure
          annotations:
            description: '{{ if lt $value 100.0 }}{{ $value | printf "%.0f" }}%{{ else }}Most{{ end }} of the file descriptors are in use.'
            runbook_url: rules/runbooks/NodeFDPressure.md
            summary: The node is running out of file descriptors.
          expr: |
            max by (node, exported_node) (
              100 * node_filefd_allocated{node!=""} / node_filefd_maximum
              or on (node, exported_node) 100 * last_over_time(problem_gauge{type="FDPressure", job="node-problem-detector"}[100s])
            ) >= 80
          for: 5m
          labels:
            namespace: node-remediator
            problem: FDPressure
            remediation: notify
            severity: warning
        - alert: NodeThreadPressure
          annotations:
            description: '{{ if lt $value 100.0 }}{{ $value | printf "%.0f" }}%{{ else }}Most{{ end }} of the threads are in use.'
            runbook_url: rules/runbooks/NodeThreadPressure.md
            summary: The node is running out of threads.
          expr: |
            max by (node, exported_node) (
              100 * node_processes_threads{node!=""}
              / (node_processes_max_processes < node_processes_max_threads or node_processes_max_threads)
              or on (node, exported_node) 100 * last_over_time(problem_gauge{type="ThreadPressure", job="node-problem-detector"}[100s])
            ) >= 90
          for: 5m
          labels:
            namespace: node-remediator
            problem: ThreadPressure
            remediation: notify
            severity: warning
        - alert: NodeConntrackFull
          annotations:
            condition: ConntrackFull
            description: The detector reports the condition ConntrackFull.
            runbook_url: rules/runbooks/NodeConntrackFull.md
            summary: The connection tracking table is nearly full.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="ConntrackFull", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 2m
          labels:
            namespace: node-remediator
            problem: ConntrackFull
            remediation: notify
            severity: warning
    - interval: 1m
      name: node-remediator.disks
      rules:
        - alert: NodeDiskPressure
          annotations:
            condition: DiskPressure
            description: The kubelet of {{ $labels.node }} reports DiskPressure, and has not freed enough.
            runbook_url: rules/runbooks/NodeDiskPressure.md
            summary: The node's disk stays nearly full.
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
            problem: DiskPressure
            remediation: notify
            severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/part-of: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
  name: node-remediator-readiness
  namespace: node-remediator
spec:
  groups:
    - interval: 10s
      name: node-remediator.readiness
      rules:
        - alert: NodeNotReady
          annotations:
            description: The Ready condition of {{ $labels.node }} is False or Unknown.
            runbook_url: rules/runbooks/NodeNotReady.md
            settle: 4m30s
            summary: The node is not Ready.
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
            problem: NotReady
            remediation: replace
            severity: warning
    - interval: 30s
      name: node-remediator.joining
      rules:
        - expr: |
            max by (node, exported_node) (
              kube_node_created{job="kube-state-metrics"} > scalar(min_over_time(vector(time())[10m:10s]))
              and on (node, exported_node)
              kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"} == 1
            )
          record: node_remediator:joined
    - interval: 2s
      name: node-remediator.instances
      rules:
        - alert: NodeInstanceDown
          annotations:
            description: '{{ $labels.node }} is not Ready, and EC2 reports its instance stopped or terminated.'
            runbook_url: rules/runbooks/NodeInstanceDown.md
            settle: 1m
            summary: The node's machine is off.
          expr: |
            max by (node) (
              label_replace(
                node_remediator_instance_state{state=~"stopped|terminated", job="node-remediator"},
                "node", "$1", "exported_node", "(.+)"
              )
            ) == 1
          labels:
            namespace: node-remediator
            problem: NotReady
            remediation: replace
            severity: warning
    - interval: 30s
      name: node-remediator.flapping
      rules:
        - alert: NodeReadyFlapping
          annotations:
            description: The Ready condition of {{ $labels.node }} changed {{ $value }} times.
            runbook_url: rules/runbooks/NodeReadyFlapping.md
            summary: The node flaps between Ready and NotReady.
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
            problem: ReadyFlapping
            remediation: notify
            severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/part-of: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
  name: node-remediator-self
  namespace: node-remediator
spec:
  groups:
    - interval: 30s
      name: node-remediator.heartbeat
      rules:
        - alert: NodeRemediatorHeartbeat
          annotations:
            description: Always firing while kube-state-metrics, Prometheus and Alertmanager work.
            runbook_url: rules/runbooks/NodeRemediatorHeartbeat.md
            summary: Monitoring works.
          expr: |
            count(kube_node_status_condition{condition="Ready", status="true", job="kube-state-metrics"}) > 0
          labels:
            namespace: node-remediator
            severity: none
    - interval: 1m
      name: node-remediator.self
      rules:
        - alert: NodeRemediatorDown
          annotations:
            description: Prometheus can scrape no replica, so nodes are probably not being repaired.
            runbook_url: rules/runbooks/NodeRemediatorDown.md
            summary: No replica of node-remediator is running.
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
        - alert: NodeRemediatorNoLeader
          annotations:
            description: Alerts are recorded, but no replica holds the Lease and acts on them.
            runbook_url: rules/runbooks/NodeRemediatorNoLeader.md
            summary: No replica of node-remediator leads.
          expr: |
            max(node_remediator_leader{job="node-remediator"}) == 0
          for: 5m
          labels:
            namespace: node-remediator
            severity: critical
        - alert: NodeRemediatorWebhookFailing
          annotations:
            description: '{{ $value | printf "%.0f" }}% of the webhook requests fail.'
            runbook_url: rules/runbooks/NodeRemediatorWebhookFailing.md
            summary: node-remediator refuses alerts.
          expr: |
            100 * sum(rate(node_remediator_webhook_requests_total{code!~"2..", job="node-remediator"}[15m]))
            / sum(rate(node_remediator_webhook_requests_total{job="node-remediator"}[15m]))
            > 25
          for: 10m
          labels:
            namespace: node-remediator
            severity: warning
        - alert: NodeRemediatorRepairStuck
          annotations:
            description: A repair has held its slot for {{ $value | humanizeDuration }}.
            runbook_url: rules/runbooks/NodeRemediatorRepairStuck.md
            summary: A repair is taking too long.
          expr: |
            max(
              node_remediator_oldest_repair_age_seconds{job="node-remediator"}
              or last_over_time(node_remediator_oldest_repair_age_seconds{job="node-remediator"}[35s])
            ) > 7200
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
        - alert: NodeRemediatorBreakerOpen
          annotations:
            description: The {{ $labels.scope }} breaker for {{ $labels.problem }} is open.
            runbook_url: rules/runbooks/NodeRemediatorBreakerOpen.md
            summary: Too many nodes are sick, so repairs have stopped.
          expr: |
            max by (problem, scope, name) (
              node_remediator_breaker_open{job="node-remediator"}
              or last_over_time(node_remediator_breaker_open{job="node-remediator"}[35s])
            ) == 1
          for: 1m
          labels:
            namespace: node-remediator
            severity: warning
        - alert: NodeRemediatorNeedsAttention
          annotations:
            description: Nothing is curing {{ $labels.problem }} on {{ $labels.node }} ({{ $labels.reason }}).
            runbook_url: rules/runbooks/NodeRemediatorNeedsAttention.md
            summary: A sick node needs a person.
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
        - alert: NodeRemediatorAwsFailing
          annotations:
            description: Its calls to AWS only fail, so no node can be rebooted or replaced.
            runbook_url: rules/runbooks/NodeRemediatorAwsFailing.md
            summary: node-remediator cannot use AWS.
          expr: |
            sum(rate(node_remediator_aws_requests_total{operation!="Publish", result=~"busy|denied|unknown", job="node-remediator"}[5m])) > 0
            unless
            sum(rate(node_remediator_aws_requests_total{operation!="Publish", result="ok", job="node-remediator"}[5m])) > 0
          for: 10m
          labels:
            namespace: node-remediator
            severity: critical
        - alert: NodeRemediatorInstanceLeftDetached
          annotations:
            description: 'Detached instances that no repair is working on: {{ $value }}.'
            runbook_url: rules/runbooks/NodeRemediatorInstanceLeftDetached.md
            summary: An instance was left outside its Auto Scaling group.
          expr: |
            max(
              node_remediator_detached_instances{state="left", job="node-remediator"}
              or last_over_time(node_remediator_detached_instances{state="left", job="node-remediator"}[35s])
            ) > 0
          for: 5m
          labels:
            namespace: node-remediator
            severity: warning
        - alert: NodeRemediatorNoticesFailing
          annotations:
            description: 'Notices waiting to be sent: {{ $value }}.'
            runbook_url: rules/runbooks/NodeRemediatorNoticesFailing.md
            summary: Notices are not reaching SNS.
          expr: |
            max(
              node_remediator_notices_pending{job="node-remediator"}
              or last_over_time(node_remediator_notices_pending{job="node-remediator"}[35s])
            ) > 0
          for: 15m
          labels:
            namespace: node-remediator
            severity: warning
        - alert: NodeRemediatorDetectorMissing
          annotations:
            description: No node-problem-detector metrics name {{ $labels.node }}, so its faults go unseen.
            runbook_url: rules/runbooks/NodeRemediatorDetectorMissing.md
            summary: A node has no detector.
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
        - alert: NodeRemediatorNoDetectors
          annotations:
            description: Prometheus has no node-problem-detector metrics, so kernel and service faults go unseen.
            runbook_url: rules/runbooks/NodeRemediatorNoDetectors.md
            summary: No node has a detector.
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
    - interval: 4m
      name: node-remediator.checks
      rules:
        - alert: NodeRemediatorCheckCannotRun
          annotations:
            description: 'Nodes with a check that cannot run, whose faults go unseen: {{ $value }}.'
            runbook_url: rules/runbooks/NodeRemediatorCheckCannotRun.md
            summary: Some of the detector's checks cannot run.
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
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/part-of: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
  name: node-remediator-services
  namespace: node-remediator
spec:
  groups:
    - interval: 10s
      name: node-remediator.services
      rules:
        - alert: NodeKubeletUnhealthy
          annotations:
            condition: KubeletUnhealthy
            description: The detector reports the condition KubeletUnhealthy.
            runbook_url: rules/runbooks/NodeKubeletUnhealthy.md
            settle: 4m30s
            summary: The kubelet does not answer.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="KubeletUnhealthy", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 3m
          labels:
            namespace: node-remediator
            problem: KubeletUnhealthy
            remediation: restart-kubelet,reboot
            severity: warning
        - alert: NodePLEGUnhealthy
          annotations:
            condition: PLEGUnhealthy
            description: The detector reports the condition PLEGUnhealthy.
            runbook_url: rules/runbooks/NodePLEGUnhealthy.md
            settle: 4m30s
            summary: The kubelet cannot list containers.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="PLEGUnhealthy", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 3m
          labels:
            namespace: node-remediator
            problem: PLEGUnhealthy
            remediation: restart-runtime,restart-kubelet,reboot
            severity: warning
        - alert: NodePodSandboxNotFound
          annotations:
            condition: PodSandboxNotFound
            description: The detector reports the condition PodSandboxNotFound.
            runbook_url: rules/runbooks/NodePodSandboxNotFound.md
            settle: 4m30s
            summary: The kubelet keeps asking for a pod sandbox that is gone.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="PodSandboxNotFound", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 3m
          labels:
            namespace: node-remediator
            problem: PodSandboxNotFound
            remediation: prune-sandboxes,restart-kubelet
            severity: warning
        - alert: NodeContainerRuntimeUnhealthy
          annotations:
            condition: ContainerRuntimeUnhealthy
            description: The detector reports the condition ContainerRuntimeUnhealthy.
            runbook_url: rules/runbooks/NodeContainerRuntimeUnhealthy.md
            settle: 3m
            summary: The container runtime does not answer.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="ContainerRuntimeUnhealthy", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            problem: ContainerRuntimeUnhealthy
            remediation: restart-runtime,reboot
            severity: warning
        - alert: NodeNTPProblem
          annotations:
            condition: NTPProblem
            description: The detector reports the condition NTPProblem.
            runbook_url: rules/runbooks/NodeNTPProblem.md
            settle: 1m40s
            summary: The node's clock is not kept in time.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="NTPProblem", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 10s
          labels:
            namespace: node-remediator
            problem: NTPProblem
            remediation: restart-ntp
            severity: warning
        - alert: NodeSystemdOffline
          annotations:
            condition: SystemdOffline
            description: The detector reports the condition SystemdOffline.
            runbook_url: rules/runbooks/NodeSystemdOffline.md
            settle: 3m
            summary: systemd does not answer.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="SystemdOffline", job="node-problem-detector"}[35s]) > 0
            ) == 1
          for: 90s
          labels:
            namespace: node-remediator
            problem: SystemdOffline
            remediation: reboot
            severity: warning
        - alert: NodeFrequentKubeletRestart
          annotations:
            condition: FrequentKubeletRestart
            description: The detector reports the condition FrequentKubeletRestart.
            runbook_url: rules/runbooks/NodeFrequentKubeletRestart.md
            settle: 6m30s
            summary: The kubelet keeps restarting.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="FrequentKubeletRestart", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 5m
          labels:
            namespace: node-remediator
            problem: FrequentKubeletRestart
            remediation: reboot
            severity: warning
        - alert: NodeFrequentContainerdRestart
          annotations:
            condition: FrequentContainerdRestart
            description: The detector reports the condition FrequentContainerdRestart.
            runbook_url: rules/runbooks/NodeFrequentContainerdRestart.md
            settle: 6m30s
            summary: containerd keeps restarting.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="FrequentContainerdRestart", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 5m
          labels:
            namespace: node-remediator
            problem: FrequentContainerdRestart
            remediation: reboot
            severity: warning
        - alert: NodeFrequentDockerRestart
          annotations:
            condition: FrequentDockerRestart
            description: The detector reports the condition FrequentDockerRestart.
            runbook_url: rules/runbooks/NodeFrequentDockerRestart.md
            settle: 6m30s
            summary: Docker keeps restarting.
          expr: |
            max by (node, exported_node) (
              last_over_time(problem_gauge{type="FrequentDockerRestart", job="node-problem-detector"}[100s]) > 0
            ) == 1
          for: 5m
          labels:
            namespace: node-remediator
            problem: FrequentDockerRestart
            remediation: reboot
            severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: node-remediator
  namespace: node-remediator
  labels:
    app.kubernetes.io/instance: node-remediator
    app.kubernetes.io/name: node-remediator
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: node-remediator
      app.kubernetes.io/component: receiver
  endpoints:
    - port: http
      interval: 10s
      honorLabels: true
