{{/* Takes (list $ rule). One entry of extraRules, completed like a shipped rule, as JSON. */}}
{{- define "remediator.extraRule" -}}
{{- $root := first . }}
{{- $rule := deepCopy (last .) }}
{{- if $root.Values.monitoring.clusterLabels }}
{{- $_ := set $rule "expr" (include "remediator.scopedQuery" (list $root $rule.expr)) }}
{{- end }}
{{- range $name, $value := $rule.labels }}
{{- $_ := set $rule.labels $name (toString $value) }}
{{- end }}
{{- if $rule.alert }}
{{- $labels := merge (dict "namespace" $root.Release.Namespace) ($rule.labels | default dict) (dict "severity" "warning") }}
{{- /* A query that speaks of `problem` supplies that label itself. */}}
{{- if and $labels.remediation (not (regexMatch `\bproblem\b[^-]` $rule.expr)) }}
{{- $labels = merge $labels (dict "problem" (trimPrefix "Node" $rule.alert)) }}
{{- end }}
{{- $_ := set $rule "labels" $labels }}
{{- include "remediator.checkLadder" (list $root $rule) }}
{{- with include "remediator.settle" $rule }}
{{- $_ := set $rule "annotations" (merge ($rule.annotations | default dict) (dict "settle" .)) }}
{{- end }}
{{- end }}
{{- toJson $rule }}
{{- end }}

{{/*
Takes (list $ query). The query with monitoring.clusterLabels on each selector and in each `by`, as
`npm run generate` prepares the shipped ones. Helm has no parser, but PromQL's tokens are enough.
*/}}
{{- define "remediator.scopedQuery" -}}
{{- $scope := include "remediator.filled" (list (first .) `{"matchers": "@clusterMatchers@", "selector": "@clusterSelector@", "labels": "@clusterLabels@"}`) | fromJson }}
{{- $text := "\"(\\\\.|[^\"\\\\])*\"|'(\\\\.|[^'\\\\])*'|`[^`]*`|#.*" }}
{{- $name := `[a-zA-Z_:][\w:]*` }}
{{- $tokens := list
  $text
  `\[[^\]]*\]`
  `(?i:by|without|on|ignoring|group_left|group_right)\s*\([^)]*\)`
  (print $name `\s*\(`)
  (printf `(%s\s*)?\{(%s|[^}])*\}` $name $text)
  `[\w:.]+`
  `(?s:.)`
}}
{{- $keywords := "and or unless atan2 bool offset group_left group_right inf nan sum min max avg group stddev stdvar count count_values quantile bottomk topk limitk limit_ratio" }}
{{- range regexFindAll (join "|" $tokens) (last .) -1 }}
{{- if regexMatch `^(?i:by)\s*\(` . }}
{{- replace "(" (print "(" $scope.labels) . }}
{{- else if regexMatch `^[\w:]*\s*\{` . }}
{{- $parts := regexSplit `\{` . 2 }}
{{- printf "%s{%s%s" (first $parts) $scope.matchers (last $parts) }}
{{- else if and (regexMatch (printf "^%s$" $name) .) (not (has (lower .) (splitList " " $keywords))) }}
{{- print . $scope.selector }}
{{- else }}
{{- . }}
{{- end }}
{{- end }}
{{- end }}
