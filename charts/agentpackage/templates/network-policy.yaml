{{- if .Values.networkPolicy.enabled }}
# The operator's egress stays open: a NetworkPolicy cannot name a vendor's host.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "agentpackage.metadata" (list . "agentpackage-operator") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "agentpackage.selector" "operator" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- if include "agentpackage.embedded" . }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "agentpackage.metadata" (list . "agentpackage-platform") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "agentpackage.selector" "platform" | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: http}]
      from:
        - podSelector:
            matchLabels:
              {{- include "agentpackage.selector" "operator" | nindent 14 }}
{{- end }}
{{- end }}
