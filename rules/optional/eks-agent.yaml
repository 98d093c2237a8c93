# The EKS node monitoring agent's conditions, where False means broken. Only a restart of the
# agent turns one True again, so every ladder starts with a reboot. Do not use these on a node
# group that has EKS auto repair switched on.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-eks-agent
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.eks-agent
      interval: 30s
      rules:
        - alert: NodeKernelNotReady
          expr: |
            min by (node) (
              label_replace(
                last_over_time(kube_node_status_condition{condition="KernelReady", status="false", job="kube-state-metrics"}[100s]),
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

        - alert: NodeContainerRuntimeNotReady
          expr: |
            min by (node) (
              label_replace(
                last_over_time(kube_node_status_condition{condition="ContainerRuntimeReady", status="false", job="kube-state-metrics"}[100s]),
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

        - alert: NodeNetworkingNotReady
          expr: |
            min by (node) (
              label_replace(
                last_over_time(kube_node_status_condition{condition="NetworkingReady", status="false", job="kube-state-metrics"}[100s]),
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

        - alert: NodeStorageNotReady
          expr: |
            min by (node) (
              label_replace(
                last_over_time(kube_node_status_condition{condition="StorageReady", status="false", job="kube-state-metrics"}[100s]),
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

        # The agent also says this when it only cannot reach NVIDIA's DCGM, and no series has its
        # reason. So on such a node the device plugin must have withdrawn a card too.
        - alert: NodeAcceleratedHardwareNotReady
          expr: |
            min by (node) (
              label_replace(
                last_over_time(kube_node_status_condition{condition="AcceleratedHardwareReady", status="false", job="kube-state-metrics"}[100s])
                and on (node, exported_node) (
                  last_over_time(kube_node_status_capacity{resource="nvidia_com_gpu", job="kube-state-metrics"}[100s])
                    > last_over_time(kube_node_status_allocatable{resource="nvidia_com_gpu", job="kube-state-metrics"}[100s])
                  or last_over_time(kube_node_status_capacity{resource="aws_amazon_com_neuron", job="kube-state-metrics"}[100s])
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

        - alert: NodeAcceleratedHardwareSuspect
          expr: |
            min by (node) (
              label_replace(
                last_over_time(kube_node_status_condition{condition="AcceleratedHardwareReady", status="false", job="kube-state-metrics"}[100s])
                unless on (node, exported_node) (
                  last_over_time(kube_node_status_capacity{resource="nvidia_com_gpu", job="kube-state-metrics"}[100s])
                    > last_over_time(kube_node_status_allocatable{resource="nvidia_com_gpu", job="kube-state-metrics"}[100s])
                  or last_over_time(kube_node_status_capacity{resource="aws_amazon_com_neuron", job="kube-state-metrics"}[100s])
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
