# A Kindgi agent with a structured answer, retrieval, and a person in front of its first tool call.
apiVersion: agentpackage.dev/v1
kind: AgentDefinition
metadata:
  name: renewal-watch
spec:
  id: legal.renewal-watch
  version: 1.0.0
  name: Renewal Watch
  instructions: |
    Today is {{ today }}. List the contracts that renew within {{ days }} days.
    {% if strict %}Leave out any whose date you had to infer.{% endif %}
  parameters:
    - {name: days, type: number, default: 90}
    - {name: strict, type: boolean, default: true}
  capabilities:
    - needs: [{feature: tool-use}]
  tools:
    - {id: legal.fetch-contract, version: ~1.2.0}
  retrieval:
    - {types: [contract], scope: same-project, limit: 20}
  guardrails: [legal.no-advice]
  conversationPolicy:
    hitl:
      tools: {default: ask_on_first_use}
  budget: {maxSteps: 12, maxCostUsd: 0.4}
  output:
    schema:
      type: object
      required: [contracts]
      properties:
        contracts:
          type: array
          items: {type: string}
