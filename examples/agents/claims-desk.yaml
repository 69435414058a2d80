# An SME that also watches a mailbox. Edits made in the console are put back, except to its limits.
apiVersion: provisioning.outermind.ai/v1
kind: AgentPackage
metadata:
  name: claims-desk
spec:
  package:
    version: 1.0.0
  agent:
    friendlyName: Claims Desk
    description: >-
      Knows where each employee's expense claim stands, and answers people by mail and other agents
      on request.
    instructions: |
      Find the employee, then say what their claim still lacks.
      Speak of a claim only to the person who made it.
    supervisorEmail: controller@example.com
    outbound: {email: internal, teams: none, slack: none}
    autonomy: {level: approve_all}
    sme:
      enabled: true
      escalationContact: payables-lead@example.com
      alternateEscalationContact: controller@example.com
      autoEscalateAfterHours: 16
      invocationPolicy: {mode: explicit_callers}
  designEvidence:
    purpose: Spare the payables team the question "where is my claim?".
    objectives: [Answer on the same working day]
    boundaries: [Never show one person's claim to another]
    successMeasures: [Nobody has to ask twice]
    kpis:
      - {metric: resolution_rate, target: 0.85, direction: maximize}
  tools:
    grant: [lookup_employee, reply_email, sme_expense-expert]
  mailbox:
    address: expenses@example.com
    rateLimitPerHour: 40
  escalation:
    reviewPolicy: approval_queue
  sync:
    onDrift: Correct
    ignore: [spec.agent.limits]
