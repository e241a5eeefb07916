inputs: {name: {}}
steps:
  - {id: greet, prompt: "Hello, {{.inputs.name}}"}
  - {id: shout, needs: [greet], run: "echo {{.steps.greet.text}} | tr a-z A-Z"}
