{{/* A Prometheus duration in whole seconds, rounded up. */}}
{{- define "remediator.seconds" -}}
{{- $units := dict "ms" 1 "s" 1000 "m" 60000 "h" 3600000 "d" 86400000 "w" 604800000 "y" 31536000000 }}
{{- $millis := 999 }}
{{- range regexFindAll "[0-9]+[a-z]+" . -1 }}
{{- $millis = add $millis (mul (regexFind "[0-9]+" . | atoi) (get $units (regexFind "[a-z]+" .))) }}
{{- end }}
{{- div $millis 1000 }}
{{- end }}

{{/* Takes a scrape interval. The seconds for which a sample must stand to outlast two failed scrapes. */}}
{{- define "remediator.gap" -}}
{{- div (include "remediator.seconds" . | mul 7 | add1) 2 }}
{{- end }}

{{/*
Takes (list $ json). Fills the placeholders that `npm run generate` has put into the queries of the
rules and dashboards. Aggregations keep the cluster's labels too, because a rule that reads its own
output must find the same labels on both sides.
*/}}
{{- define "remediator.filled" -}}
{{- $monitoring := (first .).Values.monitoring }}
{{- $matchers := "" }}
{{- $labels := "" }}
{{- range $name, $value := $monitoring.clusterLabels }}
{{- $matchers = printf "%s%s=%q, " $matchers $name $value }}
{{- $labels = printf "%s%s, " $labels $name }}
{{- end }}
{{- $detectorGap := include "remediator.gap" $monitoring.detector.interval }}
{{- $values := dict
  "clusterMatchers" $matchers
  "clusterSelector" (ternary "" (printf "{%s}" (trimSuffix ", " $matchers)) (empty $matchers))
  "clusterLabels" $labels
  "detectorJob" (quote $monitoring.detector.job)
  "stateMetricsJob" (quote $monitoring.stateMetricsJob)
  "kubeletJob" (quote $monitoring.kubeletJob)
  "gpuExporterJob" (quote $monitoring.gpuExporterJob)
  "detectorGap" (print $detectorGap "s")
  "detectorLongGap" (print (max 100 $detectorGap) "s")
  "receiverGap" (print (include "remediator.gap" $monitoring.interval) "s")
}}
{{- $json := last . }}
{{- range $name, $value := $values }}
{{- $json = replace (printf "@%s@" $name) (toJson $value | trimPrefix `"` | trimSuffix `"`) $json }}
{{- end }}
{{- $json }}
{{- end }}

