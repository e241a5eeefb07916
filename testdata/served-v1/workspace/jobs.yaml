limits: {concurrency: 1}
daily_cost_usd: 5
jobs:
  work:
    webhook: {secret: "${HOOK_TOKEN}", key: "{{.event.id}}", remember: 36500d}
    flow: flow.yaml
    set: {id: "{{.event.id}}"}
    flags: [--approval-expiry, 36500d]
    notify: team
notify:
  team: {url: "${CHAT_URL}"}
