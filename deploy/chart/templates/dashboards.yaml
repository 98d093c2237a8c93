{{- if .Values.dashboards.enabled }}
{{- /* The Node dashboard shows the thresholds that are in force, not the shipped ones. */}}
{{- $lines := list }}
{{- range include "remediator.ruleSets" . | fromJsonArray }}
{{- range .groups }}
{{- range .rules }}
{{- with .line }}
{{- $lines = append $lines . }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $dashboard := include "remediator.filled" (list $ ($.Files.Get $path)) | fromJson }}
{{- range $panel := $dashboard.panels }}
{{- if eq $panel.title "Faults against their thresholds" }}
{{- $targets := list }}
{{- range $index, $line := $lines }}
{{- $targets = append $targets (merge (dict "refId" (printf "%c" (add 65 $index))) $line (first $panel.targets)) }}
{{- end }}
{{- $_ := set $panel "targets" $targets }}
{{- end }}
{{- end }}
{{- include "remediator.scopeDashboard" (list $ $dashboard) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $dashboard.uid }}-dashboard
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- merge (include "remediator.labels" $ | fromYaml) $.Values.dashboards.labels | toYaml | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{ $dashboard.uid }}.json: {{ toJson $dashboard | quote }}
{{- end }}
{{- end }}
