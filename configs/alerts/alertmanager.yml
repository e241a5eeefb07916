# Add the inner route and the receiver named bamboo to your own configuration.
route:
  receiver: on-call
  routes:
    - matchers: ['alertname="TaskStuck"']
      receiver: bamboo
      # Each alert is a group of its own. In a larger group, one that joined or left would make the rest look new.
      group_by: ["..."]
      group_wait: 10s
      group_interval: 10s
      repeat_interval: 1h
      # People are still paged, by the routes that follow.
      continue: true
    - receiver: on-call

receivers:
  # This stands for your pager.
  - name: on-call

  - name: bamboo
    webhook_configs:
      - url: http://127.0.0.1:8787/hooks/stuck-task
        http_config:
          authorization:
            # A file beside this one, which holds the value of HOOK_TOKEN. Let only Alertmanager's user read it.
            credentials_file: bamboo-hook-token
