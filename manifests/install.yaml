# Written by `make generate`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: agentpackage-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    agentpackage.dev/keep: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: agentpackage-operator
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
---
apiVersion: v1
kind: Secret
metadata:
  name: agentpackage-platform-key
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
type: Opaque
---
apiVersion: v1
kind: Secret
metadata:
  name: agentpackage-resource-keys
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
type: Opaque
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: agentpackage-platform
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
data:
  tenant.yaml: |
    escalationRouter: true
    exchangeAuthorized: true
    keys:
    - name: operator
      scopes:
      - mailboxes.bind
      - escalation.configure
      - tools.configure
      tokenFile: /etc/agentpackage-key/token
    knowledgeBases:
    - Supplier Terms
    - Expense Policy
    mailboxes:
      expenses@example.com: shared
      invoices@example.com: shared
    recipients:
    - payables-lead@example.com
    - controller@example.com
    registry:
      guardrails:
      - legal.no-advice
      projects:
      - 7d1f6c1e-52b4-4b0e-9a53-0c6a3c1b9e01
      tools:
        legal.fetch-contract:
        - 1.0.0
        - 1.2.0
        - 2.0.0
    resourceKeys: /etc/agentpackage-resource-keys
    tools:
    - search_knowledge_base
    - lookup_employee
    - reply_email
    - forward_email
    - send_email
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: agentpackage-operator
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
data:
  platform.yaml: |
    apiVersion: agentpackage.dev/v1
    kind: AgentPlatform
    metadata:
      name: default
    spec:
      approval: Widening
      checkIntervalSeconds: 300
      kindgi:
        keySecret:
          key: token
          name: agentpackage-platform-key
        projectId: 7d1f6c1e-52b4-4b0e-9a53-0c6a3c1b9e01
        url: http://agentpackage-platform.$(POD_NAMESPACE).svc:8480
      outermind:
        exportPath: app/provisioning/agent-packages/{name}/export
        keySecret:
          key: token
          name: agentpackage-platform-key
        url: http://agentpackage-platform.$(POD_NAMESPACE).svc:8480/api
      requestsPerSecond: 20
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: agentpackage-platform
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
    agentpackage.dev/keep: 'true'
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes:
    - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentpackage-operator
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups:
      - provisioning.outermind.ai
    resources:
      - agentpackages
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - provisioning.outermind.ai
    resources:
      - agentpackages/status
    verbs:
      - patch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentdefinitions
      - agenttoolservers
      - agentmodels
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentplatforms
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentdefinitions/status
      - agenttoolservers/status
      - agentmodels/status
      - agentplatforms/status
      - agentstops/status
    verbs:
      - patch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentstops
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentrevisions
    verbs:
      - get
      - list
      - watch
      - create
      - delete
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentplatforms
    resourceNames:
      - default
    verbs:
      - create
      - patch
  - apiGroups:
      - ''
    resources:
      - namespaces
    verbs:
      - list
      - watch
  - apiGroups:
      - ''
    resources:
      - events
    verbs:
      - create
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    resourceNames:
      - agentpackages.provisioning.outermind.ai
      - agentdefinitions.agentpackage.dev
      - agenttoolservers.agentpackage.dev
      - agentmodels.agentpackage.dev
      - agentplatforms.agentpackage.dev
      - agentrevisions.agentpackage.dev
      - agentstops.agentpackage.dev
    verbs:
      - get
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - validatingadmissionpolicybindings
    resourceNames:
      - names.agentpackage.dev
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentpackage-approver
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups:
      - provisioning.outermind.ai
    resources:
      - agentpackages
    verbs:
      - get
      - list
      - watch
      - patch
      - approve
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentdefinitions
    verbs:
      - get
      - list
      - watch
      - patch
      - approve
  - apiGroups:
      - agentpackage.dev
    resources:
      - agenttoolservers
      - agentmodels
    verbs:
      - get
      - list
      - watch
      - patch
      - approve
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentplatforms
      - agentrevisions
      - agentstops
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentpackage-edit
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
rules:
  - apiGroups:
      - provisioning.outermind.ai
    resources:
      - agentpackages
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
      - deletecollection
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentdefinitions
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
      - deletecollection
  - apiGroups:
      - agentpackage.dev
    resources:
      - agenttoolservers
      - agentmodels
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentplatforms
      - agentrevisions
      - agentstops
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentpackage-view
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
rules:
  - apiGroups:
      - provisioning.outermind.ai
    resources:
      - agentpackages
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentdefinitions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agenttoolservers
      - agentmodels
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentplatforms
      - agentrevisions
      - agentstops
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentpackage-tools-edit
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
rules:
  - apiGroups:
      - agentpackage.dev
    resources:
      - agenttoolservers
      - agentmodels
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
      - deletecollection
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentpackage-responder
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentstops
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - provisioning.outermind.ai
    resources:
      - agentpackages
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentdefinitions
      - agenttoolservers
      - agentmodels
      - agentplatforms
      - agentrevisions
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentpackage-user
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentruns
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentpackage-supervisor
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentruns
    verbs:
      - list
      - approve
  - apiGroups:
      - provisioning.outermind.ai
    resources:
      - agentpackages
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - agentpackage.dev
    resources:
      - agentdefinitions
      - agenttoolservers
      - agentmodels
      - agentplatforms
      - agentrevisions
      - agentstops
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: agentpackage-operator
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: agentpackage-operator
subjects:
  - kind: ServiceAccount
    name: agentpackage-operator
    namespace: agentpackage-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: agentpackage-operator
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups:
      - ''
    resources:
      - secrets
    verbs:
      - get
  - apiGroups:
      - ''
    resources:
      - secrets
    resourceNames:
      - agentpackage-platform-key
    verbs:
      - patch
  - apiGroups:
      - ''
    resources:
      - secrets
    resourceNames:
      - agentpackage-resource-keys
    verbs:
      - patch
  - apiGroups:
      - ''
    resources:
      - configmaps
    verbs:
      - create
  - apiGroups:
      - ''
    resources:
      - configmaps
    resourceNames:
      - agentpackage-deactivated
      - agentpackage-platforms
    verbs:
      - get
      - patch
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    resourceNames:
      - agentpackage
    verbs:
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: agentpackage-lease-reader
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    resourceNames:
      - agentpackage
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: agentpackage-lease-reader
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: agentpackage-lease-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: agentpackage-operator
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: agentpackage-operator
subjects:
  - kind: ServiceAccount
    name: agentpackage-operator
    namespace: agentpackage-system
