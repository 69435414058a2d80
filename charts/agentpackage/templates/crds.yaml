{{- /* Here and not in crds/, which Helm never upgrades. */}}
{{- if .Values.crds.install }}
{{- /* kubectl prefers a category to a resource, so `kubectl delete agents` would delete ours. */}}
{{- $isTaken := false }}
{{- range .Capabilities.APIVersions }}{{ if hasSuffix "/Agent" . }}{{ $isTaken = true }}{{ end }}{{ end }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (merge $crd.metadata.annotations (include "agentpackage.keep" . | fromYaml)) }}
{{- if and $crd.spec.names.categories (or $isTaken (eq (toString $.Values.crds.agentsCategory) "false")) }}
{{- $_ := set $crd.spec.names "categories" (without $crd.spec.names.categories "agents") }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
