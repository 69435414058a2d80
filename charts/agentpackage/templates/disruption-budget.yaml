{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "agentpackage.metadata" (list . "agentpackage-operator") | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "agentpackage.selector" "operator" | nindent 6 }}
{{- end }}
