{{- if .Values.admission.enabled }}
# Otherwise any author could stop the cluster with a commit, or lift a stop by having it pruned.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stops.agentpackage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [agentpackage.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE, DELETE]
        resources: [agentstops, agentstops/status]
  validations:
    - expression: {{ printf "!(%s)" (include "agentpackage.isGitOps" .) | quote }}
      message: an AgentStop cannot be made, changed or lifted from Git; use `agentpkg stop --lock`
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: stops.agentpackage.dev
spec:
  policyName: stops.agentpackage.dev
  validationActions: [Deny]
{{- end }}
