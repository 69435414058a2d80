# One tenant of the embedded platform: what exists in it, and which keys may provision.
recipients: [payables-lead@example.com, controller@example.com]
mailboxes:
  invoices@example.com: shared
  expenses@example.com: shared
  controller@example.com: individual
  all-finance@example.com: distribution_list   # exists, but cannot be bound
exchangeAuthorized: true
escalationRouter: true
tools: [search_knowledge_base, lookup_employee, reply_email, forward_email, send_email]
knowledgeBases: [Supplier Terms, Expense Policy]
callers: [5b0c2f3e-9d47-4c1a-8e62-71f0a4d9c3b8]   # ids of agents made elsewhere, which an SME's exceptions may name
forbiddenInstructions: []   # phrases refused at apply, beside private keys and hidden characters

registry:
  projects: [7d1f6c1e-52b4-4b0e-9a53-0c6a3c1b9e01]
  tools:
    legal.fetch-contract: [1.0.0, 1.2.0, 2.0.0]
  guardrails: [legal.no-advice]

keys:
  - name: admin   # what records call it
    token: example-admin-key   # or tokenFile: a path, for a mounted Secret
    scopes: [agents.write, mailboxes.bind, escalation.configure]
    ceiling:
      capabilities:
        mailboxBinding: true
        smeAgents: true
        smeInvocationPolicyModes: [explicit_callers, all_internal_eligible]

  - token: example-narrow-key
    scopes: [escalation.configure]
    ceiling:
      names: ["invoice-*", "legal.*"]
      tools: ["search_*", "legal.*"]
      mailboxes: ["invoices@*"]
      knowledgeSources: ["Supplier *"]
      projects: [7d1f6c1e-52b4-4b0e-9a53-0c6a3c1b9e01]
      outbound: {email: internal, teams: none, slack: none}
      limits: {maxDailyUsageCost: 25, maxMonthlyUsageCost: 500, maxCostUsd: 0.5}
      autonomy: auto_low
      reviewPolicies: [approval_queue]
      capabilities: {mailboxBinding: false, smeAgents: false, smeInvocationPolicyModes: []}
