# yaml-language-server: $schema=../profile.schema.json
# Every morning, look at the failed jobs in Postgres and check the runbook. From this folder:
#
#   psql "$DATABASE_URL" -f jobs.sql     # sample data
#   bamboo cron add --name morning --cron '0 7 * * *' --profile profile.yaml 'Report on the failed jobs.'
#   bamboo cron run morning
extends: ops
description: Reports on failed jobs, with what the runbook says of each
append_system_prompt: |
  Find the jobs that failed in the last day. For each kind of error, search the runbook and say what it tells us to do, citing the file.
permissions: {mode: read-only}
tools:
  allowed: [database_execute, knowledge_search, knowledge_think, give_up]
databases:
  app:
    dsn: "${DATABASE_URL}"
    required: true
    description: "jobs(id, name, status, error, finished_at); status is 'ok' or 'failed'"
knowledge: {sources: [runbooks], required: true}
limits: {iterations: 20, timeout: 15m}
