{{- range $name, $template := .Values.podTemplates }}
---
apiVersion: v1
kind: PodTemplate
metadata:
  {{- include "remediator.metadata" (list $ (quote $name)) | nindent 2 }}
template:
  {{- merge (deepCopy $template) (dict "spec" (include "remediator.pullSecrets" $ | fromYaml)) | toYaml | nindent 2 }}
{{- end }}