{{/* Takes (list $ rule). Fails unless each step is built in or one of config.actions. */}}
{{- define "remediator.checkLadder" -}}
{{- $root := first . }}
{{- $rule := last . }}
{{- $ladder := $rule.labels.remediation | default "" }}
{{- $known := concat ($root.Files.Get "files/steps.txt" | trim | splitList " ") ($root.Values.config.actions | default dict | keys | sortAlpha) }}
{{- if and $ladder (not (contains "{{" $ladder)) }}
{{- range nospace $ladder | lower | splitList "," }}
{{- if not (has . $known) }}
{{- fail (printf "%s: its remediation has the unknown step %q. Choose from %s, or define it under config.actions." $rule.alert . (join "|" $known)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/*
Takes a rule. Its settle time, if it repairs. A fault that a step only hid takes `for`, a check, a
scrape and an evaluation to show again.
*/}}
{{- define "remediator.settle" -}}
{{- if without (.labels.remediation | default "" | nospace | lower | splitList ",") "" "record" "notify" }}
{{- $wait := include "remediator.seconds" (.for | default "0") | atoi }}
{{- ternary (printf "%ds" (add $wait 90)) "1m" (gt $wait 0) }}
{{- end }}
{{- end }}

{{/*
Takes (list $ template settings). One entry of files/rules.yaml with the settings applied, as JSON.
*/}}
{{- define "remediator.rule" -}}
{{- $root := first . }}
{{- $template := index . 1 }}
{{- $settings := last . }}
{{- $text := omit $template "defaults" "needsDetector" "atKnownPace" }}
{{- /* Our own PodMonitor's samples are never older than the range, unless they travel to a ruler. */}}
{{- with $root.Values.monitoring }}
{{- if and $template.atKnownPace .operator .detector.enabled (not .clusterLabels) (not .minRuleInterval) }}
{{- $_ := set $text "expr" $template.atKnownPace }}
{{- end }}
{{- end }}
{{- $text = toJson $text }}
{{- range $key := list "threshold" "window" }}
{{- if and (hasKey $settings $key) (not (hasKey $template.defaults $key)) }}
{{- fail (printf "rules.%s.%s: that rule has no %s. To change how long its problem must last, set `for`." $template.alert $key $key) }}
{{- end }}
{{- $text = replace (printf "@%s@" $key) (get $settings $key | default (get $template.defaults $key) | toString) $text }}
{{- end }}
{{- $rule := fromJson $text }}
{{- with $settings.for }}
{{- $_ := set $rule "for" . }}
{{- end }}
{{- with $settings.remediation }}
{{- if not $rule.labels.remediation }}
{{- fail (printf "rules.%s.remediation: that alert is for people and starts no repair." $rule.alert) }}
{{- end }}
{{- $_ := set $rule.labels "remediation" (nospace .) }}
{{- end }}
{{- if or $settings.for $settings.remediation }}
{{- include "remediator.checkLadder" (list $root $rule) }}
{{- with include "remediator.settle" $rule }}
{{- $_ := set $rule.annotations "settle" . }}
{{- end }}
{{- end }}
{{- range $name, $value := $settings.labels }}
{{- if has $name (list "alertname" "node" "exported_node" "namespace" "remediation") }}
{{- fail (printf "%s: `labels` cannot set %s, which decides where the alert goes and what it does." $rule.alert $name) }}
{{- end }}
{{- $_ := set $rule.labels $name (toString $value) }}
{{- end }}
{{- /* The operator routes to an AlertmanagerConfig only alerts that name its namespace. */}}
{{- $_ := set $rule.labels "namespace" $root.Release.Namespace }}
{{- with $root.Values.monitoring.runbookBaseUrl }}
{{- $_ := set $rule.annotations "runbook_url" (printf "%s/%s" (trimSuffix "/" .) (base $rule.annotations.runbook_url)) }}
{{- end }}
{{- toJson $rule }}
{{- end }}

{{/* Takes (list $ alert). That entry of files/rules.yaml, as JSON. */}}
{{- define "remediator.shipped" -}}
{{- $name := last . }}
{{- range ((first .).Files.Get "files/rules.yaml" | fromYaml).sets }}
{{- range .groups }}
{{- range .rules }}
{{- if eq (.alert | default "") $name }}{{ toJson . }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/*
NodeNotReady's labels as JSON. The receiver stands in for that rule after ten minutes and at any
hour, so it gets none where the rule is off, is more patient, or waits for the maintenance window.
*/}}
{{- define "remediator.notReadyLabels" -}}
{{- $settings := .Values.rules.NodeNotReady | default dict }}
{{- $rule := include "remediator.rule" (list . (include "remediator.shipped" (list . "NodeNotReady") | fromJson) $settings) | fromJson }}
{{- $isWindowed := and .Values.routing.maintenanceWindow (not (has $rule.labels.problem .Values.routing.urgentProblems)) }}
{{- $isPatient := gt (include "remediator.seconds" $rule.for | atoi) 600 }}
{{- $labels := dict }}
{{- if and (dig "enabled" true $settings) (not $isWindowed) (not $isPatient) }}
{{- $labels = set $rule.labels "alertname" $rule.alert }}
{{- /* A silence may name the cluster. */}}
{{- range include "remediator.matchers" . | fromJsonArray }}
{{- if eq .matchType "=" }}
{{- $_ := set $labels .name .value }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $labels }}
{{- end }}

