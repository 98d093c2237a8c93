rule_files: [pods.yaml]
evaluation_interval: 1m
group_eval_order: [node-remediator.starts, node-remediator.pods]
tests:
  - name: it fires once a peer starts a pod, outlasts a quiet cluster, and ends when the pods start
    interval: 1m
    input_series:
      - series: kube_pod_info{uid="a1", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x100 stale'
      - series: kube_pod_container_status_waiting_reason{uid="a1", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x100 stale'
      - series: kube_pod_info{uid="a2", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x100 stale'
      - series: kube_pod_container_status_waiting_reason{uid="a2", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x100 stale'
      - series: kubelet_run_podsandbox_errors_total{node="a", job="kubelet"}
        values: '1+4x100 401x9'
      - series: kube_pod_info{uid="p", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x6 1x120'
      - series: kube_pod_start_time{uid="p", job="kube-state-metrics"}
        values: '_x6 360x120'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeStartsNoPods"}
        eval_time: 5m
        exp_samples: []
      - expr: ALERTS{alertname="NodeStartsNoPods"}
        eval_time: 10m
        exp_samples:
          - labels: ALERTS{alertname="NodeStartsNoPods", alertstate="pending", namespace="node-remediator", severity="warning", node="a", problem="StartsNoPods", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeStartsNoPods"}
        eval_time: 12m
        exp_samples:
          - labels: ALERTS{alertname="NodeStartsNoPods", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="StartsNoPods", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeStartsNoPods"}
        eval_time: 100m
        exp_samples:
          - labels: ALERTS{alertname="NodeStartsNoPods", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="StartsNoPods", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeStartsNoPods"}
        eval_time: 102m
        exp_samples: []

  - name: the network agent's new pod is no cure, but any pod with an address is
    interval: 1m
    input_series:
      - series: kube_pod_info{uid="a1", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a1", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_info{uid="a2", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a2", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x120'
      - series: kubelet_run_podsandbox_errors_total{node="a", job="kubelet"}
        values: '1+4x120'
      - series: kube_pod_info{uid="p", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x6 1x120'
      - series: kube_pod_start_time{uid="p", job="kube-state-metrics"}
        values: '_x6 360x120'
      - series: kube_pod_info{uid="agent", node="a", host_network="true", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x15 1x120'
      - series: kube_pod_start_time{uid="agent", job="kube-state-metrics"}
        values: '_x15 900x120'
      - series: kube_pod_info{uid="web", node="a", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x25 1x120'
      - series: kube_pod_start_time{uid="web", job="kube-state-metrics"}
        values: '_x25 1500x120'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeStartsNoPods"}
        eval_time: 17m
        exp_samples:
          - labels: ALERTS{alertname="NodeStartsNoPods", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="StartsNoPods", remediation="notify"}
            value: 1
      - expr: ALERTS{alertname="NodeStartsNoPods"}
        eval_time: 25m
        exp_samples: []

  - name: a failed scrape starts no wait again
    interval: 1m
    input_series:
      - series: kube_pod_info{uid="a1", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x8 stale 1x9'
      - series: kube_pod_container_status_waiting_reason{uid="a1", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x8 stale 1x9'
      - series: kube_pod_info{uid="a2", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x8 stale 1x9'
      - series: kube_pod_container_status_waiting_reason{uid="a2", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x8 stale 1x9'
      - series: kubelet_run_podsandbox_errors_total{node="a", job="kubelet"}
        values: '1+4x9 stale 45+4x9'
      - series: kube_pod_info{uid="p", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x6 1x120'
      - series: kube_pod_start_time{uid="p", job="kube-state-metrics"}
        values: '_x6 360x120'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeStartsNoPods"}
        eval_time: 12m
        exp_samples:
          - labels: ALERTS{alertname="NodeStartsNoPods", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="StartsNoPods", remediation="notify"}
            value: 1

  - name: it names the pods' node, not the exporter's
    interval: 1m
    input_series:
      - series: kube_pod_info{uid="a1", node="x", exported_node="a", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a1", reason="PodInitializing", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_info{uid="a2", node="x", exported_node="a", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a2", reason="PodInitializing", job="kube-state-metrics"}
        values: '1x120'
      - series: kubelet_run_podsandbox_errors_total{node="a", job="kubelet"}
        values: '1+4x120'
      - series: kube_pod_info{uid="p", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x6 1x120'
      - series: kube_pod_start_time{uid="p", job="kube-state-metrics"}
        values: '_x6 360x120'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeStartsNoPods"}
        eval_time: 12m
        exp_samples:
          - labels: ALERTS{alertname="NodeStartsNoPods", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="StartsNoPods", remediation="notify"}
            value: 1

  - name: a bad image is not the node's fault
    interval: 1m
    input_series:
      - series: kube_pod_info{uid="a1", node="a", host_network="false", pod_ip="10.0.0.2", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a1", reason="ImagePullBackOff", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_info{uid="a2", node="a", host_network="false", pod_ip="10.0.0.2", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a2", reason="ImagePullBackOff", job="kube-state-metrics"}
        values: '1x120'
      - series: kubelet_run_podsandbox_errors_total{node="a", job="kubelet"}
        values: '1+4x120'
      - series: kube_pod_info{uid="p", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x6 1x120'
      - series: kube_pod_start_time{uid="p", job="kube-state-metrics"}
        values: '_x6 360x120'
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="NodeStartsNoPods", alertstate="firing"}[3h])
        eval_time: 40m
        exp_samples: []

  - name: nor is a missing Secret or volume, though a sandbox once failed
    interval: 1m
    input_series:
      - series: kube_pod_info{uid="a1", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a1", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_info{uid="a2", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a2", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x120'
      - series: kubelet_run_podsandbox_errors_total{node="a", job="kubelet"}
        values: '1x7 2x40'
      - series: kube_pod_info{uid="p", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x6 1x120'
      - series: kube_pod_start_time{uid="p", job="kube-state-metrics"}
        values: '_x6 360x120'
      - series: kube_pod_info{uid="q", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x9 1x120'
      - series: kube_pod_start_time{uid="q", job="kube-state-metrics"}
        values: '_x9 540x120'
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="NodeStartsNoPods", alertstate="firing"}[3h])
        eval_time: 40m
        exp_samples: []

  - name: nor is one pod that gets no sandbox
    interval: 1m
    input_series:
      - series: kube_pod_info{uid="a1", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a1", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x120'
      - series: kubelet_run_podsandbox_errors_total{node="a", job="kubelet"}
        values: '1+4x120'
      - series: kube_pod_info{uid="p", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x6 1x120'
      - series: kube_pod_start_time{uid="p", job="kube-state-metrics"}
        values: '_x6 360x120'
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="NodeStartsNoPods", alertstate="firing"}[3h])
        eval_time: 40m
        exp_samples: []

  - name: a fault of the whole cluster is no node's, whatever started before it or needs no pod network
    interval: 1m
    input_series:
      - series: kube_pod_info{uid="a1", node="a", host_network="false", job="kube-state-metrics"}
        values: '_ 1x60'
      - series: kube_pod_container_status_waiting_reason{uid="a1", reason="ContainerCreating", job="kube-state-metrics"}
        values: '_ 1x60'
      - series: kube_pod_info{uid="a2", node="a", host_network="false", job="kube-state-metrics"}
        values: '_ 1x60'
      - series: kube_pod_container_status_waiting_reason{uid="a2", reason="ContainerCreating", job="kube-state-metrics"}
        values: '_ 1x60'
      - series: kubelet_run_podsandbox_errors_total{node="a", job="kubelet"}
        values: '1+4x120'
      - series: kube_pod_info{uid="p", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_start_time{uid="p", job="kube-state-metrics"}
        values: '0x120'
      - series: kube_pod_info{uid="agent", node="b", host_network="true", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x7 1x120'
      - series: kube_pod_start_time{uid="agent", job="kube-state-metrics"}
        values: '_x7 420x120'
      - series: kube_pod_info{uid="f", node="fargate-1", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x7 1x120'
      - series: kube_pod_start_time{uid="f", job="kube-state-metrics"}
        values: '_x7 420x120'
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="NodeStartsNoPods", alertstate="firing"}[3h])
        eval_time: 40m
        exp_samples: []

  - name: nor is one that most nodes have
    interval: 1m
    input_series:
      - series: kube_pod_info{uid="a1", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a1", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_info{uid="a2", node="a", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="a2", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x120'
      - series: kubelet_run_podsandbox_errors_total{node="a", job="kubelet"}
        values: '1+4x120'
      - series: kube_pod_info{uid="c1", node="c", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="c1", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_info{uid="c2", node="c", host_network="false", job="kube-state-metrics"}
        values: '1x120'
      - series: kube_pod_container_status_waiting_reason{uid="c2", reason="ContainerCreating", job="kube-state-metrics"}
        values: '1x120'
      - series: kubelet_run_podsandbox_errors_total{node="c", job="kubelet"}
        values: '1+4x120'
      - series: kube_pod_info{uid="p", node="b", host_network="false", pod_ip="10.0.0.1", job="kube-state-metrics"}
        values: '_x6 1x120'
      - series: kube_pod_start_time{uid="p", job="kube-state-metrics"}
        values: '_x6 360x120'
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="NodeStartsNoPods", alertstate="firing"}[3h])
        eval_time: 40m
        exp_samples: []
