# Written by `make generate`. Do not edit.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentpackages.fields.agentpackage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - provisioning.outermind.ai
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - agentpackages
  variables:
    - name: now
      expression: |-
        (type(dyn(object)) == map ? dyn(object).filter(k, !(k in ['apiVersion', 'kind', 'metadata', 'spec', 'status']) || dyn(object)[k] == null && !(k in ['apiVersion', 'kind', 'metadata', 'status'])).map(k, '' + k + (k in ['apiVersion', 'kind', 'metadata', 'spec', 'status'] ? ': must not be null' : ': unknown field')) +
        ('spec' in dyn(object) ? (type(dyn(object)['spec']) == map ? dyn(object)['spec'].filter(k, !(k in ['package', 'agent', 'designEvidence', 'tools', 'mailbox', 'knowledgeSources', 'escalation', 'sync']) || dyn(object)['spec'][k] == null && !(k in [])).map(k, 'spec.' + k + (k in ['package', 'agent', 'designEvidence', 'tools', 'mailbox', 'knowledgeSources', 'escalation', 'sync'] ? ': must not be null' : ': unknown field')) +
        ('package' in dyn(object)['spec'] ? (type(dyn(object)['spec']['package']) == map ? dyn(object)['spec']['package'].filter(k, !(k in ['name', 'version', 'description', 'exportedWithDrift', 'lineage']) || dyn(object)['spec']['package'][k] == null && !(k in [])).map(k, 'spec.package.' + k + (k in ['name', 'version', 'description', 'exportedWithDrift', 'lineage'] ? ': must not be null' : ': unknown field')) +
        ('lineage' in dyn(object)['spec']['package'] ? (type(dyn(object)['spec']['package']['lineage']) == map ? dyn(object)['spec']['package']['lineage'].filter(k, !(k in ['sourceTemplateId', 'sourceVersion', 'origin', 'sourceTenantId']) || dyn(object)['spec']['package']['lineage'][k] == null && !(k in ['sourceTenantId'])).map(k, 'spec.package.lineage.' + k + (k in ['sourceTemplateId', 'sourceVersion', 'origin', 'sourceTenantId'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) +
        ('agent' in dyn(object)['spec'] ? (type(dyn(object)['spec']['agent']) == map ? dyn(object)['spec']['agent'].filter(k, !(k in ['friendlyName', 'description', 'instructions', 'agentType', 'supervisorEmail', 'supervisorDisplayName', 'outbound', 'limits', 'autonomy', 'isActive', 'sme']) || dyn(object)['spec']['agent'][k] == null && !(k in [])).map(k, 'spec.agent.' + k + (k in ['friendlyName', 'description', 'instructions', 'agentType', 'supervisorEmail', 'supervisorDisplayName', 'outbound', 'limits', 'autonomy', 'isActive', 'sme'] ? ': must not be null' : ': unknown field')) +
        ('outbound' in dyn(object)['spec']['agent'] ? (type(dyn(object)['spec']['agent']['outbound']) == map ? dyn(object)['spec']['agent']['outbound'].filter(k, !(k in ['email', 'teams', 'slack']) || dyn(object)['spec']['agent']['outbound'][k] == null && !(k in [])).map(k, 'spec.agent.outbound.' + k + (k in ['email', 'teams', 'slack'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('limits' in dyn(object)['spec']['agent'] ? (type(dyn(object)['spec']['agent']['limits']) == map ? dyn(object)['spec']['agent']['limits'].filter(k, !(k in ['maxDailyUsageCost', 'maxMonthlyUsageCost']) || dyn(object)['spec']['agent']['limits'][k] == null && !(k in [])).map(k, 'spec.agent.limits.' + k + (k in ['maxDailyUsageCost', 'maxMonthlyUsageCost'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('autonomy' in dyn(object)['spec']['agent'] ? (type(dyn(object)['spec']['agent']['autonomy']) == map ? dyn(object)['spec']['agent']['autonomy'].filter(k, !(k in ['level']) || dyn(object)['spec']['agent']['autonomy'][k] == null && !(k in [])).map(k, 'spec.agent.autonomy.' + k + (k in ['level'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('sme' in dyn(object)['spec']['agent'] ? (type(dyn(object)['spec']['agent']['sme']) == map ? dyn(object)['spec']['agent']['sme'].filter(k, !(k in ['enabled', 'escalationContact', 'alternateEscalationContact', 'autoEscalateAfterHours', 'escalationTypes', 'knowledgeAccessLevel', 'toolDescriptionOverride', 'defaultReminderHours', 'defaultTimeoutSeconds', 'maxNestingDepth', 'invocationPolicy']) || dyn(object)['spec']['agent']['sme'][k] == null && !(k in [])).map(k, 'spec.agent.sme.' + k + (k in ['enabled', 'escalationContact', 'alternateEscalationContact', 'autoEscalateAfterHours', 'escalationTypes', 'knowledgeAccessLevel', 'toolDescriptionOverride', 'defaultReminderHours', 'defaultTimeoutSeconds', 'maxNestingDepth', 'invocationPolicy'] ? ': must not be null' : ': unknown field')) +
        ('invocationPolicy' in dyn(object)['spec']['agent']['sme'] ? (type(dyn(object)['spec']['agent']['sme']['invocationPolicy']) == map ? dyn(object)['spec']['agent']['sme']['invocationPolicy'].filter(k, !(k in ['mode', 'exceptions']) || dyn(object)['spec']['agent']['sme']['invocationPolicy'][k] == null && !(k in [])).map(k, 'spec.agent.sme.invocationPolicy.' + k + (k in ['mode', 'exceptions'] ? ': must not be null' : ': unknown field')) +
        ('exceptions' in dyn(object)['spec']['agent']['sme']['invocationPolicy'] ? (type(dyn(object)['spec']['agent']['sme']['invocationPolicy']['exceptions']) == list ? dyn(object)['spec']['agent']['sme']['invocationPolicy']['exceptions'].transformList(k5, v5, (type(v5) == map ? v5.filter(k, !(k in ['agentId', 'effect']) || v5[k] == null && !(k in [])).map(k, 'spec.agent.sme.invocationPolicy.exceptions[' + string(k5) + '].' + k + (k in ['agentId', 'effect'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) : []) : []) : []) : []) : []) : []) +
        ('designEvidence' in dyn(object)['spec'] ? (type(dyn(object)['spec']['designEvidence']) == map ? dyn(object)['spec']['designEvidence'].filter(k, !(k in ['purpose', 'objectives', 'boundaries', 'successMeasures', 'kpis']) || dyn(object)['spec']['designEvidence'][k] == null && !(k in [])).map(k, 'spec.designEvidence.' + k + (k in ['purpose', 'objectives', 'boundaries', 'successMeasures', 'kpis'] ? ': must not be null' : ': unknown field')) +
        ('kpis' in dyn(object)['spec']['designEvidence'] ? (type(dyn(object)['spec']['designEvidence']['kpis']) == list ? dyn(object)['spec']['designEvidence']['kpis'].transformList(k3, v3, (type(v3) == map ? v3.filter(k, !(k in ['metric', 'target', 'direction']) || v3[k] == null && !(k in [])).map(k, 'spec.designEvidence.kpis[' + string(k3) + '].' + k + (k in ['metric', 'target', 'direction'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) : []) : []) +
        ('tools' in dyn(object)['spec'] ? (type(dyn(object)['spec']['tools']) == map ? dyn(object)['spec']['tools'].filter(k, !(k in ['grant']) || dyn(object)['spec']['tools'][k] == null && !(k in [])).map(k, 'spec.tools.' + k + (k in ['grant'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('mailbox' in dyn(object)['spec'] ? (type(dyn(object)['spec']['mailbox']) == map ? dyn(object)['spec']['mailbox'].filter(k, !(k in ['address', 'mailboxType', 'displayName', 'autoReplyEnabled', 'rateLimitPerHour', 'rateLimitPerDay', 'processingRules']) || dyn(object)['spec']['mailbox'][k] == null && !(k in [])).map(k, 'spec.mailbox.' + k + (k in ['address', 'mailboxType', 'displayName', 'autoReplyEnabled', 'rateLimitPerHour', 'rateLimitPerDay', 'processingRules'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('knowledgeSources' in dyn(object)['spec'] ? (type(dyn(object)['spec']['knowledgeSources']) == list ? dyn(object)['spec']['knowledgeSources'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['kind', 'name']) || v2[k] == null && !(k in [])).map(k, 'spec.knowledgeSources[' + string(k2) + '].' + k + (k in ['kind', 'name'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('escalation' in dyn(object)['spec'] ? (type(dyn(object)['spec']['escalation']) == map ? dyn(object)['spec']['escalation'].filter(k, !(k in ['reviewPolicy']) || dyn(object)['spec']['escalation'][k] == null && !(k in [])).map(k, 'spec.escalation.' + k + (k in ['reviewPolicy'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('sync' in dyn(object)['spec'] ? (type(dyn(object)['spec']['sync']) == map ? dyn(object)['spec']['sync'].filter(k, !(k in ['platform', 'onDrift', 'onDelete', 'approval', 'suspend', 'ignore']) || dyn(object)['spec']['sync'][k] == null && !(k in [])).map(k, 'spec.sync.' + k + (k in ['platform', 'onDrift', 'onDelete', 'approval', 'suspend', 'ignore'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) : [])
    - name: before
      expression: |-
        (type(dyn(oldObject)) == map ? dyn(oldObject).filter(k, !(k in ['apiVersion', 'kind', 'metadata', 'spec', 'status']) || dyn(oldObject)[k] == null && !(k in ['apiVersion', 'kind', 'metadata', 'status'])).map(k, '' + k + (k in ['apiVersion', 'kind', 'metadata', 'spec', 'status'] ? ': must not be null' : ': unknown field')) +
        ('spec' in dyn(oldObject) ? (type(dyn(oldObject)['spec']) == map ? dyn(oldObject)['spec'].filter(k, !(k in ['package', 'agent', 'designEvidence', 'tools', 'mailbox', 'knowledgeSources', 'escalation', 'sync']) || dyn(oldObject)['spec'][k] == null && !(k in [])).map(k, 'spec.' + k + (k in ['package', 'agent', 'designEvidence', 'tools', 'mailbox', 'knowledgeSources', 'escalation', 'sync'] ? ': must not be null' : ': unknown field')) +
        ('package' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['package']) == map ? dyn(oldObject)['spec']['package'].filter(k, !(k in ['name', 'version', 'description', 'exportedWithDrift', 'lineage']) || dyn(oldObject)['spec']['package'][k] == null && !(k in [])).map(k, 'spec.package.' + k + (k in ['name', 'version', 'description', 'exportedWithDrift', 'lineage'] ? ': must not be null' : ': unknown field')) +
        ('lineage' in dyn(oldObject)['spec']['package'] ? (type(dyn(oldObject)['spec']['package']['lineage']) == map ? dyn(oldObject)['spec']['package']['lineage'].filter(k, !(k in ['sourceTemplateId', 'sourceVersion', 'origin', 'sourceTenantId']) || dyn(oldObject)['spec']['package']['lineage'][k] == null && !(k in ['sourceTenantId'])).map(k, 'spec.package.lineage.' + k + (k in ['sourceTemplateId', 'sourceVersion', 'origin', 'sourceTenantId'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) +
        ('agent' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['agent']) == map ? dyn(oldObject)['spec']['agent'].filter(k, !(k in ['friendlyName', 'description', 'instructions', 'agentType', 'supervisorEmail', 'supervisorDisplayName', 'outbound', 'limits', 'autonomy', 'isActive', 'sme']) || dyn(oldObject)['spec']['agent'][k] == null && !(k in [])).map(k, 'spec.agent.' + k + (k in ['friendlyName', 'description', 'instructions', 'agentType', 'supervisorEmail', 'supervisorDisplayName', 'outbound', 'limits', 'autonomy', 'isActive', 'sme'] ? ': must not be null' : ': unknown field')) +
        ('outbound' in dyn(oldObject)['spec']['agent'] ? (type(dyn(oldObject)['spec']['agent']['outbound']) == map ? dyn(oldObject)['spec']['agent']['outbound'].filter(k, !(k in ['email', 'teams', 'slack']) || dyn(oldObject)['spec']['agent']['outbound'][k] == null && !(k in [])).map(k, 'spec.agent.outbound.' + k + (k in ['email', 'teams', 'slack'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('limits' in dyn(oldObject)['spec']['agent'] ? (type(dyn(oldObject)['spec']['agent']['limits']) == map ? dyn(oldObject)['spec']['agent']['limits'].filter(k, !(k in ['maxDailyUsageCost', 'maxMonthlyUsageCost']) || dyn(oldObject)['spec']['agent']['limits'][k] == null && !(k in [])).map(k, 'spec.agent.limits.' + k + (k in ['maxDailyUsageCost', 'maxMonthlyUsageCost'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('autonomy' in dyn(oldObject)['spec']['agent'] ? (type(dyn(oldObject)['spec']['agent']['autonomy']) == map ? dyn(oldObject)['spec']['agent']['autonomy'].filter(k, !(k in ['level']) || dyn(oldObject)['spec']['agent']['autonomy'][k] == null && !(k in [])).map(k, 'spec.agent.autonomy.' + k + (k in ['level'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('sme' in dyn(oldObject)['spec']['agent'] ? (type(dyn(oldObject)['spec']['agent']['sme']) == map ? dyn(oldObject)['spec']['agent']['sme'].filter(k, !(k in ['enabled', 'escalationContact', 'alternateEscalationContact', 'autoEscalateAfterHours', 'escalationTypes', 'knowledgeAccessLevel', 'toolDescriptionOverride', 'defaultReminderHours', 'defaultTimeoutSeconds', 'maxNestingDepth', 'invocationPolicy']) || dyn(oldObject)['spec']['agent']['sme'][k] == null && !(k in [])).map(k, 'spec.agent.sme.' + k + (k in ['enabled', 'escalationContact', 'alternateEscalationContact', 'autoEscalateAfterHours', 'escalationTypes', 'knowledgeAccessLevel', 'toolDescriptionOverride', 'defaultReminderHours', 'defaultTimeoutSeconds', 'maxNestingDepth', 'invocationPolicy'] ? ': must not be null' : ': unknown field')) +
        ('invocationPolicy' in dyn(oldObject)['spec']['agent']['sme'] ? (type(dyn(oldObject)['spec']['agent']['sme']['invocationPolicy']) == map ? dyn(oldObject)['spec']['agent']['sme']['invocationPolicy'].filter(k, !(k in ['mode', 'exceptions']) || dyn(oldObject)['spec']['agent']['sme']['invocationPolicy'][k] == null && !(k in [])).map(k, 'spec.agent.sme.invocationPolicy.' + k + (k in ['mode', 'exceptions'] ? ': must not be null' : ': unknown field')) +
        ('exceptions' in dyn(oldObject)['spec']['agent']['sme']['invocationPolicy'] ? (type(dyn(oldObject)['spec']['agent']['sme']['invocationPolicy']['exceptions']) == list ? dyn(oldObject)['spec']['agent']['sme']['invocationPolicy']['exceptions'].transformList(k5, v5, (type(v5) == map ? v5.filter(k, !(k in ['agentId', 'effect']) || v5[k] == null && !(k in [])).map(k, 'spec.agent.sme.invocationPolicy.exceptions[' + string(k5) + '].' + k + (k in ['agentId', 'effect'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) : []) : []) : []) : []) : []) : []) +
        ('designEvidence' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['designEvidence']) == map ? dyn(oldObject)['spec']['designEvidence'].filter(k, !(k in ['purpose', 'objectives', 'boundaries', 'successMeasures', 'kpis']) || dyn(oldObject)['spec']['designEvidence'][k] == null && !(k in [])).map(k, 'spec.designEvidence.' + k + (k in ['purpose', 'objectives', 'boundaries', 'successMeasures', 'kpis'] ? ': must not be null' : ': unknown field')) +
        ('kpis' in dyn(oldObject)['spec']['designEvidence'] ? (type(dyn(oldObject)['spec']['designEvidence']['kpis']) == list ? dyn(oldObject)['spec']['designEvidence']['kpis'].transformList(k3, v3, (type(v3) == map ? v3.filter(k, !(k in ['metric', 'target', 'direction']) || v3[k] == null && !(k in [])).map(k, 'spec.designEvidence.kpis[' + string(k3) + '].' + k + (k in ['metric', 'target', 'direction'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) : []) : []) +
        ('tools' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['tools']) == map ? dyn(oldObject)['spec']['tools'].filter(k, !(k in ['grant']) || dyn(oldObject)['spec']['tools'][k] == null && !(k in [])).map(k, 'spec.tools.' + k + (k in ['grant'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('mailbox' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['mailbox']) == map ? dyn(oldObject)['spec']['mailbox'].filter(k, !(k in ['address', 'mailboxType', 'displayName', 'autoReplyEnabled', 'rateLimitPerHour', 'rateLimitPerDay', 'processingRules']) || dyn(oldObject)['spec']['mailbox'][k] == null && !(k in [])).map(k, 'spec.mailbox.' + k + (k in ['address', 'mailboxType', 'displayName', 'autoReplyEnabled', 'rateLimitPerHour', 'rateLimitPerDay', 'processingRules'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('knowledgeSources' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['knowledgeSources']) == list ? dyn(oldObject)['spec']['knowledgeSources'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['kind', 'name']) || v2[k] == null && !(k in [])).map(k, 'spec.knowledgeSources[' + string(k2) + '].' + k + (k in ['kind', 'name'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('escalation' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['escalation']) == map ? dyn(oldObject)['spec']['escalation'].filter(k, !(k in ['reviewPolicy']) || dyn(oldObject)['spec']['escalation'][k] == null && !(k in [])).map(k, 'spec.escalation.' + k + (k in ['reviewPolicy'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('sync' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['sync']) == map ? dyn(oldObject)['spec']['sync'].filter(k, !(k in ['platform', 'onDrift', 'onDelete', 'approval', 'suspend', 'ignore']) || dyn(oldObject)['spec']['sync'][k] == null && !(k in [])).map(k, 'spec.sync.' + k + (k in ['platform', 'onDrift', 'onDelete', 'approval', 'suspend', 'ignore'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) : [])
    - name: added
      expression: variables.now.filter(fault, !(fault in variables.before))
  validations:
    - expression: size(variables.now) == 0 || size(variables.added) == 0
      messageExpression: variables.added.transformList(i, fault, i < 20, string(fault)).join('; ')
      message: has unknown fields or nulls; `agentpkg validate` lists them
    - expression: oldObject == null || object.?spec.?package.?name.orValue(object.metadata.name) == oldObject.?spec.?package.?name.orValue(oldObject.metadata.name)
      message: spec.package.name cannot change; another name is another agent
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentdefinitions.fields.agentpackage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - agentpackage.dev
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - agentdefinitions
  variables:
    - name: now
      expression: |-
        (type(dyn(object)) == map ? dyn(object).filter(k, !(k in ['apiVersion', 'kind', 'metadata', 'spec', 'status']) || dyn(object)[k] == null && !(k in ['apiVersion', 'kind', 'metadata', 'status'])).map(k, '' + k + (k in ['apiVersion', 'kind', 'metadata', 'spec', 'status'] ? ': must not be null' : ': unknown field')) +
        ('spec' in dyn(object) ? (type(dyn(object)['spec']) == map ? dyn(object)['spec'].filter(k, !(k in ['id', 'version', 'name', 'description', 'projectId', 'instructions', 'parameters', 'settings', 'modelSettings', 'capabilities', 'tools', 'retrieval', 'memory', 'guardrails', 'preferredProvider', 'preferredModel', 'conversationPolicy', 'budget', 'tags', 'output', 'toolErrors', 'sync']) || dyn(object)['spec'][k] == null && !(k in [])).map(k, 'spec.' + k + (k in ['id', 'version', 'name', 'description', 'projectId', 'instructions', 'parameters', 'settings', 'modelSettings', 'capabilities', 'tools', 'retrieval', 'memory', 'guardrails', 'preferredProvider', 'preferredModel', 'conversationPolicy', 'budget', 'tags', 'output', 'toolErrors', 'sync'] ? ': must not be null' : ': unknown field')) +
        ('instructions' in dyn(object)['spec'] ? (type(dyn(object)['spec']['instructions']) == map ? dyn(object)['spec']['instructions'].filter(k, !(k in ['prompt', 'version']) || dyn(object)['spec']['instructions'][k] == null && !(k in [])).map(k, 'spec.instructions.' + k + (k in ['prompt', 'version'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('parameters' in dyn(object)['spec'] ? (type(dyn(object)['spec']['parameters']) == list ? dyn(object)['spec']['parameters'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['name', 'type', 'description', 'required', 'default']) || v2[k] == null && !(k in [])).map(k, 'spec.parameters[' + string(k2) + '].' + k + (k in ['name', 'type', 'description', 'required', 'default'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('settings' in dyn(object)['spec'] ? (type(dyn(object)['spec']['settings']) == list ? dyn(object)['spec']['settings'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['id', 'version']) || v2[k] == null && !(k in [])).map(k, 'spec.settings[' + string(k2) + '].' + k + (k in ['id', 'version'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('modelSettings' in dyn(object)['spec'] ? (type(dyn(object)['spec']['modelSettings']) == map ? dyn(object)['spec']['modelSettings'].filter(k, !(k in ['id', 'version']) || dyn(object)['spec']['modelSettings'][k] == null && !(k in [])).map(k, 'spec.modelSettings.' + k + (k in ['id', 'version'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('tools' in dyn(object)['spec'] ? (type(dyn(object)['spec']['tools']) == list ? dyn(object)['spec']['tools'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['id', 'version']) || v2[k] == null && !(k in [])).map(k, 'spec.tools[' + string(k2) + '].' + k + (k in ['id', 'version'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('retrieval' in dyn(object)['spec'] ? (type(dyn(object)['spec']['retrieval']) == list ? dyn(object)['spec']['retrieval'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['source', 'types', 'roles', 'scope', 'limit', 'mode']) || v2[k] == null && !(k in [])).map(k, 'spec.retrieval[' + string(k2) + '].' + k + (k in ['source', 'types', 'roles', 'scope', 'limit', 'mode'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('memory' in dyn(object)['spec'] ? (type(dyn(object)['spec']['memory']) == map ? dyn(object)['spec']['memory'].filter(k, !(k in ['instructionTypes', 'remember']) || dyn(object)['spec']['memory'][k] == null && !(k in [])).map(k, 'spec.memory.' + k + (k in ['instructionTypes', 'remember'] ? ': must not be null' : ': unknown field')) +
        ('remember' in dyn(object)['spec']['memory'] ? (type(dyn(object)['spec']['memory']['remember']) == map ? dyn(object)['spec']['memory']['remember'].filter(k, !(k in ['types', 'scope', 'keepDays']) || dyn(object)['spec']['memory']['remember'][k] == null && !(k in [])).map(k, 'spec.memory.remember.' + k + (k in ['types', 'scope', 'keepDays'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) +
        ('conversationPolicy' in dyn(object)['spec'] ? (type(dyn(object)['spec']['conversationPolicy']) == map ? dyn(object)['spec']['conversationPolicy'].filter(k, !(k in ['historyLimit', 'autoCloseAfterInactiveSeconds', 'hitlAfterTurns', 'hitl']) || dyn(object)['spec']['conversationPolicy'][k] == null && !(k in [])).map(k, 'spec.conversationPolicy.' + k + (k in ['historyLimit', 'autoCloseAfterInactiveSeconds', 'hitlAfterTurns', 'hitl'] ? ': must not be null' : ': unknown field')) +
        ('hitl' in dyn(object)['spec']['conversationPolicy'] ? (type(dyn(object)['spec']['conversationPolicy']['hitl']) == map ? dyn(object)['spec']['conversationPolicy']['hitl'].filter(k, !(k in ['afterTurns', 'timeoutMs', 'onTimeout', 'defaultReviewerRole', 'tools', 'separateApprover']) || dyn(object)['spec']['conversationPolicy']['hitl'][k] == null && !(k in [])).map(k, 'spec.conversationPolicy.hitl.' + k + (k in ['afterTurns', 'timeoutMs', 'onTimeout', 'defaultReviewerRole', 'tools', 'separateApprover'] ? ': must not be null' : ': unknown field')) +
        ('tools' in dyn(object)['spec']['conversationPolicy']['hitl'] ? (type(dyn(object)['spec']['conversationPolicy']['hitl']['tools']) == map ? dyn(object)['spec']['conversationPolicy']['hitl']['tools'].filter(k, !(k in ['default', 'overrides']) || dyn(object)['spec']['conversationPolicy']['hitl']['tools'][k] == null && !(k in [])).map(k, 'spec.conversationPolicy.hitl.tools.' + k + (k in ['default', 'overrides'] ? ': must not be null' : ': unknown field')) +
        ('overrides' in dyn(object)['spec']['conversationPolicy']['hitl']['tools'] ? (type(dyn(object)['spec']['conversationPolicy']['hitl']['tools']['overrides']) == map ? dyn(object)['spec']['conversationPolicy']['hitl']['tools']['overrides'].filter(k, dyn(object)['spec']['conversationPolicy']['hitl']['tools']['overrides'][k] == null).map(k, 'spec.conversationPolicy.hitl.tools.overrides.' + k + ': must not be null') +
        dyn(object)['spec']['conversationPolicy']['hitl']['tools']['overrides'].transformList(k5, v5, (type(v5) == map ? v5.filter(k, !(k in ['mode', 'requiredRole']) || v5[k] == null && !(k in [])).map(k, 'spec.conversationPolicy.hitl.tools.overrides.' + k5 + '.' + k + (k in ['mode', 'requiredRole'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) : []) : []) +
        ('separateApprover' in dyn(object)['spec']['conversationPolicy']['hitl'] ? (type(dyn(object)['spec']['conversationPolicy']['hitl']['separateApprover']) == map ? dyn(object)['spec']['conversationPolicy']['hitl']['separateApprover'].filter(k, !(k in ['default', 'overrides']) || dyn(object)['spec']['conversationPolicy']['hitl']['separateApprover'][k] == null && !(k in [])).map(k, 'spec.conversationPolicy.hitl.separateApprover.' + k + (k in ['default', 'overrides'] ? ': must not be null' : ': unknown field')) +
        ('overrides' in dyn(object)['spec']['conversationPolicy']['hitl']['separateApprover'] ? (type(dyn(object)['spec']['conversationPolicy']['hitl']['separateApprover']['overrides']) == map ? dyn(object)['spec']['conversationPolicy']['hitl']['separateApprover']['overrides'].filter(k, dyn(object)['spec']['conversationPolicy']['hitl']['separateApprover']['overrides'][k] == null).map(k, 'spec.conversationPolicy.hitl.separateApprover.overrides.' + k + ': must not be null') : []) : []) : []) : []) : []) : []) : []) : []) +
        ('budget' in dyn(object)['spec'] ? (type(dyn(object)['spec']['budget']) == map ? dyn(object)['spec']['budget'].filter(k, !(k in ['maxSteps', 'maxCostUsd', 'maxWallMs']) || dyn(object)['spec']['budget'][k] == null && !(k in [])).map(k, 'spec.budget.' + k + (k in ['maxSteps', 'maxCostUsd', 'maxWallMs'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('output' in dyn(object)['spec'] ? (type(dyn(object)['spec']['output']) == map ? dyn(object)['spec']['output'].filter(k, !(k in ['schema', 'name', 'maxRepairs']) || dyn(object)['spec']['output'][k] == null && !(k in [])).map(k, 'spec.output.' + k + (k in ['schema', 'name', 'maxRepairs'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('toolErrors' in dyn(object)['spec'] ? (type(dyn(object)['spec']['toolErrors']) == map ? dyn(object)['spec']['toolErrors'].filter(k, !(k in ['maxRetries', 'retryOn']) || dyn(object)['spec']['toolErrors'][k] == null && !(k in [])).map(k, 'spec.toolErrors.' + k + (k in ['maxRetries', 'retryOn'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('sync' in dyn(object)['spec'] ? (type(dyn(object)['spec']['sync']) == map ? dyn(object)['spec']['sync'].filter(k, !(k in ['platform', 'onDrift', 'onDelete', 'approval', 'suspend']) || dyn(object)['spec']['sync'][k] == null && !(k in [])).map(k, 'spec.sync.' + k + (k in ['platform', 'onDrift', 'onDelete', 'approval', 'suspend'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) : [])
    - name: before
      expression: |-
        (type(dyn(oldObject)) == map ? dyn(oldObject).filter(k, !(k in ['apiVersion', 'kind', 'metadata', 'spec', 'status']) || dyn(oldObject)[k] == null && !(k in ['apiVersion', 'kind', 'metadata', 'status'])).map(k, '' + k + (k in ['apiVersion', 'kind', 'metadata', 'spec', 'status'] ? ': must not be null' : ': unknown field')) +
        ('spec' in dyn(oldObject) ? (type(dyn(oldObject)['spec']) == map ? dyn(oldObject)['spec'].filter(k, !(k in ['id', 'version', 'name', 'description', 'projectId', 'instructions', 'parameters', 'settings', 'modelSettings', 'capabilities', 'tools', 'retrieval', 'memory', 'guardrails', 'preferredProvider', 'preferredModel', 'conversationPolicy', 'budget', 'tags', 'output', 'toolErrors', 'sync']) || dyn(oldObject)['spec'][k] == null && !(k in [])).map(k, 'spec.' + k + (k in ['id', 'version', 'name', 'description', 'projectId', 'instructions', 'parameters', 'settings', 'modelSettings', 'capabilities', 'tools', 'retrieval', 'memory', 'guardrails', 'preferredProvider', 'preferredModel', 'conversationPolicy', 'budget', 'tags', 'output', 'toolErrors', 'sync'] ? ': must not be null' : ': unknown field')) +
        ('instructions' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['instructions']) == map ? dyn(oldObject)['spec']['instructions'].filter(k, !(k in ['prompt', 'version']) || dyn(oldObject)['spec']['instructions'][k] == null && !(k in [])).map(k, 'spec.instructions.' + k + (k in ['prompt', 'version'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('parameters' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['parameters']) == list ? dyn(oldObject)['spec']['parameters'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['name', 'type', 'description', 'required', 'default']) || v2[k] == null && !(k in [])).map(k, 'spec.parameters[' + string(k2) + '].' + k + (k in ['name', 'type', 'description', 'required', 'default'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('settings' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['settings']) == list ? dyn(oldObject)['spec']['settings'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['id', 'version']) || v2[k] == null && !(k in [])).map(k, 'spec.settings[' + string(k2) + '].' + k + (k in ['id', 'version'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('modelSettings' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['modelSettings']) == map ? dyn(oldObject)['spec']['modelSettings'].filter(k, !(k in ['id', 'version']) || dyn(oldObject)['spec']['modelSettings'][k] == null && !(k in [])).map(k, 'spec.modelSettings.' + k + (k in ['id', 'version'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('tools' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['tools']) == list ? dyn(oldObject)['spec']['tools'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['id', 'version']) || v2[k] == null && !(k in [])).map(k, 'spec.tools[' + string(k2) + '].' + k + (k in ['id', 'version'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('retrieval' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['retrieval']) == list ? dyn(oldObject)['spec']['retrieval'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['source', 'types', 'roles', 'scope', 'limit', 'mode']) || v2[k] == null && !(k in [])).map(k, 'spec.retrieval[' + string(k2) + '].' + k + (k in ['source', 'types', 'roles', 'scope', 'limit', 'mode'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) +
        ('memory' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['memory']) == map ? dyn(oldObject)['spec']['memory'].filter(k, !(k in ['instructionTypes', 'remember']) || dyn(oldObject)['spec']['memory'][k] == null && !(k in [])).map(k, 'spec.memory.' + k + (k in ['instructionTypes', 'remember'] ? ': must not be null' : ': unknown field')) +
        ('remember' in dyn(oldObject)['spec']['memory'] ? (type(dyn(oldObject)['spec']['memory']['remember']) == map ? dyn(oldObject)['spec']['memory']['remember'].filter(k, !(k in ['types', 'scope', 'keepDays']) || dyn(oldObject)['spec']['memory']['remember'][k] == null && !(k in [])).map(k, 'spec.memory.remember.' + k + (k in ['types', 'scope', 'keepDays'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) +
        ('conversationPolicy' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['conversationPolicy']) == map ? dyn(oldObject)['spec']['conversationPolicy'].filter(k, !(k in ['historyLimit', 'autoCloseAfterInactiveSeconds', 'hitlAfterTurns', 'hitl']) || dyn(oldObject)['spec']['conversationPolicy'][k] == null && !(k in [])).map(k, 'spec.conversationPolicy.' + k + (k in ['historyLimit', 'autoCloseAfterInactiveSeconds', 'hitlAfterTurns', 'hitl'] ? ': must not be null' : ': unknown field')) +
        ('hitl' in dyn(oldObject)['spec']['conversationPolicy'] ? (type(dyn(oldObject)['spec']['conversationPolicy']['hitl']) == map ? dyn(oldObject)['spec']['conversationPolicy']['hitl'].filter(k, !(k in ['afterTurns', 'timeoutMs', 'onTimeout', 'defaultReviewerRole', 'tools', 'separateApprover']) || dyn(oldObject)['spec']['conversationPolicy']['hitl'][k] == null && !(k in [])).map(k, 'spec.conversationPolicy.hitl.' + k + (k in ['afterTurns', 'timeoutMs', 'onTimeout', 'defaultReviewerRole', 'tools', 'separateApprover'] ? ': must not be null' : ': unknown field')) +
        ('tools' in dyn(oldObject)['spec']['conversationPolicy']['hitl'] ? (type(dyn(oldObject)['spec']['conversationPolicy']['hitl']['tools']) == map ? dyn(oldObject)['spec']['conversationPolicy']['hitl']['tools'].filter(k, !(k in ['default', 'overrides']) || dyn(oldObject)['spec']['conversationPolicy']['hitl']['tools'][k] == null && !(k in [])).map(k, 'spec.conversationPolicy.hitl.tools.' + k + (k in ['default', 'overrides'] ? ': must not be null' : ': unknown field')) +
        ('overrides' in dyn(oldObject)['spec']['conversationPolicy']['hitl']['tools'] ? (type(dyn(oldObject)['spec']['conversationPolicy']['hitl']['tools']['overrides']) == map ? dyn(oldObject)['spec']['conversationPolicy']['hitl']['tools']['overrides'].filter(k, dyn(oldObject)['spec']['conversationPolicy']['hitl']['tools']['overrides'][k] == null).map(k, 'spec.conversationPolicy.hitl.tools.overrides.' + k + ': must not be null') +
        dyn(oldObject)['spec']['conversationPolicy']['hitl']['tools']['overrides'].transformList(k5, v5, (type(v5) == map ? v5.filter(k, !(k in ['mode', 'requiredRole']) || v5[k] == null && !(k in [])).map(k, 'spec.conversationPolicy.hitl.tools.overrides.' + k5 + '.' + k + (k in ['mode', 'requiredRole'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) : []) : []) +
        ('separateApprover' in dyn(oldObject)['spec']['conversationPolicy']['hitl'] ? (type(dyn(oldObject)['spec']['conversationPolicy']['hitl']['separateApprover']) == map ? dyn(oldObject)['spec']['conversationPolicy']['hitl']['separateApprover'].filter(k, !(k in ['default', 'overrides']) || dyn(oldObject)['spec']['conversationPolicy']['hitl']['separateApprover'][k] == null && !(k in [])).map(k, 'spec.conversationPolicy.hitl.separateApprover.' + k + (k in ['default', 'overrides'] ? ': must not be null' : ': unknown field')) +
        ('overrides' in dyn(oldObject)['spec']['conversationPolicy']['hitl']['separateApprover'] ? (type(dyn(oldObject)['spec']['conversationPolicy']['hitl']['separateApprover']['overrides']) == map ? dyn(oldObject)['spec']['conversationPolicy']['hitl']['separateApprover']['overrides'].filter(k, dyn(oldObject)['spec']['conversationPolicy']['hitl']['separateApprover']['overrides'][k] == null).map(k, 'spec.conversationPolicy.hitl.separateApprover.overrides.' + k + ': must not be null') : []) : []) : []) : []) : []) : []) : []) : []) +
        ('budget' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['budget']) == map ? dyn(oldObject)['spec']['budget'].filter(k, !(k in ['maxSteps', 'maxCostUsd', 'maxWallMs']) || dyn(oldObject)['spec']['budget'][k] == null && !(k in [])).map(k, 'spec.budget.' + k + (k in ['maxSteps', 'maxCostUsd', 'maxWallMs'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('output' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['output']) == map ? dyn(oldObject)['spec']['output'].filter(k, !(k in ['schema', 'name', 'maxRepairs']) || dyn(oldObject)['spec']['output'][k] == null && !(k in [])).map(k, 'spec.output.' + k + (k in ['schema', 'name', 'maxRepairs'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('toolErrors' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['toolErrors']) == map ? dyn(oldObject)['spec']['toolErrors'].filter(k, !(k in ['maxRetries', 'retryOn']) || dyn(oldObject)['spec']['toolErrors'][k] == null && !(k in [])).map(k, 'spec.toolErrors.' + k + (k in ['maxRetries', 'retryOn'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('sync' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['sync']) == map ? dyn(oldObject)['spec']['sync'].filter(k, !(k in ['platform', 'onDrift', 'onDelete', 'approval', 'suspend']) || dyn(oldObject)['spec']['sync'][k] == null && !(k in [])).map(k, 'spec.sync.' + k + (k in ['platform', 'onDrift', 'onDelete', 'approval', 'suspend'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) : [])
    - name: added
      expression: variables.now.filter(fault, !(fault in variables.before))
  validations:
    - expression: size(variables.now) == 0 || size(variables.added) == 0
      messageExpression: variables.added.transformList(i, fault, i < 20, string(fault)).join('; ')
      message: has unknown fields or nulls; `agentpkg validate` lists them
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: agentplatforms.fields.agentpackage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - agentpackage.dev
        apiVersions:
          - '*'
        operations:
          - CREATE
          - UPDATE
        resources:
          - agentplatforms
  variables:
    - name: now
      expression: |-
        (type(dyn(object)) == map ? dyn(object).filter(k, !(k in ['apiVersion', 'kind', 'metadata', 'spec', 'status']) || dyn(object)[k] == null && !(k in ['apiVersion', 'kind', 'metadata', 'status'])).map(k, '' + k + (k in ['apiVersion', 'kind', 'metadata', 'spec', 'status'] ? ': must not be null' : ': unknown field')) +
        ('spec' in dyn(object) ? (type(dyn(object)['spec']) == map ? dyn(object)['spec'].filter(k, !(k in ['outermind', 'kindgi', 'caBundle', 'checkIntervalSeconds', 'requestsPerSecond', 'access']) || dyn(object)['spec'][k] == null && !(k in [])).map(k, 'spec.' + k + (k in ['outermind', 'kindgi', 'caBundle', 'checkIntervalSeconds', 'requestsPerSecond', 'access'] ? ': must not be null' : ': unknown field')) +
        ('outermind' in dyn(object)['spec'] ? (type(dyn(object)['spec']['outermind']) == map ? dyn(object)['spec']['outermind'].filter(k, !(k in ['url', 'keySecret', 'exportPath']) || dyn(object)['spec']['outermind'][k] == null && !(k in [])).map(k, 'spec.outermind.' + k + (k in ['url', 'keySecret', 'exportPath'] ? ': must not be null' : ': unknown field')) +
        ('keySecret' in dyn(object)['spec']['outermind'] ? (type(dyn(object)['spec']['outermind']['keySecret']) == map ? dyn(object)['spec']['outermind']['keySecret'].filter(k, !(k in ['name', 'key']) || dyn(object)['spec']['outermind']['keySecret'][k] == null && !(k in [])).map(k, 'spec.outermind.keySecret.' + k + (k in ['name', 'key'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) +
        ('kindgi' in dyn(object)['spec'] ? (type(dyn(object)['spec']['kindgi']) == map ? dyn(object)['spec']['kindgi'].filter(k, !(k in ['url', 'keySecret', 'projectId']) || dyn(object)['spec']['kindgi'][k] == null && !(k in [])).map(k, 'spec.kindgi.' + k + (k in ['url', 'keySecret', 'projectId'] ? ': must not be null' : ': unknown field')) +
        ('keySecret' in dyn(object)['spec']['kindgi'] ? (type(dyn(object)['spec']['kindgi']['keySecret']) == map ? dyn(object)['spec']['kindgi']['keySecret'].filter(k, !(k in ['name', 'key']) || dyn(object)['spec']['kindgi']['keySecret'][k] == null && !(k in [])).map(k, 'spec.kindgi.keySecret.' + k + (k in ['name', 'key'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) +
        ('access' in dyn(object)['spec'] ? (type(dyn(object)['spec']['access']) == list ? dyn(object)['spec']['access'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['namespaceSelector', 'approval', 'keySecret', 'ceiling']) || v2[k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].' + k + (k in ['namespaceSelector', 'approval', 'keySecret', 'ceiling'] ? ': must not be null' : ': unknown field')) +
        ('namespaceSelector' in v2 ? (type(v2['namespaceSelector']) == map ? v2['namespaceSelector'].filter(k, !(k in ['matchLabels', 'matchExpressions']) || v2['namespaceSelector'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].namespaceSelector.' + k + (k in ['matchLabels', 'matchExpressions'] ? ': must not be null' : ': unknown field')) +
        ('matchLabels' in v2['namespaceSelector'] ? (type(v2['namespaceSelector']['matchLabels']) == map ? v2['namespaceSelector']['matchLabels'].filter(k, v2['namespaceSelector']['matchLabels'][k] == null).map(k, 'spec.access[' + string(k2) + '].namespaceSelector.matchLabels.' + k + ': must not be null') : []) : []) +
        ('matchExpressions' in v2['namespaceSelector'] ? (type(v2['namespaceSelector']['matchExpressions']) == list ? v2['namespaceSelector']['matchExpressions'].transformList(k5, v5, (type(v5) == map ? v5.filter(k, !(k in ['key', 'operator', 'values']) || v5[k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].namespaceSelector.matchExpressions[' + string(k5) + '].' + k + (k in ['key', 'operator', 'values'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) : []) : []) +
        ('keySecret' in v2 ? (type(v2['keySecret']) == map ? v2['keySecret'].filter(k, !(k in ['name', 'key']) || v2['keySecret'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].keySecret.' + k + (k in ['name', 'key'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('ceiling' in v2 ? (type(v2['ceiling']) == map ? v2['ceiling'].filter(k, !(k in ['names', 'tools', 'mailboxes', 'knowledgeSources', 'projects', 'outbound', 'limits', 'autonomy', 'reviewPolicies', 'capabilities']) || v2['ceiling'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].ceiling.' + k + (k in ['names', 'tools', 'mailboxes', 'knowledgeSources', 'projects', 'outbound', 'limits', 'autonomy', 'reviewPolicies', 'capabilities'] ? ': must not be null' : ': unknown field')) +
        ('outbound' in v2['ceiling'] ? (type(v2['ceiling']['outbound']) == map ? v2['ceiling']['outbound'].filter(k, !(k in ['email', 'teams', 'slack']) || v2['ceiling']['outbound'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].ceiling.outbound.' + k + (k in ['email', 'teams', 'slack'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('limits' in v2['ceiling'] ? (type(v2['ceiling']['limits']) == map ? v2['ceiling']['limits'].filter(k, !(k in ['maxDailyUsageCost', 'maxMonthlyUsageCost', 'maxCostUsd']) || v2['ceiling']['limits'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].ceiling.limits.' + k + (k in ['maxDailyUsageCost', 'maxMonthlyUsageCost', 'maxCostUsd'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('capabilities' in v2['ceiling'] ? (type(v2['ceiling']['capabilities']) == map ? v2['ceiling']['capabilities'].filter(k, !(k in ['mailboxBinding', 'smeAgents', 'smeInvocationPolicyModes']) || v2['ceiling']['capabilities'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].ceiling.capabilities.' + k + (k in ['mailboxBinding', 'smeAgents', 'smeInvocationPolicyModes'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) : [])).flatten() : []) : []) : []) : []) : [])
    - name: before
      expression: |-
        (type(dyn(oldObject)) == map ? dyn(oldObject).filter(k, !(k in ['apiVersion', 'kind', 'metadata', 'spec', 'status']) || dyn(oldObject)[k] == null && !(k in ['apiVersion', 'kind', 'metadata', 'status'])).map(k, '' + k + (k in ['apiVersion', 'kind', 'metadata', 'spec', 'status'] ? ': must not be null' : ': unknown field')) +
        ('spec' in dyn(oldObject) ? (type(dyn(oldObject)['spec']) == map ? dyn(oldObject)['spec'].filter(k, !(k in ['outermind', 'kindgi', 'caBundle', 'checkIntervalSeconds', 'requestsPerSecond', 'access']) || dyn(oldObject)['spec'][k] == null && !(k in [])).map(k, 'spec.' + k + (k in ['outermind', 'kindgi', 'caBundle', 'checkIntervalSeconds', 'requestsPerSecond', 'access'] ? ': must not be null' : ': unknown field')) +
        ('outermind' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['outermind']) == map ? dyn(oldObject)['spec']['outermind'].filter(k, !(k in ['url', 'keySecret', 'exportPath']) || dyn(oldObject)['spec']['outermind'][k] == null && !(k in [])).map(k, 'spec.outermind.' + k + (k in ['url', 'keySecret', 'exportPath'] ? ': must not be null' : ': unknown field')) +
        ('keySecret' in dyn(oldObject)['spec']['outermind'] ? (type(dyn(oldObject)['spec']['outermind']['keySecret']) == map ? dyn(oldObject)['spec']['outermind']['keySecret'].filter(k, !(k in ['name', 'key']) || dyn(oldObject)['spec']['outermind']['keySecret'][k] == null && !(k in [])).map(k, 'spec.outermind.keySecret.' + k + (k in ['name', 'key'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) +
        ('kindgi' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['kindgi']) == map ? dyn(oldObject)['spec']['kindgi'].filter(k, !(k in ['url', 'keySecret', 'projectId']) || dyn(oldObject)['spec']['kindgi'][k] == null && !(k in [])).map(k, 'spec.kindgi.' + k + (k in ['url', 'keySecret', 'projectId'] ? ': must not be null' : ': unknown field')) +
        ('keySecret' in dyn(oldObject)['spec']['kindgi'] ? (type(dyn(oldObject)['spec']['kindgi']['keySecret']) == map ? dyn(oldObject)['spec']['kindgi']['keySecret'].filter(k, !(k in ['name', 'key']) || dyn(oldObject)['spec']['kindgi']['keySecret'][k] == null && !(k in [])).map(k, 'spec.kindgi.keySecret.' + k + (k in ['name', 'key'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) +
        ('access' in dyn(oldObject)['spec'] ? (type(dyn(oldObject)['spec']['access']) == list ? dyn(oldObject)['spec']['access'].transformList(k2, v2, (type(v2) == map ? v2.filter(k, !(k in ['namespaceSelector', 'approval', 'keySecret', 'ceiling']) || v2[k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].' + k + (k in ['namespaceSelector', 'approval', 'keySecret', 'ceiling'] ? ': must not be null' : ': unknown field')) +
        ('namespaceSelector' in v2 ? (type(v2['namespaceSelector']) == map ? v2['namespaceSelector'].filter(k, !(k in ['matchLabels', 'matchExpressions']) || v2['namespaceSelector'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].namespaceSelector.' + k + (k in ['matchLabels', 'matchExpressions'] ? ': must not be null' : ': unknown field')) +
        ('matchLabels' in v2['namespaceSelector'] ? (type(v2['namespaceSelector']['matchLabels']) == map ? v2['namespaceSelector']['matchLabels'].filter(k, v2['namespaceSelector']['matchLabels'][k] == null).map(k, 'spec.access[' + string(k2) + '].namespaceSelector.matchLabels.' + k + ': must not be null') : []) : []) +
        ('matchExpressions' in v2['namespaceSelector'] ? (type(v2['namespaceSelector']['matchExpressions']) == list ? v2['namespaceSelector']['matchExpressions'].transformList(k5, v5, (type(v5) == map ? v5.filter(k, !(k in ['key', 'operator', 'values']) || v5[k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].namespaceSelector.matchExpressions[' + string(k5) + '].' + k + (k in ['key', 'operator', 'values'] ? ': must not be null' : ': unknown field')) : [])).flatten() : []) : []) : []) : []) +
        ('keySecret' in v2 ? (type(v2['keySecret']) == map ? v2['keySecret'].filter(k, !(k in ['name', 'key']) || v2['keySecret'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].keySecret.' + k + (k in ['name', 'key'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('ceiling' in v2 ? (type(v2['ceiling']) == map ? v2['ceiling'].filter(k, !(k in ['names', 'tools', 'mailboxes', 'knowledgeSources', 'projects', 'outbound', 'limits', 'autonomy', 'reviewPolicies', 'capabilities']) || v2['ceiling'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].ceiling.' + k + (k in ['names', 'tools', 'mailboxes', 'knowledgeSources', 'projects', 'outbound', 'limits', 'autonomy', 'reviewPolicies', 'capabilities'] ? ': must not be null' : ': unknown field')) +
        ('outbound' in v2['ceiling'] ? (type(v2['ceiling']['outbound']) == map ? v2['ceiling']['outbound'].filter(k, !(k in ['email', 'teams', 'slack']) || v2['ceiling']['outbound'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].ceiling.outbound.' + k + (k in ['email', 'teams', 'slack'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('limits' in v2['ceiling'] ? (type(v2['ceiling']['limits']) == map ? v2['ceiling']['limits'].filter(k, !(k in ['maxDailyUsageCost', 'maxMonthlyUsageCost', 'maxCostUsd']) || v2['ceiling']['limits'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].ceiling.limits.' + k + (k in ['maxDailyUsageCost', 'maxMonthlyUsageCost', 'maxCostUsd'] ? ': must not be null' : ': unknown field')) : []) : []) +
        ('capabilities' in v2['ceiling'] ? (type(v2['ceiling']['capabilities']) == map ? v2['ceiling']['capabilities'].filter(k, !(k in ['mailboxBinding', 'smeAgents', 'smeInvocationPolicyModes']) || v2['ceiling']['capabilities'][k] == null && !(k in [])).map(k, 'spec.access[' + string(k2) + '].ceiling.capabilities.' + k + (k in ['mailboxBinding', 'smeAgents', 'smeInvocationPolicyModes'] ? ': must not be null' : ': unknown field')) : []) : []) : []) : []) : [])).flatten() : []) : []) : []) : []) : [])
    - name: added
      expression: variables.now.filter(fault, !(fault in variables.before))
  validations:
    - expression: size(variables.now) == 0 || size(variables.added) == 0
      messageExpression: variables.added.transformList(i, fault, i < 20, string(fault)).join('; ')
      message: has unknown fields or nulls; `agentpkg validate` lists them
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: approve.agentpackage.dev
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - provisioning.outermind.ai
          - agentpackage.dev
        apiVersions:
          - '*'
        operations:
          - UPDATE
        resources:
          - agentpackages
          - agentdefinitions
  variables:
    - name: id
      expression: object.metadata.?annotations[?'agentpackage.dev/approve'].orValue('')
    - name: approves
      expression: variables.id != '' && variables.id != oldObject.metadata.?annotations[?'agentpackage.dev/approve'].orValue('')
  validations:
    - expression: '!variables.approves || !request.userInfo.username.matches("^system:serviceaccount:argocd:.*$")'
      message: an approval cannot come from Git; remove the annotation, and use `agentpkg approve`
      reason: Forbidden
    - expression: '!variables.approves || !request.userInfo.username.matches("^system:serviceaccount:flux-system:.*$")'
      message: an approval cannot come from Git; remove the annotation, and use `agentpkg approve`
      reason: Forbidden
    - expression: '!variables.approves || !request.userInfo.username.matches("^system:serviceaccount:kube-system:argocd-manager$")'
      message: an approval cannot come from Git; remove the annotation, and use `agentpkg approve`
      reason: Forbidden
    - expression: '!variables.approves || authorizer.requestResource.check(''approve'').allowed()'
      message: approving a plan needs the verb `approve`, which the agentpackage-approver role has
      reason: Forbidden
    - expression: object.spec == oldObject.spec || authorizer.requestResource.check('update').allowed() || !authorizer.requestResource.check('approve').allowed()
      message: the agentpackage-approver role does not let you edit the spec
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentpackages.fields.agentpackage.dev
spec:
  policyName: agentpackages.fields.agentpackage.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentdefinitions.fields.agentpackage.dev
spec:
  policyName: agentdefinitions.fields.agentpackage.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: agentplatforms.fields.agentpackage.dev
spec:
  policyName: agentplatforms.fields.agentpackage.dev
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: approve.agentpackage.dev
spec:
  policyName: approve.agentpackage.dev
  validationActions:
    - Deny
