# Sends plans that wait for approval to Slack. Merge the inner route and its receiver into your own.
route:
  receiver: nobody
  routes:
    - receiver: agent-approvers
      matchers: [alertname = AgentPlanWaiting]
      group_by: [resource_namespace]
      group_wait: 30s
      repeat_interval: 24h
receivers:
  - name: nobody
  - name: agent-approvers
    slack_configs:
      - api_url_file: /etc/alertmanager/secrets/agent-approvers/url
        title: Agent plans wait for approval
        title_link: "{{ .CommonAnnotations.runbook_url }}"
        fallback: Agent plans wait for approval
        # Authors choose the names. Leaving `text` out of this list turns off Slack's formatting,
        # and the escapes below turn off its mentions and links in angle brackets.
        mrkdwn_in: [pretext]
        text: |-
          {{ range .Alerts.Firing -}}
          {{ printf "%s: agentpkg approve -n %s %s" .Labels.kind .Labels.resource_namespace .Labels.name
            | reReplaceAll "&" "&amp;" | reReplaceAll "<" "&lt;" | reReplaceAll ">" "&gt;" }}
          {{ end }}
