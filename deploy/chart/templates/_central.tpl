{{/* Under a ruler that sees many clusters, monitoring.clusterLabels keeps everything to this one. */}}

{{/* Those labels as a selector for alerts.match. Empty without them. */}}
{{- define "remediator.clusterSelector" -}}
{{- $terms := list }}
{{- range $name, $value := .Values.monitoring.clusterLabels }}
{{- if has $name (list "alertname" "node" "exported_node" "namespace" "remediation" "problem" "severity") }}
{{- fail (printf "monitoring.clusterLabels cannot have %s, which the alerts need for themselves." $name) }}
{{- end }}
{{- $terms = append $terms (printf "%s=%s" $name $value) }}
{{- end }}
{{- join "," $terms }}
{{- end }}

{{- define "remediator.match" -}}
{{- $written := dig "alerts" "match" "" .Values.config | toString | trim }}
{{- $derived := include "remediator.clusterSelector" . }}
{{- if and $written $derived (ne (nospace $written) $derived) }}
{{- fail (printf "monitoring.clusterLabels sets config.alerts.match to %s, so leave that out." $derived) }}
{{- end }}
{{- $derived | default $written }}
{{- end }}

{{/* For names that would collide with another cluster's in one ruler or Grafana. */}}
{{- define "remediator.suffix" -}}
{{- with include "remediator.clusterSelector" . }}-{{ sha256sum . | trunc 8 }}{{ end }}
{{- end }}

{{/* Takes (list $ group), and changes the group. */}}
{{- define "remediator.scopeGroup" -}}
{{- $root := first . }}
{{- $group := last . }}
{{- with $labels := $root.Values.monitoring.clusterLabels }}
{{- $_ := set $group "name" (print $group.name (include "remediator.suffix" $root)) }}
{{- range $rule := $group.rules }}
{{- $_ := set $rule "labels" (mergeOverwrite (dict) ($rule.labels | default dict) $labels) }}
{{- end }}
{{- end }}
{{- end }}

{{/*
Takes (list $ group), and slows the group down to monitoring.minRuleInterval. A fault that was only
hidden then takes up to two slower evaluations to show again, so `settle` grows by that much.
*/}}
{{- define "remediator.slowGroup" -}}
{{- $group := last . }}
{{- $floor := include "remediator.seconds" (first .).Values.monitoring.minRuleInterval | atoi }}
{{- if gt $floor 60 }}
{{- fail "monitoring.minRuleInterval is at most 1m. Slower rules would look like a lost heartbeat." }}
{{- end }}
{{- $slower := sub $floor (include "remediator.seconds" $group.interval | atoi) }}
{{- if gt $slower 0 }}
{{- $_ := set $group "interval" (printf "%ds" $floor) }}
{{- range $rule := $group.rules }}
{{- with dig "annotations" "settle" "" $rule }}
{{- $_ := set $rule.annotations "settle" (printf "%ds" (add (include "remediator.seconds" . | atoi) (mul 2 $slower))) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes (list $ dashboard), and changes the dashboard. It links only to its own cluster's others. */}}
{{- define "remediator.scopeDashboard" -}}
{{- $root := first . }}
{{- $dashboard := last . }}
{{- with $selector := include "remediator.clusterSelector" $root }}
{{- $suffix := include "remediator.suffix" $root }}
{{- range $dashboard.panels }}
{{- $_ := set . "fieldConfig" (toJson .fieldConfig | replace "/d/node-remediator-node?" (printf "/d/node-remediator-node%s?" $suffix) | fromJson) }}
{{- end }}
{{- $tags := append $dashboard.tags (print "cluster" $suffix) }}
{{- $_ := set (first $dashboard.links) "tags" $tags }}
{{- $_ := set $dashboard "tags" $tags }}
{{- $_ := set $dashboard "uid" (print $dashboard.uid $suffix) }}
{{- $_ := set $dashboard "title" (printf "%s (%s)" $dashboard.title $selector) }}
{{- end }}
{{- end }}

{{/* Not empty if config.alertmanager.pull is on. */}}
{{- define "remediator.pulls" -}}
{{- if eq (dig "alertmanager" "pull" false .Values.config | toString) "true" }}true{{ end }}
{{- end }}

{{/* The user and password in config.alertmanager.url, which go into a Secret. */}}
{{- define "remediator.login" -}}
{{- dig "alertmanager" "url" "" .Values.config | toString | trim | regexFind `//[^/?#]*@` | trimPrefix "//" | trimSuffix "@" }}
{{- end }}

{{/* Takes (list $ settings), and changes config.alertmanager so that it holds no secret. */}}
{{- define "remediator.withoutSecrets" -}}
{{- $root := first . }}
{{- $settings := last . }}
{{- with include "remediator.login" $root }}
{{- $_ := set $settings "url" (replace (print . "@") "" $settings.url) }}
{{- end }}
{{- if $root.Values.monitoring.tokenSecret }}
{{- $_ := set $settings "tokenFile" "/etc/node-remediator/alertmanager/token" }}
{{- end }}
{{- range $name, $value := $settings.headers }}
{{- if and (regexMatch `(?i)authorization|cookie|token|secret|password|key` $name) (not (regexMatch `\$\{\w+\}` (toString $value))) }}
{{- fail (printf "config.alertmanager.headers.%s would put a secret into a ConfigMap. Name a variable of extraEnv, as in '${API_KEY}', or use monitoring.tokenSecret." $name) }}
{{- end }}
{{- end }}
{{- end }}
