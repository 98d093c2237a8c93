apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: node-remediator-placeholder
  labels:
    {{- include "remediator.labels" . | nindent 4 }}
description: A placeholder asks an autoscaler for a new node, and must push no pod off an old one.
value: 0
preemptionPolicy: Never