{{/* Every set of rules that the values ask for, as a JSON list. */}}
{{- define "remediator.ruleSets" -}}
{{- $file := include "remediator.filled" (list . (.Files.Get "files/rules.yaml" | fromYaml | toJson)) | fromJson }}
{{- $sets := list }}
{{- $alerts := list }}
{{- $hasDetector := .Values.monitoring.detector.installed }}
{{- $tolerated := prepend (keys .Values.tolerances | sortAlpha) "" | join "|" }}
{{- range $set := $file.sets }}
{{- $wanted := or (not $set.optional) (has $set.optional $.Values.optionalRules) }}
{{- $groups := list }}
{{- range $group := $set.groups }}
{{- $rules := list }}
{{- range $group.rules }}
{{- $settings := get $.Values.rules (.alert | default "") | default dict }}
{{- /* The quicker rule for a dead node must not do more than someone has allowed the slower. */}}
{{- if eq (.alert | default "") "NodeInstanceDown" }}
{{- $followed := pick (get $.Values.rules "NodeNotReady" | default dict) "enabled" "remediation" "labels" }}
{{- $settings = mergeOverwrite (deepCopy $followed) $settings }}
{{- end }}
{{- if and .needsDetector (not $hasDetector) }}
{{- if and $settings (dig "enabled" true $settings) }}
{{- fail (printf "rules.%s: that rule needs node-problem-detector, and monitoring.detector.installed is false." .alert) }}
{{- end }}
{{- else if .record }}
{{- if $wanted }}
{{- $rules = append $rules (set (omit . "defaults" "needsDetector") "expr" (replace "@tolerances@" $tolerated .expr)) }}
{{- end }}
{{- else if dig "enabled" true $settings }}
{{- if $wanted }}
{{- $rules = append $rules (include "remediator.rule" (list $ . $settings) | fromJson) }}
{{- $alerts = append $alerts .alert }}
{{- else if $settings }}
{{- fail (printf "rules.%s: that rule is optional. Add %s to optionalRules." .alert $set.optional) }}
{{- end }}
{{- end }}
{{- end }}
{{- if $rules }}
{{- $groups = append $groups (set $group "rules" $rules) }}
{{- end }}
{{- end }}
{{- if $groups }}
{{- $sets = append $sets (set $set "groups" $groups) }}
{{- end }}
{{- end }}

{{- $added := list }}
{{- range $reason, $settings := .Values.tolerances }}
{{- if not $hasDetector }}
{{- fail (printf "tolerances.%s: node-problem-detector counts those faults, and monitoring.detector.installed is false." $reason) }}
{{- end }}
{{- $template := toJson $file.tolerance.rule | replace "@reason@" $reason | fromJson }}
{{- /* The shipped query leaves out detectors that count a container's own OOMs. */}}
{{- if eq $reason "OOMKilling" }}
{{- $template = include "remediator.filled" (list $ (include "remediator.shipped" (list $ $template.alert))) | fromJson }}
{{- end }}
{{- if has $template.alert $alerts }}
{{- fail (printf "tolerances.%s: the rule %s exists. Change it under rules.%s instead." $reason $template.alert $template.alert) }}
{{- end }}
{{- $added = append $added (include "remediator.rule" (list $ $template $settings) | fromJson) }}
{{- $alerts = append $alerts $template.alert }}
{{- end }}
{{- if $added }}
{{- $group := dict "name" "node-remediator.tolerances" "interval" $file.tolerance.interval "rules" $added }}
{{- $sets = append $sets (dict "name" "node-remediator-tolerances" "labels" (first $file.sets).labels "groups" (list $group)) }}
{{- end }}

{{- $extra := list }}
{{- range .Values.extraRules }}
{{- if has .alert $alerts }}
{{- fail (printf "extraRules: the rule %s exists. Give yours another name, or change that one under `rules` or `tolerances`." .alert) }}
{{- end }}
{{- $extra = append $extra (include "remediator.extraRule" (list $ .) | fromJson) }}
{{- end }}
{{- if $extra }}
{{- $group := dict "name" "node-remediator.extra" "interval" "30s" "rules" $extra }}
{{- $sets = append $sets (dict "name" "node-remediator-extra" "labels" (first $file.sets).labels "groups" (list $group)) }}
{{- end }}
{{- toJson $sets }}
{{- end }}
