# A rule to try with `npm run demo -- --keep`. Change it, and load it again.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: my-rule
spec:
  groups:
    - name: my-rule
      rules:
        - alert: NodeTaskHung
          expr: |
            max by (node, exported_node) (
              node_remediator:faults{reason="TaskHung"}
                - min_over_time(node_remediator:faults{reason="TaskHung"}[30m])
            ) >= 1
          labels:
            namespace: node-remediator
            problem: TaskHung
            remediation: reboot
            approval: required
