{{- $read := list "get" "list" "watch" }}
{{- $roles := dict
  "view" $read
  "edit" (concat $read (list "create" "update" "patch" "delete" "deletecollection"))
  "approver" (concat $read (list "patch" "approve")) }}
{{- range $role, $verbs := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentpackage-{{ $role }}
  labels:
    {{- include "agentpackage.labels" $ | nindent 4 }}
    {{- if and $.Values.rbac.aggregate (ne $role "approver") }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
    {{- end }}
rules:
  - apiGroups: [provisioning.outermind.ai]
    resources: [agentpackages]
    verbs: {{ toJson $verbs }}
  - apiGroups: [agentpackage.dev]
    resources: [agentdefinitions]
    verbs: {{ toJson $verbs }}
  - apiGroups: [agentpackage.dev]
    resources: [agentplatforms, agentrevisions]
    verbs: {{ toJson $read }}
{{- end }}
