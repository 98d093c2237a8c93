{{- $steps := include "remediator.namedSteps" . | fromJsonArray }}
{{- $templates := include "remediator.usedTemplates" . | fromJsonArray }}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "remediator.metadata" (list . .Values.serviceAccount.name) | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: node-remediator
  labels:
    {{- include "remediator.labels" . | nindent 4 }}
rules:
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [get]
  - apiGroups: ['']
    resources: [persistentvolumes]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceslices, deviceclasses]
    verbs: [list]
  - apiGroups: [node-remediator.dev]
    resources: [nodeissuereports]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [node-remediator.dev]
    resources: [nodeissuereports/status]
    verbs: [update]
  {{- if include "remediator.karpenter" . }}
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [get, delete]
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [get]
  {{- end }}
  {{- if include "remediator.surge" . }}
  - apiGroups: [apps]
    resources: [deployments, replicasets]
    verbs: [get]
  # The admission policy node-remediator-surge narrows this to one label and one annotation.
  - apiGroups: ['']
    resources: [pods]
    verbs: [patch]
  {{- end }}
  {{- if has "isolate-gpu" $steps }}
  - apiGroups: [resource.k8s.io]
    resources: [devicetaintrules]
    verbs: [list, create, delete]
  {{- end }}
  # For `doctor`.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    resourceNames: [node-remediator-placeholder]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "remediator.metadata" (list . "node-remediator") | nindent 2 }}
rules:
  # Kubernetes cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [node-remediator]
    verbs: [get, update]
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [node-remediator-pause]
    verbs: [get, list, watch]
  # For placeholders.
  - apiGroups: ['']
    resources: [pods]
    verbs: [create, delete]
  {{- if or $templates (has "canary" $steps) }}
  # A Job can do no more than a placeholder could. The namespace's Pod Security level bounds both.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, create, delete]
  - apiGroups: ['']
    resources: [pods/log]
    verbs: [get]
  {{- end }}
  {{- with $templates }}
  - apiGroups: ['']
    resources: [podtemplates]
    resourceNames: {{ toJson . }}
    verbs: [get]
  {{- end }}
---
# Events about Nodes live in `default`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: node-remediator-events
  namespace: default
  labels:
    {{- include "remediator.labels" . | nindent 4 }}
rules:
  - apiGroups: ['']
    resources: [events]
    verbs: [list, watch, create]
{{- range list
  (dict "kind" "ClusterRole" "name" "node-remediator")
  (dict "kind" "Role" "name" "node-remediator" "namespace" .Release.Namespace)
  (dict "kind" "Role" "name" "node-remediator-events" "namespace" "default")
}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels:
    {{- include "remediator.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ $.Values.serviceAccount.name | quote }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
