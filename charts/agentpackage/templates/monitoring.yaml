{{- if .Values.serviceMonitor.enabled }}
{{- $monitors := dict "agentpackage" "operator" }}
{{- if include "agentpackage.runs" . }}{{ $_ := set $monitors "agentpackage-platform" "platform" }}{{ end }}
{{- range $name, $component := $monitors }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "agentpackage.metadata" (list $ $name) | nindent 2 }}
    {{- with $.Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "agentpackage.selector" $component | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ $.Values.serviceMonitor.interval | quote }}}
{{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "agentpackage.metadata" (list . "agentpackage") | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- $alerts := .Files.Get "files/alerts.yaml" | fromYaml }}
  {{- range $rule := (first $alerts.groups).rules }}
    {{- with $.Values.prometheusRule.runbookUrl }}
      {{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}
    {{- end }}
    {{- if eq $rule.alert "AgentPlanWaiting" }}
      {{- $_ := set $rule "for" ($.Values.prometheusRule.planWaitingFor | default $rule.for) }}
    {{- end }}
  {{- end }}
  {{- toYaml $alerts | nindent 2 }}
{{- end }}
{{- if (.Values.grafanaDashboard).enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "agentpackage.metadata" (list . "agentpackage-dashboard") | nindent 2 }}
    {{- mergeOverwrite (dict "grafana_dashboard" "1") (.Values.grafanaDashboard.labels | default dict) | toYaml | nindent 4 }}
data:
  agentpackage.json: {{ .Files.Get "files/dashboard.json" | fromJson | toJson | quote }}
{{- end }}
