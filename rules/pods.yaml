# A node that is Ready and cannot give a pod its sandbox, as when its network agent is broken. A pod
# on the host's network proves nothing, so only the others count.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-pods
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    # This reads every pod, so it runs less often.
    - name: node-remediator.starts
      interval: 2m
      rules:
        # New pods that have an address. One with a bad image gets that far too.
        - record: node_remediator:pods_started
          expr: |
            count by (node) (
              label_replace(
                kube_pod_info{host_network="false", pod_ip!="", job="kube-state-metrics"}
                and on (uid)
                kube_pod_start_time{job="kube-state-metrics"} > scalar(min_over_time(vector(time())[3m:10s])),
                "node", "$1", "exported_node", "(.+)"
              )
            )

    - name: node-remediator.pods
      interval: 1m
      rules:
        # A pod that lacks a Secret or a volume looks the same, but the kubelet tries no sandbox for it.
        - record: node_remediator:pods_stuck
          expr: |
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

        # The node is to blame once as many nodes start pods as are stuck. The offset makes those
        # starts younger than the fault. It stays to blame, since a quiet cluster is no cure.
        - record: node_remediator:pods_stuck_alone
          expr: |
            node_remediator:pods_stuck
            and on (node) (
              node_remediator:pods_stuck_alone
              or node_remediator:pods_stuck offset 6m
              and on () count(node_remediator:pods_started{node!~"fargate-.*"}) >= count(node_remediator:pods_stuck)
            )
            unless on (node) last_over_time(node_remediator:pods_started[5m])

        # One pod alone may ask for a sandbox that no node could make.
        - alert: NodeStartsNoPods
          expr: |
            node_remediator:pods_stuck_alone >= 2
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
