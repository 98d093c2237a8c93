{{- /* RBAC cannot narrow `patch` to a field, and a pod's image is among those that can change. */}}
{{- if include "remediator.surge" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: node-remediator-surge
  labels:
    {{- include "remediator.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        resources: [pods]
        operations: [UPDATE]
  matchConditions:
    - name: from-the-receiver
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Values.serviceAccount.name }}'
  variables:
    - { name: hash, expression: "'pod-template-hash'" }
    - { name: mark, expression: "'node-remediator.dev/surged-from'" }
    - { name: labels, expression: 'object.metadata.?labels.orValue({})' }
    - { name: oldLabels, expression: 'oldObject.metadata.?labels.orValue({})' }
    - { name: notes, expression: 'object.metadata.?annotations.orValue({})' }
    - { name: oldNotes, expression: 'oldObject.metadata.?annotations.orValue({})' }
  validations:
    - message: node-remediator may change only the label pod-template-hash and the annotation node-remediator.dev/surged-from.
      expression: >-
        object.spec == oldObject.spec &&
        object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([]) &&
        object.metadata.?ownerReferences.orValue([]) == oldObject.metadata.?ownerReferences.orValue([]) &&
        variables.labels.all(key, key == variables.hash || key in variables.oldLabels && variables.oldLabels[key] == variables.labels[key]) &&
        variables.oldLabels.all(key, key == variables.hash || key in variables.labels) &&
        variables.notes.all(key, key == variables.mark || key in variables.oldNotes && variables.oldNotes[key] == variables.notes[key]) &&
        variables.oldNotes.all(key, key == variables.mark || key in variables.notes)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: node-remediator-surge
  labels:
    {{- include "remediator.labels" . | nindent 4 }}
spec:
  policyName: node-remediator-surge
  validationActions: [Deny]
{{- end }}
