# NVIDIA GPUs, from two sources of which either will do. The detector finds every fatal XID code in
# the kernel's log, but its series name no card. dcgm-exporter names the card, but holds only its last
# code, and a fatal one is often followed at once by the harmless 45.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-nvidia
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.nvidia
      interval: 10s
      rules:
        # A stock dcgm-exporter names the node in `hostname`, or in `Hostname` before its release
        # 4.6.0-4.8.3. A `node` label wins over those.
        - record: node_remediator:gpu_xid
          expr: |
            DCGM_FI_DEV_XID_ERRORS{node!="", job=~"dcgm-exporter|nvidia-dcgm-exporter"}
            or label_replace(
              label_replace(DCGM_FI_DEV_XID_ERRORS{node="", job=~"dcgm-exporter|nvidia-dcgm-exporter"}, "node", "$1", "Hostname", "(.+)"),
              "node", "$1", "hostname", "(.+)"
            )

        - record: node_remediator:gpu_remap_failure
          expr: |
            DCGM_FI_DEV_ROW_REMAP_FAILURE{node!="", job=~"dcgm-exporter|nvidia-dcgm-exporter"}
            or label_replace(
              label_replace(DCGM_FI_DEV_ROW_REMAP_FAILURE{node="", job=~"dcgm-exporter|nvidia-dcgm-exporter"}, "node", "$1", "Hostname", "(.+)"),
              "node", "$1", "hostname", "(.+)"
            )

        - record: node_remediator:gpu_conditions
          expr: |
            max by (node, exported_node, type) (
              last_over_time(problem_gauge{type=~"GPUNeedsReset|GPUBroken", job="node-problem-detector"}[100s]) > 0
            )

        # The faulty cards. The first part is the exporter's: a fatal code stands until that card's
        # error is gone, or until the detector, having seen it too, says that it is over. The second
        # keeps the name while a reset stops the exporter. The third takes the node's only card with
        # an error, if that is a new 45, for the one that the detector means.
        - record: node_remediator:gpu_faults
          expr: |
            (
              max by (node, exported_node, UUID, type) (
                label_replace(
                  (
                    node_remediator:gpu_xid == 46
                    or node_remediator:gpu_xid == 48
                    or node_remediator:gpu_xid == 54
                    or node_remediator:gpu_xid == 62
                    or node_remediator:gpu_xid == 63
                    or node_remediator:gpu_xid == 95
                    or node_remediator:gpu_xid == 109
                    or node_remediator:gpu_xid == 110
                    or node_remediator:gpu_xid == 119
                    or node_remediator:gpu_xid == 120
                    or node_remediator:gpu_xid == 136
                    or node_remediator:gpu_xid == 140
                    or node_remediator:gpu_xid == 142
                    or node_remediator:gpu_xid == 143
                    or node_remediator:gpu_xid == 151
                    or node_remediator:gpu_xid == 155
                    or node_remediator:gpu_xid == 156
                    or node_remediator:gpu_xid == 158
                  ),
                  "type", "GPUNeedsReset", "", ""
                )
                or label_replace(
                  (
                    node_remediator:gpu_xid == 64
                    or node_remediator:gpu_xid == 74
                    or node_remediator:gpu_xid == 79
                  ),
                  "type", "GPUBroken", "", ""
                )
              )
              or last_over_time(node_remediator:gpu_faults[100s]) and on (node, exported_node, UUID) node_remediator:gpu_xid > 0
            )
            unless on (node, exported_node, type) (
              label_replace(
                last_over_time(problem_counter{reason=~"GPUNeedsReset|GPUBroken", job="node-problem-detector"}[100s]) > 0,
                "type", "$1", "reason", "(.+)"
              )
              unless on (node, exported_node, type) node_remediator:gpu_conditions
            )
            or
            last_over_time(node_remediator:gpu_faults[100s]) and on (node, exported_node, type) node_remediator:gpu_conditions
            or on (node, exported_node, type)
            node_remediator:gpu_conditions * on (node, exported_node) group_left (UUID) (
              max by (node, exported_node, UUID) (node_remediator:gpu_xid == 45)
              unless max by (node, exported_node, UUID) (node_remediator:gpu_xid offset 5m == 45)
              and on (node, exported_node)
              count by (node, exported_node) (max by (node, exported_node, UUID) (node_remediator:gpu_xid > 0)) == 1
            )

        # Every new code is recorded. For an application's errors (13, 31, 43, 45, 94) and for
        # codes not listed above, that is all.
        - alert: NodeGPUErrorSeen
          expr: |
            max by (node, exported_node) (
              max by (node, exported_node, gpu) (node_remediator:gpu_xid)
              unless
              max by (node, exported_node, gpu) (node_remediator:gpu_xid)
                == max by (node, exported_node, gpu) (node_remediator:gpu_xid offset 5m)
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

        # The detector alone waits a minute, in which the exporter may name the card.
        - alert: NodeGPUNeedsReset
          expr: |
            max by (node, exported_node, gpu_uuid) (
              label_replace(
                node_remediator:gpu_faults{type="GPUNeedsReset"}
                or on (node, exported_node) (
                  node_remediator:gpu_conditions{type="GPUNeedsReset"} and node_remediator:gpu_conditions offset 1m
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

        # A replacement begins with the cordon.
        - alert: NodeGPUBroken
          expr: |
            max by (node, exported_node, gpu_uuid) (
              label_replace(
                node_remediator:gpu_faults{type="GPUBroken"}
                or node_remediator:gpu_remap_failure == 1
                or on (node, exported_node) (
                  node_remediator:gpu_conditions{type="GPUBroken"} and node_remediator:gpu_conditions offset 1m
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

        # The device plugin withdraws a card that it finds unhealthy. It also offers none for a while
        # after a boot, and none while it is down itself, so this waits and then tells a person.
        - alert: NodeGPUMissing
          expr: |
            max by (node) (
              label_replace(
                last_over_time(kube_node_status_capacity{resource="nvidia_com_gpu", job="kube-state-metrics"}[100s])
                - last_over_time(kube_node_status_allocatable{resource="nvidia_com_gpu", job="kube-state-metrics"}[100s]),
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
