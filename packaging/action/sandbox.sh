#!/usr/bin/env bash
# Lifts Ubuntu's restriction on user namespaces if the sandbox lacks them, and reports what it lacks after that.
# A missing sandbox does not fail this step: bamboo itself then refuses to run commands, unless it is told to.
set -euo pipefail
# shellcheck source=log.sh
source "$GITHUB_ACTION_PATH/packaging/action/log.sh"

restriction=kernel.apparmor_restrict_unprivileged_userns
PATH=$PATH:/usr/sbin:/sbin

# examine sets backend to what confines commands, and gap to what is amiss, if anything.
examine() {
  local home findings
  home=$(mktemp -d "$RUNNER_TEMP/bamboo-doctor.XXXXXX")
  mkdir "$home/workspace"

  # With no settings and a model that has no key, doctor starts and contacts nothing. Its check of the key fails.
  findings=$(env -i PATH="$PATH" HOME="$home" "$INPUT_PROGRAM" doctor --output json \
    --cwd "$home/workspace" --no-project-config --model anthropic/none) || true
  rm -rf "$home"

  findings=$(jq 'map(select(.name == "sandbox"))' <<<"$findings")
  backend=$(jq -r '.[] | select(.status == "ok") | .detail' <<<"$findings")
  gap=$(jq -r '.[] | select(.status == "fail" or (.detail | test("^no user namespaces"))) | .detail' <<<"$findings")
}

is_restricted() {
  [[ $(sysctl -n "$restriction" 2>/dev/null) == 1 ]]
}

if [[ $INPUT_PREPARE_SANDBOX != true && $INPUT_PREPARE_SANDBOX != false ]]; then
  annotate error "prepare-sandbox is '$INPUT_PREPARE_SANDBOX'; make it true or false."
  exit 2
fi

examine
if [[ -n $gap && $INPUT_PREPARE_SANDBOX == true ]] && is_restricted; then
  if sudo -n sysctl -w "$restriction=0"; then
    annotate notice "Set $restriction to 0 for the sandbox. That lasts until this machine restarts."
    examine
  else
    annotate warning "Could not set $restriction to 0, which needs sudo without a password. Set it on the runner."
  fi
fi

if [[ -z $backend ]]; then
  annotate warning "There is no sandbox on this runner: ${gap:-bamboo doctor found none}"
elif [[ -n $gap ]]; then
  annotate warning "The sandbox is weaker on this runner: $gap"
else
  echo "Sandbox: $backend"
fi
