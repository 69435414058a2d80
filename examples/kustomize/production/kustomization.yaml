apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -production
patches:
  - target: {kind: Agent.*}
    patch: |
      - {op: add, path: /spec/sync, value: {platform: production}}
  - target: {kind: AgentPackage, name: invoice-desk}
    patch: |
      - {op: replace, path: /spec/agent/limits/maxDailyUsageCost, value: 20}
