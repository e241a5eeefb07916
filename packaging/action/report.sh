# shellcheck shell=bash
# Turning a result into the step's outputs and its summary.

report_program=$(<"$GITHUB_ACTION_PATH/packaging/action/report.jq")

# write_failure FOLDER EXIT_CODE KIND MESSAGE saves a result in bamboo's form, for when bamboo has given none.
write_failure() {
  jq -n --argjson code "$2" --arg kind "$3" --arg message "$4" '{
    type: "result", version: 1, status: "error", stop_reason: "error", exit_code: $code, message: $message, text: "",
    error: {kind: $kind, message: $message, retryable: false}
  }' >"$1/result.json"
}

has_result() {
  jq -e --slurp 'length == 1 and .[0].type == "result"' "$1/result.json" >/dev/null 2>&1
}

# render FOLDER PART prints one of the parts that report.jq defines. The delimiter is drawn after the answer is written.
render() {
  local delimiter
  delimiter=$(random_token)
  jq -j --arg folder "$1" --arg delimiter "$delimiter" "$report_program $2" "$1/result.json"
}

# report FOLDER publishes the result that is there.
report() {
  render "$1" answer >"$1/answer.txt"
  render "$1" outputs >>"$GITHUB_OUTPUT"
  render "$1" summary >>"$GITHUB_STEP_SUMMARY"
}
