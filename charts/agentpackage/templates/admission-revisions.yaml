{{- if .Values.admission.enabled }}
# A revision is what the operator believes it applied, so a forged one could claim an agent, or make
# a correction widen it. RBAC is not enough, since Argo CD and Flux hold every verb.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: revisions.agentpackage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [agentpackage.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [agentrevisions]
  variables:
    # In any namespace, since an overlay may move it. No team can give an account this right.
    - name: isOperator
      expression: >-
        request.userInfo.username.matches('^system:serviceaccount:[^:]+:agentpackage-operator$') &&
        authorizer.group('agentpackage.dev').resource('agentplatforms').subresource('status').check('patch').allowed()
    - name: restores
      expression: {{ include "agentpackage.isOneOf" (.Values.admission.restoreAccounts | default list) | quote }}
  validations:
    # The garbage collector must be able to finish a deletion.
    - expression: >-
        (oldObject != null && has(oldObject.metadata.deletionTimestamp)) ||
        variables.restores || variables.isOperator
      message: only the operator and admission.restoreAccounts may write an AgentRevision
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: revisions.agentpackage.dev
spec:
  policyName: revisions.agentpackage.dev
  validationActions: [Deny]
{{- end }}
