name: bamboo
description: Gives a task to the bamboo agent, in a sandbox, and reports how it ended. See docs/ci.md.
branding:
  icon: terminal
  color: green

inputs:
  prompt:
    description: The task, as plain text of up to 128 kB. Give this, prompt-file or both.
    default: ""
  prompt-file:
    description: A file that holds the task, or that follows the prompt. Up to 10 MB, relative to working-directory.
    default: ""
  model:
    description: PROVIDER/ID. By default, the model of the provider whose key is in the step's env.
    default: ""
  profile:
    description: A profile's name or file. By default, coder.
    default: ""
  args:
    description: More flags of `bamboo run`, on one line or several. Quotes group words, and nothing is expanded.
    default: ""
  working-directory:
    description: The agent's workspace.
    default: "."
  fail-on-error:
    description: Whether the step fails with bamboo's exit code. The outputs are set either way.
    default: "true"
  prepare-sandbox:
    description: Whether to lift Ubuntu's restriction on user namespaces, with sudo, if it is in the sandbox's way.
    default: "true"

outputs:
  status:
    description: ok, error, limit, blocked, failed, paused or interrupted.
    value: ${{ steps.run.outputs.status }}
  stop-reason:
    description: Why the run ended, such as end_turn, cost or verify.
    value: ${{ steps.run.outputs.stop-reason }}
  exit-code:
    description: bamboo's exit code.
    value: ${{ steps.run.outputs.exit-code }}
  answer:
    description: The first 100,000 bytes of the answer, which is JSON under --output-schema. A model wrote it.
    value: ${{ steps.run.outputs.answer }}
  answer-truncated:
    description: true if the answer was longer, and otherwise false.
    value: ${{ steps.run.outputs.answer-truncated }}
  answer-file:
    description: A file with the whole answer.
    value: ${{ steps.run.outputs.answer-file }}
  result-file:
    description: A file with the result, as `bamboo run -o json` prints it.
    value: ${{ steps.run.outputs.result-file }}
  session:
    description: The session's id, for --resume later in the job. Empty if none was saved.
    value: ${{ steps.run.outputs.session }}
  cost-usd:
    description: The cost in dollars. Empty if the model's price is unknown.
    value: ${{ steps.run.outputs.cost-usd }}

# Inputs reach the scripts only as variables. With exec, a script gets the signal that cancels its step.
runs:
  using: composite
  steps:
    - name: Install bamboo
      id: install
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/packaging/action/install.sh"

    - name: Prepare the sandbox
      shell: bash
      env:
        INPUT_PROGRAM: ${{ steps.install.outputs.program }}
        INPUT_PREPARE_SANDBOX: ${{ inputs.prepare-sandbox }}
      run: exec bash "$GITHUB_ACTION_PATH/packaging/action/sandbox.sh"

    - name: Run bamboo
      id: run
      shell: bash
      env:
        INPUT_PROGRAM: ${{ steps.install.outputs.program }}
        INPUT_PROMPT: ${{ inputs.prompt }}
        INPUT_PROMPT_FILE: ${{ inputs.prompt-file }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_FAIL_ON_ERROR: ${{ inputs.fail-on-error }}
      run: exec bash "$GITHUB_ACTION_PATH/packaging/action/run.sh"
