{{/* Every step that a ladder, a hook or grantSteps names, as a JSON list. */}}
{{- define "remediator.namedSteps" -}}
{{- $words := list (dig "notReadyLabels" "remediation" "" .Values.config) }}
{{- $words = concat $words .Values.grantSteps }}
{{- range concat (values .Values.rules) (values .Values.tolerances) }}
{{- if dig "enabled" true . }}
{{- $words = append $words .remediation }}
{{- end }}
{{- end }}
{{- range .Values.extraRules }}
{{- $words = append $words (dig "labels" "remediation" "" .) }}
{{- end }}
{{- $known := prepend (.Values.config.actions | default dict | keys | sortAlpha) "canary" }}
{{- range prepend (values (.Values.config.pools | default dict)) .Values.config }}
{{- range $hook, $names := .hooks }}
{{- range $names }}
{{- if not (has (toString . | lower) $known) }}
{{- fail (printf "hooks.%s has the unknown action %q. Choose from %s, or define it under config.actions." $hook (toString .) (join "|" $known)) }}
{{- end }}
{{- $words = append $words . }}
{{- end }}
{{- end }}
{{- end }}
{{- /* By word, since a ladder may be a template. */}}
{{- regexFindAll "[a-z0-9-]+" (compact $words | join "," | lower) -1 | toJson }}
{{- end }}

{{/* The names of the PodTemplates that the actions use, as a JSON list. */}}
{{- define "remediator.usedTemplates" -}}
{{- $names := list }}
{{- range .Values.config.actions }}
{{- with .job }}
{{- $names = append $names (toString .podTemplate) }}
{{- end }}
{{- end }}
{{- uniq $names | toJson }}
{{- end }}

{{/* Matches the ladders that pass the maintenance window. An action's name must end its word. */}}
{{- define "remediator.unwindowed" -}}
{{- $pattern := .Files.Get "files/unwindowed.txt" | trim | trimSuffix ")*" }}
{{- range $name, $action := .Values.config.actions }}
{{- if ne ($action.drain | toString | lower) "true" }}
{{- $pattern = printf "%s|%s([ ,]|$)" $pattern $name }}
{{- end }}
{{- end }}
{{- printf "%s)*" $pattern }}
{{- end }}
