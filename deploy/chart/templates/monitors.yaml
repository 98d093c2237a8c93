{{- if .Values.monitoring.operator }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "remediator.selectedMetadata" (list . "node-remediator" "Prometheus" "serviceMonitorSelector") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "remediator.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.monitoring.interval }}
      # Our `node` label names the node under repair, not the one we run on.
      honorLabels: true
{{- with .Values.monitoring.detector }}
{{- if and .installed .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "remediator.selectedMetadata" (list $ "node-remediator-detector" "Prometheus" "podMonitorSelector") | nindent 2 }}
spec:
  namespaceSelector:
    matchNames: [{{ .namespace | quote }}]
  selector:
    matchLabels:
      {{- toYaml .podLabels | nindent 6 }}
  podMetricsEndpoints:
    - port: {{ .port | quote }}
      interval: {{ .interval }}
      relabelings:
        # The detector's own metrics do not say which node they are about.
        - { action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node }
        - { action: replace, replacement: {{ .job | quote }}, targetLabel: job }
      metricRelabelings:
        # Or a series could name another node than the one that it was scraped on.
        - { action: labeldrop, regex: exported_node }
{{- end }}
{{- end }}
{{- end }}
