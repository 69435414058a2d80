- id: agentpkg-validate
  name: agentpkg validate
  description: Checks AgentPackages, AgentDefinitions, AgentPlatforms and AgentStops, and skips other files.
  entry: agentpkg validate --allow-empty
  language: python
  files: \.(ya?ml|json)$
