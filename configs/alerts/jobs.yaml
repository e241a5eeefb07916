# When Alertmanager reports a stuck task, find out why in PostgreSQL, ask before queueing it again, and tell the chat.
#
#   tasks.sql             the tables, with sample rows
#   role.sql              the role that bamboo connects as
#   profile.yaml          what the agent is told, and what it may do
#   alertmanager.yml      the route and the receiver
#   bamboo-alerts.service the systemd unit, with the steps to install all this and the variables that it needs
#
# The chat gets the statement that waits, with its id. To allow it:
#
#   curl -H "Authorization: Bearer $BAMBOO_SERVE_TOKEN" -d '{"allow": true}' http://127.0.0.1:8787/approvals/ID
jobs:
  stuck-task:
    webhook:
      auth: bearer
      secret: "${HOOK_TOKEN}"
      # An alert keeps both for as long as it fires, and has a new startsAt when it fires again. So reminders and a
      # second Alertmanager start nothing, and next week's incident does.
      key: "{{range .event.alerts}}{{.fingerprint}}@{{.startsAt}} {{end}}"
      remember: 168h
    if: eq .event.status "firing"
    profile: profile.yaml
    prompt: |
      This alert is firing. Find the cause, and put it right if that is safe.
      {{range .event.alerts}}
      Labels: {{.labels}}
      Annotations: {{.annotations}}
      Since: {{.startsAt}}
      {{end}}
    notify: [on-call]

notify:
  on-call: {url: "${CHAT_URL}", on: [ok, failed, paused]}

# The profile caps each run. This caps a storm of them.
daily_cost_usd: 10
limits: {concurrency: 2, queue: 100}
