strict: true
steps:
  - {id: build, for_each: [1.4], env: {version: "{{.item}}"}, cwd: ., run: echo $version}
  - {id: lint, continue_on_error: true, run: "echo untidy >&2; false"}
  - {id: tidy, needs: lint, when: always, run: "true"}
  - {id: approve, needs: [build, lint], approval: "Ship {{.steps.build.text}}?", timeout: 36500d}
  - {id: ship, needs: [approve, tidy], run: "echo shipped {{.steps.build.text}}"}
