{{/* Names are fixed: the CRDs and policies are cluster-wide, so a cluster has one release. */}}

{{- define "agentpackage.labels" -}}
app.kubernetes.io/name: agentpackage
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "agentpackage.selector" -}}
app.kubernetes.io/name: agentpackage
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* Takes the root context and a name. */}}
{{- define "agentpackage.metadata" -}}
{{- $root := first . -}}
name: {{ last . }}
namespace: {{ $root.Release.Namespace }}
labels:
  {{- include "agentpackage.labels" $root | nindent 2 }}
{{- end }}

{{- define "agentpackage.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
kustomize.toolkit.fluxcd.io/prune: disabled
{{- end }}

{{/* Not empty if the embedded platform is installed. */}}
{{- define "agentpackage.embedded" -}}
{{- if and .Values.embedded.enabled (not .Values.platform.outermind) (not .Values.platform.kindgi) }}yes{{ end }}
{{- end }}

{{- define "agentpackage.pod" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "agentpackage.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes a component's values. */}}
{{- define "agentpackage.scheduling" -}}
{{- range $key, $value := pick . "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "agentpackage.defaultPlatform" -}}
{{- $spec := omit .Values.platform "create" }}
{{- range list "outermind" "kindgi" "caBundle" }}
  {{- if not (get $spec .) }}{{ $spec = omit $spec . }}{{ end }}
{{- end }}
{{- if include "agentpackage.embedded" . }}
  {{- $url := printf "http://agentpackage-platform.%s.svc:8480" .Release.Namespace }}
  {{- $key := dict "name" "agentpackage-platform-key" "key" "token" }}
  {{- $export := "app/provisioning/agent-packages/{name}/export" }}
  {{- $_ := set $spec "outermind" (dict "url" (print $url "/api") "exportPath" $export "keySecret" $key) }}
  {{- with dig "registry" "projects" list .Values.embedded.tenant }}
    {{- $_ := set $spec "kindgi" (dict "url" $url "projectId" (first .) "keySecret" $key) }}
  {{- end }}
{{- else if not (or $spec.outermind $spec.kindgi) }}
  {{- fail "set platform.outermind or platform.kindgi, enable embedded, or set platform.create=false" }}
{{- end }}
{{- dict "apiVersion" "agentpackage.dev/v1" "kind" "AgentPlatform" "metadata" (dict "name" "default") "spec" $spec | toYaml }}
{{- end }}
