{{- /* Here and not in crds/, which Helm never upgrades. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (include "agentpackage.keep" . | fromYaml) }}
{{- if and $crd.spec.names.categories (eq (toString $.Values.crds.agentsCategory) "false") }}
{{- $_ := set $crd.spec.names "categories" (without $crd.spec.names.categories "agents") }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
