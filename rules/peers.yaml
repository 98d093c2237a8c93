# Nodes probing each other through blackbox_exporter. Silent unless the probers are installed.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: node-remediator-peers
  labels:
    app.kubernetes.io/part-of: node-remediator
spec:
  groups:
    - name: node-remediator.peers
      interval: 2s
      rules:
        # The share of probers that fail. One that reaches nobody may be cut off itself, and has
        # no vote. `for` outlasts a single lost probe.
        - alert: NodeCutOff
          expr: |
            avg by (node) (
              1 - max by (node, prober) (probe_success{prober!="", node!="", job="node-remediator-peers"})
              and on (prober)
              max by (prober) (probe_success{prober!="", node!="", job="node-remediator-peers"}) == 1
            ) > 0.5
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
