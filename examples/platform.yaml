# One tenant on a shared cluster. Only cluster admins write this.
apiVersion: agentpackage.dev/v1
kind: AgentPlatform
metadata:
  name: production
spec:
  outermind:
    url: https://outermind.example.com/api
    keySecret: {name: outermind-key, key: token}
  access:
    - namespaceSelector:
        matchLabels: {team: finance}
      keySecret: {name: finance-key, key: token}
      ceiling:
        names: ["invoice-*"]
        tools: ["search_*", reply_email]
        mailboxes: [invoices@example.com]
        outbound: {email: internal, teams: none, slack: none}
        limits: {maxDailyUsageCost: 25, maxMonthlyUsageCost: 500}
        autonomy: auto_low
        capabilities: {mailboxBinding: true}
      require:
        supervisor: true
        reviewPolicies: [approval_queue, mailbox_draft]
