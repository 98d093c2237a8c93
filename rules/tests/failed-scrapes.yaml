# A failed scrape marks each of the target's series stale.
rule_files: [kernel.yaml, services.yaml, readiness.yaml, eks-agent.yaml]
evaluation_interval: 10s
tests:
  - name: two failed scrapes a minute delay no alert on a condition
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="XfsShutdown", job="node-problem-detector"}
        values: '1x3 stale _ 1x3 stale _ 1x3 stale _ 1x3 stale _'
      - series: problem_gauge{node="a", type="KubeletUnhealthy", job="node-problem-detector"}
        values: '1x3 stale _ 1x3 stale _ 1x3 stale _ 1x3 stale _'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeXfsShutdown"}
        eval_time: 1m30s
        exp_samples:
          - labels: ALERTS{alertname="NodeXfsShutdown", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="XfsShutdown", remediation="reboot,replace", quarantine="true"}
            value: 1
      - expr: ALERTS{alertname="NodeKubeletUnhealthy"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeKubeletUnhealthy", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KubeletUnhealthy", remediation="restart-kubelet,reboot"}
            value: 1

  - name: a detector that stays away finishes no wait
    interval: 10s
    input_series:
      - series: problem_gauge{node="a", type="SystemdOffline", job="node-problem-detector"}
        values: '1x2 stale'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeSystemdOffline"}
        eval_time: 1m30s
        exp_samples: []

  - name: a detector that is scraped once a minute is still believed
    interval: 1m
    input_series:
      - series: problem_gauge{node="a", type="XfsShutdown", job="node-problem-detector"}
        values: '1x3'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeXfsShutdown"}
        eval_time: 1m50s
        exp_samples:
          - labels: ALERTS{alertname="NodeXfsShutdown", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="XfsShutdown", remediation="reboot,replace", quarantine="true"}
            value: 1

  - name: two failed scrapes of kube-state-metrics delay no alert
    interval: 30s
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '0 0 stale _ 0 stale 0x5'
      - series: kube_node_status_condition{node="a", condition="KernelReady", status="false", job="kube-state-metrics"}
        values: '1 1 stale _ 1 stale 1x5'
      - series: up{job="kube-state-metrics"}
        values: '1 1 0 0 1 0 1x5'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 3m
        exp_samples:
          - labels: ALERTS{alertname="NodeNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="NotReady", remediation="replace"}
            value: 1
      - expr: ALERTS{alertname="NodeKernelNotReady"}
        eval_time: 5m
        exp_samples:
          - labels: ALERTS{alertname="NodeKernelNotReady", alertstate="firing", namespace="node-remediator", severity="warning", node="a", problem="KernelNotReady", remediation="reboot,replace"}
            value: 1

  - name: nor do they end the wait for a node that is joining
    interval: 30s
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '0 stale _ 0'
      - series: kube_node_created{node="a", job="kube-state-metrics"}
        values: '0 stale _ 0'
      - series: up{job="kube-state-metrics"}
        values: '1 0 0 1'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 1m
        exp_samples: []

  - name: a Node that is deleted while NotReady raises nothing
    interval: 30s
    input_series:
      - series: kube_node_status_condition{node="a", condition="Ready", status="true", job="kube-state-metrics"}
        values: '0x4 stale'
      - series: up{job="kube-state-metrics"}
        values: '1x8'
    promql_expr_test:
      - expr: ALERTS{alertname="NodeNotReady"}
        eval_time: 3m
        exp_samples: []
