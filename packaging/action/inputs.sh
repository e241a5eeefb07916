# shellcheck shell=bash
# Turning the action's inputs into a run of bamboo. A bad one goes to refuse, which run.sh defines and which exits.

enter_workspace() {
  if ! CDPATH='' cd -- "${INPUT_WORKING_DIRECTORY:-.}" 2>/dev/null; then
    refuse "working-directory '$INPUT_WORKING_DIRECTORY' is not a folder; check it out or create it first."
  fi
}

# write_prompt FILE saves what bamboo will read on its standard input, where nothing is a flag or a slash command.
write_prompt() {
  if [[ -z $INPUT_PROMPT && -z $INPUT_PROMPT_FILE ]]; then
    refuse "There is no task; set prompt or prompt-file."
  fi
  printf '%s' "$INPUT_PROMPT" >"$1"
  if [[ -z $INPUT_PROMPT_FILE ]]; then
    return
  fi

  if [[ ! -f $INPUT_PROMPT_FILE || ! -r $INPUT_PROMPT_FILE ]]; then
    refuse "prompt-file '$INPUT_PROMPT_FILE' is not a readable file; give its path from working-directory."
  fi
  if [[ -n $INPUT_PROMPT ]]; then
    printf '\n\n' >>"$1"
  fi
  cat <"$INPUT_PROMPT_FILE" >>"$1"
}

# read_flags SCRATCH_FILE adds to the array flags.
read_flags() {
  if [[ -n $INPUT_MODEL ]]; then
    flags+=("--model=$INPUT_MODEL")
  fi
  if [[ -n $INPUT_PROFILE ]]; then
    flags+=("--profile=$INPUT_PROFILE")
  fi
  if [[ $INPUT_ARGS != *[![:space:]]* ]]; then
    return
  fi

  # xargs follows quotes and backslashes, and unlike a shell it expands and runs nothing.
  if ! xargs printf '%s\0' <<<"$INPUT_ARGS" >"$1" 2>/dev/null; then
    refuse "args has a quote that is not closed; close each on the line where it opens."
  fi
  local word
  while IFS= read -r -d '' word; do
    flags+=("$word")
  done <"$1"
}

# holds_runner_files FOLDER succeeds if whoever can write the folder could steer the job's later steps.
holds_runner_files() {
  local folder path
  folder=$(realpath -- "$1")
  for path in "$RUNNER_TEMP" "$INPUT_PROGRAM" "$GITHUB_ENV" "$GITHUB_PATH" "$GITHUB_OUTPUT" "$GITHUB_STEP_SUMMARY"; do
    if [[ $(realpath -- "$path")/ == "${folder%/}"/* ]]; then
      return 0
    fi
  done
  return 1
}

# protect_runner_files keeps those out of the two places that commands can write: the workspace and the temp folder.
protect_runner_files() {
  if holds_runner_files .; then
    refuse "working-directory holds the runner's own files, which the agent could then change; name a folder below it."
  fi
  if holds_runner_files "${TMPDIR:-/tmp}"; then
    TMPDIR=$(mktemp -d)
    export TMPDIR
  fi
}
