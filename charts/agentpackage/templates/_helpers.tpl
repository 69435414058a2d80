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

{{/* Not empty if it also runs agents. */}}
{{- define "agentpackage.runs" -}}
{{- if and (include "agentpackage.embedded" .) (or .Values.embedded.tenant.models .Values.embedded.runsAgents) }}yes{{ end }}
{{- end }}

{{/* As a JSON list, the web app's generated Secrets. The platform never has the sessions' key. */}}
{{- define "agentpackage.webSecrets" -}}
{{- $names := list }}
{{- if (.Values.web).enabled }}
  {{- $names = list "agentpackage-web-session" }}
  {{- if include "agentpackage.embedded" . }}{{ $names = append $names "agentpackage-web-key" }}{{ end }}
{{- end }}
{{- toJson $names }}
{{- end }}

{{/* As a JSON list, all Secrets that the operator fills in. */}}
{{- define "agentpackage.generatedSecrets" -}}
{{- $names := include "agentpackage.webSecrets" . | fromJsonArray }}
{{- if include "agentpackage.embedded" . }}{{ $names = prepend $names "agentpackage-platform-key" }}{{ end }}
{{- toJson $names }}
{{- end }}

{{- define "agentpackage.proxyEnv" -}}
{{- with (.Values.proxy).url }}
{{- $direct := list "$(KUBERNETES_SERVICE_HOST)" ".svc" ".cluster.local" -}}
- {name: HTTPS_PROXY, value: {{ quote . }}}
- {name: NO_PROXY, value: {{ concat $direct ($.Values.proxy.noProxy | default list) | join "," | quote }}}
{{- end }}
{{- end }}

{{/* The entry of a Secret that holds Postgres's URL. Empty if the platform uses SQLite. */}}
{{- define "agentpackage.database" -}}
{{- $secret := (.Values.embedded.database).urlSecret }}
{{- if ($secret).name }}{{ dict "name" $secret.name "key" ($secret.key | default "url") | toYaml }}{{ end }}
{{- end }}

{{- define "agentpackage.platformReplicas" -}}
{{- $has := include "agentpackage.database" . }}
{{- $replicas := .Values.embedded.replicas }}
{{- if kindIs "invalid" $replicas }}{{ $replicas = ternary 2 1 (ne $has "") }}{{ end }}
{{- if and (gt (int $replicas) 1) (not $has) }}
  {{- fail "embedded.replicas: several replicas need Postgres; set embedded.database.urlSecret" }}
{{- end }}
{{- int $replicas }}
{{- end }}

{{/* 200 runs at once need about 400 MiB. The default is known by its figure, since
`helm upgrade --reuse-values` passes an earlier release's defaults as if the user had set them. */}}
{{- define "agentpackage.platformResources" -}}
{{- $resources := deepCopy (.Values.embedded.resources | default dict) }}
{{- if has (toString ($resources.limits).memory) (list "256Mi" "768Mi") }}
  {{- $_ := set $resources.limits "memory" "768Mi" }}
  {{- if and (include "agentpackage.runs" .) (eq (toString ($resources.requests).memory) "96Mi") }}
    {{- $_ := set $resources.requests "memory" "256Mi" }}
  {{- end }}
{{- end }}
{{- toYaml $resources }}
{{- end }}

{{/* Takes defaults and a user's values, and lays the second over the first. */}}
{{- define "agentpackage.overlay" -}}
{{- $result := first . }}
{{- range $key, $value := last . }}
  {{- $_ := set $result $key $value }}
  {{- if kindIs "invalid" $value }}{{ $_ := unset $result $key }}{{ end }}
{{- end }}
{{- toYaml $result }}
{{- end }}

{{/* Takes a component's name and its values. The selector's labels win. */}}
{{- define "agentpackage.podLabels" -}}
{{- $selector := include "agentpackage.selector" (first .) | fromYaml }}
{{- merge $selector ((last .).podLabels | default dict) | toYaml }}
{{- end }}

{{/* This and the next take the root context and a component's values. Their defaults are here, and
not in values.yaml, whose new entries `helm upgrade --reuse-values` does not read. */}}
{{- define "agentpackage.pod" -}}
{{- $root := first . }}
{{- $values := last . }}
{{- $security := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- if not (or $root.Values.openShift ($root.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
  {{- $security = merge $security (dict "runAsUser" 65532 "runAsGroup" 65532 "fsGroup" 65532) }}
{{- end -}}
securityContext:
  {{- include "agentpackage.overlay" (list $security $values.podSecurityContext) | nindent 2 }}
enableServiceLinks: false
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick $values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "agentpackage.container" -}}
{{- $root := first . }}
{{- $image := $root.Values.image }}
{{- $reference := printf "%s:%s" $image.repository ($image.tag | default $root.Chart.AppVersion) }}
{{- with $image.digest }}{{ $reference = printf "%s@%s" $image.repository . }}{{ end }}
{{- $security := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
image: {{ $reference | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
securityContext:
  {{- include "agentpackage.overlay" (list $security (last .).securityContext) | nindent 2 }}
{{- end }}

{{/* Takes a field's name and several lists, and gives the field unless they are all empty. */}}
{{- define "agentpackage.joined" -}}
{{- $items := list }}
{{- range rest . }}{{ $items = concat $items (. | default list) }}{{ end }}
{{- with $items }}{{ dict (first $) . | toYaml }}{{ end }}
{{- end }}

{{/* Takes a component's name and its constraints. One with no selector would count no pods, so it
gets the component's own. */}}
{{- define "agentpackage.spread" -}}
{{- $own := dict "matchLabels" (include "agentpackage.selector" (first .) | fromYaml) }}
{{- $constraints := list }}
{{- range last . }}
  {{- $constraints = append $constraints (set (deepCopy .) "labelSelector" (.labelSelector | default $own)) }}
{{- end }}
{{- include "agentpackage.joined" (list "topologySpreadConstraints" $constraints) }}
{{- end }}

{{- define "agentpackage.defaultPlatform" -}}
{{- $spec := merge (omit .Values.platform "create") (dict "approval" "Widening") }}
{{- range list "outermind" "kindgi" "caBundle" }}
  {{- if not (get $spec .) }}{{ $spec = omit $spec . }}{{ end }}
{{- end }}
{{- if include "agentpackage.embedded" . }}
  {{- /* The operator fills the namespace in, so that it follows a kustomize overlay. */}}
  {{- $url := "http://agentpackage-platform.$(POD_NAMESPACE).svc:8480" }}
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
