{{- if .Values.admission.enabled }}
{{ .Files.Get "files/policies.yaml" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: approve.agentpackage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    # Not on create: a plan's id holds the resource's uid, which nobody knows beforehand.
    resourceRules:
      - apiGroups: [provisioning.outermind.ai, agentpackage.dev]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: [agentpackages, agentdefinitions]
  variables:
    - name: id
      expression: object.metadata.?annotations[?'agentpackage.dev/approve'].orValue('')
    - name: by
      expression: object.metadata.?annotations[?'agentpackage.dev/approved-by'].orValue('')
    # Adding a name to an approval, or taking it off, is approving too.
    - name: approves
      expression: >-
        variables.id != '' && (
        variables.id != oldObject.metadata.?annotations[?'agentpackage.dev/approve'].orValue('') ||
        variables.by != oldObject.metadata.?annotations[?'agentpackage.dev/approved-by'].orValue(''))
    - name: isGitOps
      expression: {{ include "agentpackage.isGitOps" . | quote }}
  validations:
    - expression: "!variables.approves || !variables.isGitOps"
      message: an approval cannot come from Git; remove the annotation, and use `agentpkg approve`
      reason: Forbidden
    - expression: "!variables.approves || authorizer.requestResource.check('approve').allowed()"
      message: approving a plan needs the verb `approve`, which the agentpackage-approver role has
      reason: Forbidden
    # Otherwise it would be credited to whoever approved last.
    - expression: "!variables.approves || variables.by in ['', request.userInfo.username]"
      message: agentpackage.dev/approved-by names someone else; set it to your own name, or remove it
      reason: Forbidden
    {{- if .Values.admission.requireNames }}
    - expression: "!variables.approves || variables.by != ''"
      message: an approval needs your name in agentpackage.dev/approved-by; `agentpkg approve` sets it
      reason: Forbidden
    {{- end }}
    # An approver needs `patch` to set the annotation, which would otherwise make them an author.
    - expression: >-
        object.spec == oldObject.spec ||
        authorizer.requestResource.check('update').allowed() ||
        !authorizer.requestResource.check('approve').allowed()
      message: the agentpackage-approver role does not let you edit the spec
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: approve.agentpackage.dev
spec:
  policyName: approve.agentpackage.dev
  validationActions: [Deny]
{{- end }}
