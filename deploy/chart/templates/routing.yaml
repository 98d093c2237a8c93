{{- /*
Two objects, because matchers cannot say "or". One wider route would also match the alerts on the
receiver itself, and keep them from the default receiver, where people are.
*/}}
{{- if include "remediator.pulls" . }}
{{- if .Values.routing.maintenanceWindow }}
{{- fail "routing.maintenanceWindow holds back deliveries, and config.alertmanager.pull would take those alerts at any time. docs/monitoring.md shows a window that works with pull." }}
{{- end }}
{{- else if .Values.monitoring.operator }}
{{- range $name, $matcher := dict
  "node-remediator" (dict "name" "remediation" "matchType" "=~" "value" ".+")
  "node-remediator-heartbeat" (dict "name" "alertname" "matchType" "=" "value" "NodeRemediatorHeartbeat")
}}
{{- $window := and (eq $name "node-remediator") (include "remediator.maintenanceWindow" $ | fromJsonArray) }}
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata:
  {{- include "remediator.selectedMetadata" (list $ $name "Alertmanager" "alertmanagerConfigSelector") | nindent 2 }}
spec:
  route:
    receiver: node-remediator
    matchers:
      - {{ toJson $matcher }}
      {{- range include "remediator.matchers" $ | fromJsonArray }}
      - {{ toJson . }}
      {{- end }}
    # A storm arrives together, yet no payload holds more than one alert a node.
    groupBy: [alertname, problem]
    groupWait: {{ $.Values.routing.groupWait }}
    groupInterval: {{ $.Values.routing.groupInterval }}
    repeatInterval: {{ $.Values.routing.repeatInterval }}
    {{- if $window }}
    routes:
      - receiver: node-remediator
        matchers:
          - { name: remediation, matchType: '!~', value: {{ include "remediator.unwindowed" $ | quote }} }
          {{- with $.Values.routing.urgentProblems }}
          - { name: problem, matchType: '!~', value: {{ join "|" . | quote }} }
          {{- end }}
        activeTimeIntervals: [maintenance]
  muteTimeIntervals:
    - name: maintenance
      timeIntervals:
        {{- toYaml $window | nindent 8 }}
    {{- end }}
  receivers:
    - name: node-remediator
      webhookConfigs:
        - url: {{ include "remediator.url" $ }}/webhook
          sendResolved: true
          maxAlerts: 0
          httpConfig:
            authorization:
              type: Bearer
              credentials:
                name: {{ include "remediator.tokenSecret" $ | quote }}
                key: token
{{- end }}
{{- end }}
