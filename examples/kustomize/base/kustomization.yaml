apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [agents.yaml]
# The ConfigMap only carries the prompt. Being local, it is not part of the output.
configMapGenerator:
  - name: prompts
    files: [contract-reader=contract-reader.liquid]
    options:
      annotations: {config.kubernetes.io/local-config: "true"}
replacements:
  - source: {kind: ConfigMap, name: prompts, fieldPath: data.contract-reader}
    targets:
      - select: {kind: AgentDefinition, name: contract-reader}
        fieldPaths: [spec.instructions]
