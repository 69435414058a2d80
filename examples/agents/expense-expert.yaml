# A subject matter expert: other agents call it as the tool sme_expense-expert.
apiVersion: provisioning.outermind.ai/v1
kind: AgentPackage
metadata:
  name: expense-expert
spec:
  package:
    version: 1.0.0
  agent:
    friendlyName: Expense Expert
    description: >-
      Tells other agents whether a cost can be claimed under the expense policy, and which receipt
      and approval it needs.
    instructions: |
      Answer from the expense policy alone, and name the section that you relied on.
      If the policy is silent, escalate; do not guess.
    supervisorEmail: controller@example.com
    outbound: {email: none, teams: none, slack: none}
    limits: {maxDailyUsageCost: 5, maxMonthlyUsageCost: 60}
    autonomy: {level: investigate_only}
    sme:
      enabled: true
      escalationContact: controller@example.com
      escalationTypes: [clarification_needed, exception_request]
      knowledgeAccessLevel: own
      # Always declare this. Left out, it shuts out every caller.
      invocationPolicy:
        mode: explicit_callers
        callerRefs:
          - {name: invoice-desk, effect: allow}
          - {name: claims-desk, effect: allow}
  designEvidence:
    purpose: Give one consistent reading of the expense policy.
    objectives: [Name the section behind each answer]
    boundaries: [Never approve or pay a claim]
    successMeasures: [The controller seldom overturns an answer]
    kpis:
      - {metric: escalation_rate, target: 0.1, direction: minimize}
  tools:
    grant: [search_knowledge_base]
  knowledgeSources:
    - {kind: existingRef, name: Expense Policy}
