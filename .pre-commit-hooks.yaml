- id: agentpkg-validate
  name: agentpkg validate
  description: Checks AgentPackages, AgentDefinitions and AgentPlatforms, and skips other files.
  entry: agentpkg validate --allow-empty
  language: python
  files: \.(ya?ml|json)$
