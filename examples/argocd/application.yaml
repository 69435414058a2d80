apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: finance-agents
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/finance/agents.git
    targetRevision: main
    path: examples/agents
  destination:
    server: https://kubernetes.default.svc
    namespace: finance
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [ServerSideApply=true]
