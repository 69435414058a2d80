image:
  repository: agentpackage
  tag: ""  # default: the chart's appVersion
  digest: ""  # sha256:..., in place of the tag
  pullPolicy: IfNotPresent
  pullSecrets: []  # names of Secrets

# Leaves the uid and the groups to the cluster. It is detected wherever Helm can ask the cluster.
openShift: false

# For the operator's and the web app's HTTPS requests. The API server and cluster Services are reached directly.
proxy:
  url: ""  # such as http://proxy.example.com:3128
  noProxy: []  # more hosts, domains and address ranges to reach directly

operator:
  replicas: 1  # one leads, and the others stand by
  logLevel: info
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 512Mi}
  podLabels: {}
  podAnnotations: {}
  podSecurityContext: {}  # laid over the defaults: not root, uid 65532, RuntimeDefault seccomp
  securityContext: {}  # laid over the defaults: a read-only root, no capabilities, no escalation
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []  # one with no labelSelector gets the operator's

# The AgentPlatform named `default`. The operator creates it, and updates it at each start.
# With neither outermind nor kindgi set, it points at the embedded platform.
platform:
  create: true
  outermind: {}  # url, keySecret: {name, key}, and perhaps exportPath
  kindgi: {}  # url, keySecret: {name, key} and projectId
  caBundle: ""
  checkIntervalSeconds: 300
  requestsPerSecond: 20
  # Which plans wait for a person, at least. Set Never if you review in pull requests instead.
  approval: Widening
  # Without `access`, every namespace may use the platform. An empty list lets none.
  # access:
  #   - namespaceSelector: {matchLabels: {team: finance}}
  #     ceiling: {names: ["invoice-*"]}

# It stores agents, and runs them once it has an AgentModel, or tenant.models names a model.
# It is not installed once platform.outermind or kindgi is set.
embedded:
  enabled: true
  # Set it if your models are AgentModels: for the memory request, the NetworkPolicy and scraping.
  runsAgents: false
  # With Postgres it has no volume, and can have several replicas. Without, it uses SQLite.
  database:
    urlSecret: {}  # such as {name: platform-database, key: url}, holding postgresql://USER:PASSWORD@HOST/NAME
  # replicas: 3  # default: 2 with Postgres, and 1 without
  topologySpreadConstraints: []  # default: on different nodes, if it can be
  storage:
    size: 1Gi
    className: ""  # default: the cluster's
  # With runsAgents or tenant.models, a request of 96Mi becomes 256Mi.
  resources:
    requests: {cpu: 20m, memory: 96Mi}
    limits: {memory: 768Mi}
  secrets: []  # names of Secrets, each mounted at /etc/agentpackage-secrets/NAME
  configMaps: []  # names of ConfigMaps, each mounted at /etc/agentpackage-configmaps/NAME
  podLabels: {}
  podAnnotations: {}
  podSecurityContext: {}
  securityContext: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # What the operator's generated key may do. It always has tools.configure, and can never start runs.
  key:
    scopes: [mailboxes.bind, escalation.configure]
  # What exists in the tenant. These are the things that the examples refer to.
  tenant:
    recipients: [payables-lead@example.com, controller@example.com]
    mailboxes:
      invoices@example.com: shared
      expenses@example.com: shared
    exchangeAuthorized: true
    escalationRouter: true
    tools: [search_knowledge_base, lookup_employee, reply_email, forward_email, send_email]
    knowledgeBases: [Supplier Terms, Expense Policy]
    registry:
      projects: [7d1f6c1e-52b4-4b0e-9a53-0c6a3c1b9e01]
      tools:
        legal.fetch-contract: [1.0.0, 1.2.0, 2.0.0]
      guardrails: [legal.no-advice]
    # To run agents, add models, toolServers and a key. See examples/tenant-with-models.yaml.
    # models:
    #   - id: local
    #     url: http://ollama.models.svc:11434/v1
    #     model: qwen3
    #     usdPerMillionTokens: {input: 0.2, output: 0.8}
    # keys:
    #   - {name: helpdesk, tokenFile: /etc/agentpackage-secrets/run-key/token, scopes: [runs.start, runs.approve]}

# People sign in with OIDC, and RBAC decides what each may see and do. See docs/web.md.
web:
  enabled: false
  url: ""  # such as https://agents.example.com. The redirect URI is URL/sign-in/callback
  oidc:
    issuer: ""
    clientId: ""
    clientSecret: {}  # such as {name: web-oidc, key: secret}. With none, it is a public client
    scopes: []  # beside openid, email and profile, such as groups
    # Set these four as the API server's are, so that one RoleBinding serves kubectl and the app.
    usernameClaim: email
    usernamePrefix: ""  # for a claim other than email, "" means ISSUER#, and "-" means none
    groupsClaim: groups
    groupsPrefix: ""
    caBundle: ""
  ingress:
    enabled: false
    className: ""
    annotations: {}
    tlsSecret: ""  # default: the ingress controller's certificate
  sessionMinutes: 480  # someone who leaves a group keeps it for up to this long
  replicas: 2
  resources: {}  # default: requests of 20m and 128Mi, and a limit of 384Mi
  podLabels: {}
  podAnnotations: {}
  podSecurityContext: {}
  securityContext: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []  # default: on different nodes, if it can be

crds:
  install: true  # they are upgraded with the chart, and kept on uninstall
  agentsCategory: true  # `kubectl get agents`, unless the cluster has another kind named Agent

admission:
  # Without the policies, anyone who may edit an agent may also approve its plans.
  enabled: true
  # Argo CD and Flux may never approve. These users are refused too; * matches any text.
  gitOpsAccounts: []
  requireNames: false  # refuse an approval that does not say whose it is
  # Beside the operator, only these may create AgentRevisions. Name your backup tool's account.
  restoreAccounts: []  # such as system:serviceaccount:velero:velero

rbac:
  aggregate: true  # add agents to the view, edit and admin roles. `approve` is never added

# FlowSchemas, so that a team that saturates the API server cannot crowd the operator out.
flowControl:
  enabled: true

networkPolicy:
  enabled: false
  metricsFrom: []  # NetworkPolicy peers that may scrape the operator. Default: any
  # With runsAgents or tenant.models, the operator, metricsFrom and runsFrom may reach the platform.
  runsFrom: []  # NetworkPolicy peers that start runs, or answer them
  runsEgress: []  # NetworkPolicy egress rules for its models and tools. DNS is added. Default: any
  databaseEgress: []  # and for its Postgres. Default: port 5432 of any host
  webFrom: []  # NetworkPolicy peers that may reach the web app. Default: any
podDisruptionBudget:  # for the operator. The platform has one whenever it has several replicas
  enabled: false
serviceMonitor:
  enabled: false
  interval: 60s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
  planWaitingFor: 4h  # how long a plan may wait before AgentPlanWaiting fires
  runbookUrl: docs/monitoring.md  # where your people can read that page. A release sets its own
grafanaDashboard:
  enabled: false  # a ConfigMap with the label grafana_dashboard: "1", for Grafana's sidecar
  labels: {}  # if your sidecar looks for another label, or another value
