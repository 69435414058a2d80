apiVersion: provisioning.outermind.ai/v1
kind: AgentPackage
metadata:
  name: invoice-desk
spec:
  package:
    version: {{ .Chart.Version | quote }}
  agent:
    friendlyName: Invoice Desk
    description: Answers suppliers who ask when an invoice will be paid.
    instructions: Find the supplier's payment terms, and draft a short answer.
    outbound: {email: internal, teams: none, slack: none}
    limits:
      maxDailyUsageCost: {{ .Values.dailyCap }}
  mailbox:
    address: {{ .Values.mailbox | quote }}
  sync:
    platform: {{ .Values.platform | quote }}
---
apiVersion: agentpackage.dev/v1
kind: AgentDefinition
metadata:
  name: contract-reader
spec:
  id: legal.contract-reader
  version: {{ .Chart.Version | quote }}
  name: Contract Reader
  # Helm does not render what .Files.Get reads, so Liquid's braces survive. Do not pass it to tpl.
  instructions: {{ .Files.Get "prompts/contract-reader.liquid" | toJson }}
  parameters:
    - {name: language, type: string, default: English}
  capabilities:
    - needs: [{feature: tool-use}]
  tools: []
  retrieval: []
  guardrails: [legal.no-advice]
  sync:
    platform: {{ .Values.platform | quote }}
