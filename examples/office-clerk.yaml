# An agent for examples/tenant-with-models.yaml. `make demo` runs it.
apiVersion: provisioning.outermind.ai/v1
kind: AgentPackage
metadata:
  name: office-clerk
spec:
  package:
    version: 1.0.0
  agent:
    friendlyName: Office Clerk
    description: Looks people up, and pays invoices once a person agrees.
    instructions: You are an office's clerk. Use your tools to do what is asked, and answer briefly.
    outbound: {email: none, teams: none, slack: none}
    limits: {maxDailyUsageCost: 1, maxMonthlyUsageCost: 10}
    autonomy: {level: auto_low}   # it reads and takes notes unasked; a payment waits for a person
  tools:
    grant: [lookup_employee, add_note, pay_invoice]
  escalation:
    reviewPolicy: approval_queue
