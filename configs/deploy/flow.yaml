# bamboo flow run configs/deploy/flow.yaml --set version=1.4
#
# It deploys to a folder, so it runs anywhere and needs no model. Put your own commands in place of these.
# To see it roll back, add --set page=broken.
description: Deploy once a person agrees, check the result, and roll back if that fails
strict: true
cleanup_timeout: 30s

inputs:
  version: {description: The release to deploy}
  page: {description: What the release serves; it is healthy if that is ok, default: ok}
  site: {description: The folder that stands for production, default: site}

steps:
  - id: build
    env: {release: "{{.inputs.site}}/releases/{{.inputs.version}}"}
    run: |
      mkdir -p "$release"
      echo {{.inputs.page}} >"$release/health"

  - id: previous
    needs: build
    cwd: "{{.inputs.site}}"
    run: cat live 2>/dev/null || echo none

  - id: approve
    needs: previous
    approval: Deploy {{.inputs.version}} in place of {{.steps.previous.text}}?
    timeout: 4h

  - id: deploy
    needs: approve
    cwd: "{{.inputs.site}}"
    run: echo {{.inputs.version}} >live

  - id: health
    needs: deploy
    cwd: "{{.inputs.site}}"
    retries: 2
    retry_delay: 500ms
    timeout: 30s
    run: |
      test "$(cat live)" = {{.inputs.version}}
      grep -qx ok releases/{{.inputs.version}}/health || { echo "the site is not healthy" >&2; exit 1; }

  # `when: failed` would not start after Ctrl-C. A denied approval skips deploy, so nothing is rolled back.
  - id: rollback
    needs: [deploy, health]
    when: always
    if: and (ne .steps.deploy.status "skipped") (ne .steps.health.status "ok")
    cwd: "{{.inputs.site}}"
    run: echo {{.steps.previous.text}} >live

  # This runs whatever has happened, even after Ctrl-C.
  - id: record
    needs: rollback
    when: always
    run: |
      mkdir -p {{.inputs.site}}
      echo {{.inputs.version}}: deploy {{.steps.deploy.status}}, health {{.steps.health.status}}, \
        rollback {{.steps.rollback.status}} | tee -a {{.inputs.site}}/history
