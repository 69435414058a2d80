apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: finance-agents
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./examples/agents
  targetNamespace: finance
  interval: 10m
  prune: true
  # Flux reads the conditions by itself: Stalled fails a check, and a waiting plan keeps it pending.
  # `wait: true` checks every agent, in place of this list.
  timeout: 5m
  healthChecks:
    - {apiVersion: provisioning.outermind.ai/v1, kind: AgentPackage, name: invoice-desk, namespace: finance}
    - {apiVersion: agentpackage.dev/v1, kind: AgentDefinition, name: contract-reader, namespace: finance}
