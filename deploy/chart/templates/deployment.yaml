apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "remediator.metadata" (list . "node-remediator") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "remediator.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "remediator.selector" . | fromYaml) (include "remediator.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # The configuration is read at start-up, so a change must roll the pods.
        checksum/config: {{ print (include "remediator.config" .) (include "remediator.login" .) | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ .Values.serviceAccount.name | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      {{- include "remediator.pullSecrets" . | nindent 6 }}
      securityContext:
        fsGroup: 1000
      containers:
        - name: receiver
          {{- include "remediator.image" (list . .Values.image) | nindent 10 }}
          args: [serve, --config, /etc/node-remediator/config/config.yaml]
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: POD_NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            - name: WEBHOOK_TOKEN_FILE
              value: /etc/node-remediator/token/token
            - name: PLACEHOLDER_IMAGE
              value: {{ include "remediator.imageName" (list . .Values.image) }}
            {{- if include "remediator.login" . }}
            - name: ALERTMANAGER_LOGIN
              valueFrom: { secretKeyRef: { name: node-remediator-alertmanager-login, key: login } }
            {{- end }}
            {{- $region := .Values.aws.region }}
            {{- with .Values.aws.snsTopicArn }}
            {{- $region = $region | default (index (splitList ":" .) 3) }}
            - name: SNS_TOPIC_ARN
              value: {{ . | quote }}
            {{- end }}
            {{- with $region }}
            - name: AWS_REGION
              value: {{ . | quote }}
            {{- end }}
            {{- if not .Values.aws.useNodeRole }}
            - name: AWS_EC2_METADATA_DISABLED
              value: 'true'
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # Patient, so that a replica busy with a storm of alerts is not killed for it.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "remediator.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - { name: config, mountPath: /etc/node-remediator/config, readOnly: true }
            - { name: token, mountPath: /etc/node-remediator/token, readOnly: true }
            {{- if .Values.monitoring.tokenSecret }}
            - { name: alertmanager, mountPath: /etc/node-remediator/alertmanager, readOnly: true }
            {{- end }}
      volumes:
        {{- with .Values.monitoring.tokenSecret }}
        - name: alertmanager
          secret:
            secretName: {{ . | quote }}
        {{- end }}
        - name: config
          configMap:
            name: node-remediator
        - name: token
          secret:
            secretName: {{ include "remediator.tokenSecret" . | quote }}
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "remediator.selector" . | nindent 14 }}
      affinity:
        {{- .Values.affinity | default (include "remediator.affinity" . | fromYaml) | toYaml | nindent 8 }}
      nodeSelector:
        {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations:
        {{- toYaml .Values.tolerations | nindent 8 }}
