apiVersion: provisioning.outermind.ai/v1
kind: AgentPackage
metadata:
  name: invoice-desk
spec:
  # With the name given here, a nameSuffix cannot make a second agent.
  package: {name: invoice-desk, version: 1.0.0}
  agent:
    friendlyName: Invoice Desk
    description: Answers suppliers who ask when an invoice will be paid.
    instructions: Find the supplier's payment terms, and draft a short answer.
    outbound: {email: internal, teams: none, slack: none}
    limits: {maxDailyUsageCost: 10}
---
apiVersion: agentpackage.dev/v1
kind: AgentDefinition
metadata:
  name: contract-reader
spec:
  id: legal.contract-reader
  version: 1.0.0
  name: Contract Reader
  instructions: Replaced by contract-reader.liquid.
  parameters:
    - {name: language, type: string, default: English}
  capabilities:
    - needs: [{feature: tool-use}]
  tools: []
  retrieval: []
  guardrails: [legal.no-advice]
