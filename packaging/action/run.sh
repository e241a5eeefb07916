#!/usr/bin/env bash
# Runs bamboo on the action's inputs, and reports the result however the run ends.
#
# The agent may be able to write the action's checkout, as with `uses: ./`, or a folder on the PATH. So all code is
# read, and the programs that the report needs are found, before it starts.
set -euo pipefail
# shellcheck source=log.sh
source "$GITHUB_ACTION_PATH/packaging/action/log.sh"
# shellcheck source=inputs.sh
source "$GITHUB_ACTION_PATH/packaging/action/inputs.sh"
# shellcheck source=report.sh
source "$GITHUB_ACTION_PATH/packaging/action/report.sh"
hash jq od

# bamboo and its commands have no use for the inputs.
export -n "${!INPUT_@}"

run_folder=$(mktemp -d "$RUNNER_TEMP/bamboo-run.XXXXXX")
flags=()

# finish EXIT_CODE reports the result and ends the step.
finish() {
  report "$run_folder"
  if (($1 == 0)); then
    exit 0
  fi
  if [[ $INPUT_FAIL_ON_ERROR == false ]]; then
    annotate warning "$(render "$run_folder" outcome)"
    exit 0
  fi
  annotate error "$(render "$run_folder" outcome)"
  exit "$1"
}

# refuse MESSAGE ends the step as bamboo would for bad usage.
refuse() {
  annotate error "$1"
  write_failure "$run_folder" 2 usage "$1"
  finish 2
}

# run_bamboo returns bamboo's exit code. It passes on the signals that cancel a step, and waits for the result.
run_bamboo() {
  # The log goes to standard output, since the runner keeps no order between that and standard error.
  {
    CI=true "$INPUT_PROGRAM" run ${flags[@]+"${flags[@]}"} --output json --stdin \
      <"$run_folder/prompt.txt" >"$run_folder/result.json" &
  } 2>&1
  local pid=$!
  trap 'kill -INT "$pid" 2>/dev/null' INT
  trap 'kill -TERM "$pid" 2>/dev/null' TERM HUP

  # A signal ends a wait early.
  while kill -0 "$pid" 2>/dev/null; do
    wait "$pid"
  done
  trap '' INT TERM HUP
  wait "$pid"
}

main() {
  if [[ $INPUT_FAIL_ON_ERROR != true && $INPUT_FAIL_ON_ERROR != false ]]; then
    refuse "fail-on-error is '$INPUT_FAIL_ON_ERROR'; make it true or false."
  fi
  enter_workspace
  protect_runner_files
  write_prompt "$run_folder/prompt.txt"
  read_flags "$run_folder/args"

  # The runner obeys no command in the log until it sees the token again, which bamboo is never told.
  local token code=0
  token=$(random_token)
  echo "::stop-commands::$token"
  run_bamboo || code=$?
  printf '\n::%s::\n' "$token"

  if ! has_result "$run_folder"; then
    local message="bamboo exited with $code and gave no result; see the log, and check args."
    if ((code == 0)); then
      code=1
    fi
    write_failure "$run_folder" "$code" internal "$message"
  fi
  finish "$code"
}

main
