inputs: {id: {}}
steps:
  - {id: ask, if: eq .inputs.id "paused", approval: Go on}
  - {id: wait, if: eq .inputs.id "killed", run: "until [ -e go ]; do sleep 0.1; done"}
  - {id: say, needs: [ask, wait], when: not_failed, run: "printf %s {{.inputs.id}}"}
