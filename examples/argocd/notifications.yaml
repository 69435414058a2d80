# A patch for argocd-notifications-cm, which sends plans that wait for approval to Slack.
# docs/monitoring.md says what else it needs.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-notifications-cm
data:
  service.webhook.agent-approvers: |
    url: $agent-approvers-url
    headers:
      - {name: Content-Type, value: application/json}
  # The message holds the plan's id, so each new plan is sent, and sent once.
  trigger.on-agent-plan-waiting: |
    - when: any(app.status?.resources ?? [], (.health?.message ?? "") startsWith "The plan, ")
      oncePer: >-
        join(filter(map(app.status?.resources ?? [], .health?.message ?? ""), # startsWith "The plan, "))
      send: [agent-plan-waiting]
  # What an author wrote goes only into plain_text, through toJson. Slack takes 3,000 characters there.
  template.agent-plan-waiting: |
    webhook:
      agent-approvers:
        method: POST
        body: |
          {{- $lines := list }}
          {{- range .app.status.resources }}
            {{- $message := dig "health" "message" "" . }}
            {{- if hasPrefix "The plan, " $message }}
              {{- $lines = append $lines (printf "%s %s/%s: %s" .kind .namespace .name $message) }}
            {{- end }}
          {{- end }}
          {{- $text := printf "Waiting for approval in %s: %d" .app.metadata.name (len $lines) }}
          {{- $text = prepend $lines $text | join "\n" | abbrev 3000 }}
          {
            "text": "Agent plans wait for approval",
            "blocks": [
              {"type": "section", "text": {"type": "plain_text", "emoji": false, "text": {{ toJson $text }}}}
            ]
          }