---
apiVersion: v1
kind: Service
metadata:
  name: agentpackage-platform
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
spec:
  selector:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/component: platform
  ports:
    - name: http
      port: 8480
      targetPort: http
---
apiVersion: v1
kind: Service
metadata:
  name: agentpackage-operator
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
    app.kubernetes.io/component: operator
spec:
  selector:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/component: operator
  ports:
    - name: http
      port: 8080
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agentpackage-platform
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: agentpackage
      app.kubernetes.io/component: platform
  template:
    metadata:
      labels:
        app.kubernetes.io/component: platform
        app.kubernetes.io/name: agentpackage
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 220
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      enableServiceLinks: false
      containers:
        - name: platform
          image: agentpackage:0.3.0
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          args:
            - platform
            - --tenant=/etc/agentpackage/tenant.yaml
            - --data=/var/lib/agentpackage
            - --host=
            - --port=8480
          ports:
            - name: http
              containerPort: 8480
          startupProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 1
            failureThreshold: 900
          livenessProbe:
            httpGet:
              path: /health
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /ready
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 768Mi
            requests:
              cpu: 20m
              memory: 96Mi
          volumeMounts:
            - name: tenant
              mountPath: /etc/agentpackage
              readOnly: true
            - name: key
              mountPath: /etc/agentpackage-key
              readOnly: true
            - name: resource-keys
              mountPath: /etc/agentpackage-resource-keys
              readOnly: true
            - name: data
              mountPath: /var/lib/agentpackage
      volumes:
        - name: tenant
          configMap:
            name: agentpackage-platform
        - name: key
          secret:
            secretName: agentpackage-platform-key
            items:
              - key: token
                path: token
        - name: resource-keys
          secret:
            secretName: agentpackage-resource-keys
            optional: true
        - name: data
          persistentVolumeClaim:
            claimName: agentpackage-platform
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agentpackage-operator
  namespace: agentpackage-system
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: agentpackage
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/name: agentpackage
      annotations:
        checksum/platform: 3e5b44b03d3d9d0aa6087a134b0373892c16c4449d2ea6a51fca42315dbd0190
    spec:
      serviceAccountName: agentpackage-operator
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      enableServiceLinks: false
      containers:
        - name: operator
          image: agentpackage:0.3.0
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          args:
            - operator
            - --namespace=$(POD_NAMESPACE)
            - --identity=$(POD_NAME)
            - --host=
            - --port=8080
            - --log-level=info
            - --platform-file=/etc/agentpackage/platform.yaml
            - --generate-key=agentpackage-platform-key
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 192Mi
          volumeMounts:
            - mountPath: /etc/agentpackage
              name: config
              readOnly: true
      volumes:
        - configMap:
            name: agentpackage-operator
          name: config
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: agentpackage-lease
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
spec:
  matchingPrecedence: 250
  priorityLevelConfiguration:
    name: leader-election
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: agentpackage-operator
            namespace: agentpackage-system
      resourceRules:
        - apiGroups:
            - coordination.k8s.io
          resources:
            - leases
          verbs:
            - '*'
          namespaces:
            - '*'
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: agentpackage-operator
  labels:
    app.kubernetes.io/name: agentpackage
    app.kubernetes.io/version: 0.3.0
spec:
  matchingPrecedence: 950
  priorityLevelConfiguration:
    name: workload-high
  distinguisherMethod:
    type: ByNamespace
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: agentpackage-operator
            namespace: agentpackage-system
      resourceRules:
        - apiGroups:
            - '*'
          resources:
            - '*'
          verbs:
            - '*'
          namespaces:
            - '*'
          clusterScope: true
