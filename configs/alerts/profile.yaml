# yaml-language-server: $schema=../profile.schema.json
extends: ops
description: Finds out why a task is stuck, and queues it again if a person agrees
append_system_prompt: |
  An alert names a queue that has a stuck task. Read the running tasks of that queue, and when their workers were last seen.

  - If a task's worker has been silent for over 10 minutes, queue the task again: set its status to 'queued' and its worker to NULL.
    Name the task by its id, and require in the same statement that it is still running on that worker, since the approval may come much later.
  - If the worker is alive, or the task has had 3 attempts, change nothing and say what a person should look at.

  Your report goes to a chat, so keep it to five lines.

# An alert's text may come from anywhere. So there is no shell, no file and no web, and each write waits for a person.
tools:
  allowed: [database_execute, give_up]
permissions: {mode: ask, on_ask: pause, approval_expiry: 4h}
databases:
  app:
    dsn: "${DATABASE_URL}"
    required: true
    allow_write: true
    max_rows: 50
    description: >-
      tasks(id, queue, status, worker, attempts, started_at); status is 'queued', 'running', 'done' or 'failed'.
      workers(name, last_seen_at). Only tasks.status and tasks.worker can be changed.
limits: {iterations: 15, timeout: 10m, cost_usd: 0.5}
