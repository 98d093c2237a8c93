{{/*
Objects are named node-remediator whatever the release. Two installations would each keep their
own limits and repair the same node twice; with fixed names Helm refuses the second.
*/}}

{{- define "remediator.selector" -}}
app.kubernetes.io/name: node-remediator
app.kubernetes.io/component: receiver
{{- end }}

{{- define "remediator.labels" -}}
app.kubernetes.io/name: node-remediator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* Takes (list $ name). */}}
{{- define "remediator.metadata" -}}
{{- $root := first . -}}
name: {{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "remediator.labels" $root | nindent 2 }}
{{- end }}

{{/* Takes (list $ image). */}}
{{- define "remediator.imageName" -}}
{{- $image := last . -}}
{{- $name := list $image.registry $image.repository | compact | join "/" -}}
{{ printf "%s:%s" $name ($image.tag | default (first .).Chart.AppVersion) | quote }}
{{- end }}

{{/* Takes (list $ image). */}}
{{- define "remediator.image" -}}
image: {{ include "remediator.imageName" . }}
imagePullPolicy: {{ (last .).pullPolicy }}
{{- end }}

{{/* Empty unless it is on. The receiver also reads the flag from text. */}}
{{- define "remediator.karpenter" -}}
{{- if eq (dig "karpenter" "enabled" false .Values.config | toString | lower) "true" }}on{{ end }}
{{- end }}

{{/* Empty unless drain.surge is on, for the cluster or for any pool. */}}
{{- define "remediator.surge" -}}
{{- range prepend (values (.Values.config.pools | default dict)) .Values.config }}
{{- if eq (dig "drain" "surge" false . | toString | lower) "true" }}on{{ end }}
{{- end }}
{{- end }}

{{- define "remediator.pullSecrets" -}}
{{- with .Values.imagePullSecrets -}}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "remediator.containerSecurity" -}}
runAsNonRoot: true
runAsUser: 1000
runAsGroup: 1000
readOnlyRootFilesystem: true
allowPrivilegeEscalation: false
capabilities:
  drop: [ALL]
seccompProfile:
  type: RuntimeDefault
{{- end }}

{{- define "remediator.tokenSecret" -}}
{{ .Values.token.existingSecret | default "node-remediator-token" }}
{{- end }}

{{- define "remediator.url" -}}
http://node-remediator.{{ .Release.Namespace }}.svc:8080
{{- end }}

{{- define "remediator.config" -}}
{{- $config := deepCopy .Values.config }}
{{- $alertmanager := $config.alertmanager | default dict }}
{{- if kindIs "invalid" $alertmanager.url }}
{{- if not .Values.monitoring.operator }}
{{- fail "config.alertmanager.url: without the operator, set it to Alertmanager's address, or to '' to run without seeing silences." }}
{{- end }}
{{- $_ := set $config "alertmanager" (set $alertmanager "url" (include "remediator.alertmanagerUrl" .)) }}
{{- end }}
{{- include "remediator.withoutSecrets" (list . $alertmanager) }}
{{- with $alertmanager }}
{{- $_ := set $config "alertmanager" . }}
{{- end }}
{{- with include "remediator.match" . }}
{{- $_ := set $config "alerts" (set ($config.alerts | default dict) "match" .) }}
{{- end }}
{{- if has "ec2" .Values.optionalRules }}
{{- $_ := set $config "ec2Events" (set ($config.ec2Events | default dict) "enabled" true) }}
{{- end }}
{{- if not (hasKey $config "notReadyLabels") }}
{{- with include "remediator.notReadyLabels" . | fromJson }}
{{- $_ := set $config "notReadyLabels" . }}
{{- end }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{/* A node avoids repair by failing any one term of optIn. Set terms, as in `a in (b)`, are left out. */}}
{{- define "remediator.affinity" -}}
{{- $optIn := dig "nodes" "optIn" "npd-node-replace-enabled=true" .Values.config | toString }}
{{- $preferences := list }}
{{- range regexReplaceAll `[^,]*\([^)]*\)` $optIn "" | nospace | splitList "," | compact }}
{{- $key := regexFind `[^!=]+` . }}
{{- $term := dict "key" $key "operator" (ternary "Exists" "DoesNotExist" (hasPrefix "!" .)) }}
{{- if contains "=" . }}
{{- $term = dict "key" $key "operator" (ternary "In" "NotIn" (contains "!=" .)) "values" (list (last (splitList "=" .))) }}
{{- end }}
{{- $preferences = append $preferences (dict "weight" 50 "preference" (dict "matchExpressions" (list $term))) }}
{{- end -}}
podAntiAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    - weight: 100
      podAffinityTerm:
        topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels:
            {{- include "remediator.selector" . | nindent 12 }}
{{- with $preferences }}
nodeAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    {{- toYaml . | nindent 4 }}
{{- end }}
{{- end }}
